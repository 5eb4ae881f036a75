"""Starts the recognition node and, on request, a segmenter, a bag, the demo scene and RViz."""

from dataclasses import fields
from typing import Any

from ament_index_python import has_resource
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction, Shutdown
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from dcc_perception.errors import DccError
from dcc_perception.ros.launch_plan import SWITCHES, plan
from dcc_perception.stream.settings import Settings


def _nodes(context: Any) -> list[Node]:
    processes = plan(context.launch_configurations)
    # Launch would find this out after starting the other nodes, and then leave them running.
    if any(process.package == "rviz2" for process in processes) and not has_resource("packages", "rviz2"):
        raise DccError("rviz:=true needs RViz: sudo apt install ros-$ROS_DISTRO-rviz2")
    return [
        Node(
            **process.location(),
            output="screen",
            arguments=process.arguments,
            remappings=list(process.remappings.items()),
            # Text stays text: launch would otherwise read each value as YAML.
            parameters=[
                {
                    name: ParameterValue(value, value_type=type(value))
                    for name, value in process.parameters.items()
                }
            ],
            on_exit=[Shutdown()] if process.required else None,
            respawn=process.respawn,
            respawn_delay=2.0,
        )
        for process in processes
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = SWITCHES | {entry.name: entry.metadata["description"] for entry in fields(Settings)}
    declared = [
        DeclareLaunchArgument(name, default_value="", description=text) for name, text in arguments.items()
    ]
    # In a group, or a file that includes this one would inherit an empty use_sim_time, model and so on.
    return LaunchDescription([GroupAction([*declared, OpaqueFunction(function=_nodes)])])
