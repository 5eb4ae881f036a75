"""Starts the recognition node and, on request, a bag, the demo scene and RViz.

`ros2` runs this file in the system's Python, which lacks what pip installed for the package. So it imports
launch alone, and asks the package's own executable which arguments there are and what they start.
"""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction, Shutdown
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

_PLANNER = "dcc_launch_plan"
_FOLDERS = ("lib/dcc_perception", "bin")  # where colcon and pip put executables


def _planner() -> Path:
    own_prefix = str(Path(__file__).absolute().parent.parent.parent.parent)
    for prefix in filter(None, [own_prefix, *os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)]):
        for folder in _FOLDERS:
            if (planner := Path(prefix, folder, _PLANNER)).is_file():
                return planner
    raise RuntimeError(f"{_PLANNER} is not installed: build dcc_perception, and source install/setup.bash")


def _ask(question: str, configurations: dict[str, str]) -> Any:
    run = subprocess.run(
        [_planner(), question], input=json.dumps(configurations), capture_output=True, text=True
    )
    if run.returncode:
        raise RuntimeError(run.stderr.strip())
    return json.loads(run.stdout)


def _nodes(context: Any) -> list[Node]:
    texts = {name: value for name, value in context.launch_configurations.items() if isinstance(value, str)}
    return [
        Node(
            **process["location"],
            output="screen",
            arguments=process["arguments"],
            remappings=list(process["remappings"].items()),
            # Text stays text: launch would otherwise read each value as YAML.
            parameters=[
                {
                    name: ParameterValue(value, value_type=type(value))
                    for name, value in process["parameters"].items()
                }
            ],
            on_exit=[Shutdown()] if process["required"] else None,
            respawn=process["respawn"],
            respawn_delay=2.0,
        )
        for process in _ask("processes", texts)
    ]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in _ask("arguments", {}).items()
    ]
    # In a group, or a file that includes this one would inherit an empty use_sim_time, model and so on.
    return LaunchDescription([GroupAction([*declared, OpaqueFunction(function=_nodes)])])
