"""Builds tf2_msgs and vision_msgs into this environment, for the ROS wheels include neither."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from dcc_perception.inputs.bag_messages import VISION_MSGS

PACKAGES = {
    "tf2_msgs": {"TFMessage": "geometry_msgs/TransformStamped[] transforms"},
    "vision_msgs": VISION_MSGS,
}
_MANIFEST = """<package format="3">
  <name>{name}</name>
  <version>0.0.0</version>
  <description>The wire layout of {name}, for tests.</description>
  <maintainer email="maintainers@dcc-perception.example">dcc_perception maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
"""
_RECIPE = """cmake_minimum_required(VERSION 3.20)
project({name})
foreach(package ament_cmake rosidl_default_generators std_msgs geometry_msgs)
  find_package(${{package}} REQUIRED)
endforeach()
file(GLOB messages RELATIVE ${{PROJECT_SOURCE_DIR}} msg/*.msg)
rosidl_generate_interfaces({name} ${{messages}} DEPENDENCIES std_msgs geometry_msgs)
ament_package()
"""


def point_the_wheels_at_this_python() -> None:
    """Their CMake files name the headers of the machine that built them."""
    headers = f'"{sysconfig.get_path("include")};{np.get_include()}"'
    for file in Path(sys.prefix).glob("share/*/cmake/*_pyExport.cmake"):
        file.write_text(re.sub(r'"/opt/python/[^"]*"', headers, file.read_text()))


def build(name: str, layouts: dict[str, str], source: Path) -> None:
    (source / "msg").mkdir()
    for message, layout in layouts.items():
        (source / "msg" / f"{message}.msg").write_text(layout.replace("; ", "\n").replace(f"{name}/", ""))
    (source / "package.xml").write_text(_MANIFEST.format(name=name))
    (source / "CMakeLists.txt").write_text(_RECIPE.format(name=name))
    options = {
        "CMAKE_PREFIX_PATH": sys.prefix,
        "CMAKE_INSTALL_PREFIX": sys.prefix,
        "Python3_EXECUTABLE": sys.executable,
        "BUILD_TESTING": "OFF",
    }
    for arguments in (
        ["-B", "build", "-Wno-dev", *(f"-D{key}={value}" for key, value in options.items())],
        ["--build", "build", "--target", "install", "--parallel", str(os.cpu_count())],
    ):
        environment = os.environ | {"AMENT_PREFIX_PATH": sys.prefix}
        step = subprocess.run(
            ["cmake", *arguments], cwd=source, env=environment, capture_output=True, text=True
        )
        if step.returncode:
            sys.exit(f"{step.stdout}{step.stderr}building {name} failed")


if __name__ == "__main__":
    point_the_wheels_at_this_python()
    for package, messages in PACKAGES.items():
        with TemporaryDirectory() as folder:
            build(package, messages, Path(folder))
