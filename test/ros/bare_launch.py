"""Prints a launch file's nodes: `python -I -S bare_launch.py FILE NAME:=VALUE`.

No package index has launch or launch_ros, so records stand in for their actions. With -I -S, the launch
file can import nothing else but the standard library.
"""

import json
import runpy
import sys
from types import SimpleNamespace as Record

sys.modules |= {
    "launch": Record(),
    "launch.actions": Record(
        DeclareLaunchArgument=lambda name, default_value, description: (name, default_value),
        GroupAction=list,
        OpaqueFunction=lambda function: function,
        Shutdown=lambda: "shutdown",
    ),
    "launch.launch_description": Record(LaunchDescription=list),
    "launch_ros": Record(),
    "launch_ros.actions": Record(Node=dict),
    "launch_ros.parameter_descriptions": Record(ParameterValue=lambda value, value_type: value),
}

file, *arguments = sys.argv[1:]
[[*declared, nodes]] = runpy.run_path(file)["generate_launch_description"]()
configurations = dict(declared) | dict(argument.split(":=", 1) for argument in arguments)
assert len(configurations) == len(declared), "an argument is not declared"
print(json.dumps(nodes(Record(launch_configurations=configurations))))
