"""Builds the message packages that the ROS wheels lack into this environment, from their wire layouts."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from dcc_perception.inputs.bag_messages import VISION_MSGS

_POSE, _POSTURE = "geometry_msgs/Pose", "trajectory_msgs/JointTrajectory"
_SHAPES = (
    f"shape_msgs/SolidPrimitive[] primitives; {_POSE}[] primitive_poses; "
    f"shape_msgs/Mesh[] meshes; {_POSE}[] mesh_poses"
)
PACKAGES = {
    "tf2_msgs": {"TFMessage": "geometry_msgs/TransformStamped[] transforms"},
    "vision_msgs": VISION_MSGS,
    "object_recognition_msgs": {"ObjectType": "string key; string db"},
    "moveit_msgs": {
        "CollisionObject": f"std_msgs/Header header; {_POSE} pose; string id; "
        f"object_recognition_msgs/ObjectType type; {_SHAPES}; shape_msgs/Plane[] planes; "
        f"{_POSE}[] plane_poses; string[] subframe_names; {_POSE}[] subframe_poses; "
        "byte ADD=0; byte REMOVE=1; byte APPEND=2; byte MOVE=3; byte operation",
        "AttachedCollisionObject": "string link_name; CollisionObject object; string[] touch_links; "
        f"{_POSTURE} detach_posture; float64 weight",
        "GripperTranslation": "geometry_msgs/Vector3Stamped direction; float32 desired_distance; "
        "float32 min_distance",
        "Grasp": f"string id; {_POSTURE} pre_grasp_posture; {_POSTURE} grasp_posture; "
        "geometry_msgs/PoseStamped grasp_pose; float64 grasp_quality; GripperTranslation pre_grasp_approach; "
        "GripperTranslation post_grasp_retreat; GripperTranslation post_place_retreat; "
        "float32 max_contact_force; string[] allowed_touch_objects",
    },
    "grasping_msgs": {
        "ObjectProperty": "string name; string value",
        "Object": "std_msgs/Header header; string name; string support_surface; ObjectProperty[] properties; "
        f"sensor_msgs/PointCloud2 point_cluster; {_SHAPES}; shape_msgs/Plane surface",
        "GraspableObject": "Object object; moveit_msgs/Grasp[] grasps",
        "FindGraspableObjects": "bool plan_grasps; ---; GraspableObject[] objects; "
        "Object[] support_surfaces; ---; GraspableObject object",
    },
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
foreach(package ament_cmake rosidl_default_generators {needs})
  find_package(${{package}} REQUIRED)
endforeach()
file(GLOB messages RELATIVE ${{PROJECT_SOURCE_DIR}} msg/*.msg action/*.action)
rosidl_generate_interfaces({name} ${{messages}} DEPENDENCIES {needs})
ament_export_dependencies(rosidl_default_runtime {needs})
ament_package()
"""


def point_the_wheels_at_this_python() -> None:
    """Their CMake files name the headers of the machine that built them."""
    headers = f'"{sysconfig.get_path("include")};{np.get_include()}"'
    for file in Path(sys.prefix).glob("share/*/cmake/*_pyExport.cmake"):
        file.write_text(re.sub(r'"/opt/python/[^"]*"', headers, file.read_text()))


def build(name: str, layouts: dict[str, str], source: Path) -> None:
    needs = " ".join({*re.findall(r"(\w+)/", " ".join(layouts.values()))} - {name})
    for message, layout in layouts.items():
        kind = "action" if "---" in layout else "msg"
        (source / kind).mkdir(exist_ok=True)
        (source / kind / f"{message}.{kind}").write_text(layout.replace("; ", "\n").replace(f"{name}/", ""))
    (source / "package.xml").write_text(_MANIFEST.format(name=name))
    (source / "CMakeLists.txt").write_text(_RECIPE.format(name=name, needs=needs))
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
