"""Which processes the launch arguments ask for. It needs no ROS, so that it can be tested anywhere."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from dcc_perception.errors import DccError
from dcc_perception.inputs.bags import Bag
from dcc_perception.parameters import as_bool
from dcc_perception.resources import shipped
from dcc_perception.ros.launch_inputs import DEMO_INPUTS, live_name, node_parameters
from dcc_perception.stream.bag_inputs import choose_inputs
from dcc_perception.stream.settings import IMAGE_TOPICS, Settings

_SETTINGS = {entry.name: entry.metadata["description"] for entry in fields(Settings)}
_VIEW_FRAME = "dcc_view"
ARGUMENTS = {
    "params_file": "YAML file of node parameters. Launch arguments override it.",
    "rviz": "Open RViz with the shipped layout.",
    "fixed_frame": "The frame that RViz draws in. Default: one on the table, under the objects.",
    "collision_topic": "Publish the collision objects here, such as MoveIt's /collision_object.",
    "use_sim_time": "Follow /clock. On by itself with bag:=.",
    "bag": "Play this bag's clouds or images, and its TF.",
    "demo": "Play a generated camera, and print the answers.",
    "respawn": "Start the node again if it ends, as it does on a lasting GPU fault.",
    **_SETTINGS,
}


@dataclass
class Process:
    executable: str
    parameters: dict[str, Any]
    remappings: dict[str, str] = field(default_factory=dict)
    arguments: list[str] = field(default_factory=list)
    package: str = "dcc_perception"
    required: bool = True  # the launch ends when this process does
    respawn: bool = False

    def location(self) -> dict[str, str]:
        """colcon puts an executable where launch looks for it, but pip puts it in the prefix's bin."""
        share = shipped("package.xml").parent
        script = share.parent.parent / "bin" / self.executable
        if share.parent.name == "share" and script.is_file():
            return {"executable": str(script)}
        return {"package": self.package, "executable": self.executable}


def plan(arguments: Mapping[str, str]) -> list[Process]:
    given = {name: value for name, value in arguments.items() if value != ""}
    on = {name for name in ("rviz", "demo", "respawn") if _switch(given, name, False)}
    # Merged here: the other processes must agree with the node, and rclpy may let a file beat an argument.
    filed: dict[str, Any] = {}
    if "params_file" in given:
        filed = node_parameters(Path(given["params_file"]).expanduser(), given.get("ros_namespace", ""))
    chosen = filed | given
    values = {name: chosen[name] for name in _SETTINGS if name in chosen}
    settings = Settings().updated(values)
    if "demo" in on:
        if "bag" in given or settings.depth_topic or settings.camera or settings.topics:
            raise DccError("demo:=true is the camera; leave out camera:=, bag:=, topics:= and depth_topic:=")
        values |= DEMO_INPUTS
    clock: dict[str, Any] = {}
    if "bag" in given or "use_sim_time" in chosen:
        clock["use_sim_time"] = _switch(given if "bag" in given else chosen, "use_sim_time", True)

    if "rviz" in on:
        values["view_frame"] = settings.view_frame or _VIEW_FRAME
    played: dict[str, str] = {}
    if "bag" in given:
        with Bag(Path(given["bag"]).expanduser()) as bag:
            found = choose_inputs(bag, settings, launch=True)
            for name in IMAGE_TOPICS:
                if topics := getattr(found, name):
                    played[name] = ",".join(live_name(bag, topic) for topic in topics)
        values |= {
            name: getattr(found, name)
            for name in _SETTINGS
            if getattr(found, name) != getattr(settings, name)
        }
    else:
        settings.check_inputs()
    texts = {name: _as_text(value) for name, value in values.items()}

    plain = {name: value for name, value in filed.items() if isinstance(value, bool | int | float | str)}
    moveit = {"~/collision_objects": given["collision_topic"]} if "collision_topic" in given else {}
    again = "respawn" in on
    processes = [
        Process("dcc_node", plain | clock | texts | played, moveit, required=not again, respawn=again)
    ]
    if "bag" in given:
        processes.append(Process("bag_player", texts | {"bag": given["bag"], "use_sim_time": False}))
    if "demo" in on:
        processes.append(Process("demo_camera", clock))
    if "rviz" in on:
        options = [
            "-d",
            str(shipped("config/dcc.rviz")),
            "-f",
            given.get("fixed_frame", values["view_frame"]),
        ]
        processes.append(Process("rviz2", clock, arguments=options, package="rviz2", required=False))
    return processes


def check_installed(processes: list[Process]) -> None:
    """Launch would miss RViz only after starting the other nodes, and then leave them running."""
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    markers = (Path(prefix, "share/ament_index/resource_index/packages/rviz2") for prefix in prefixes)
    if any(process.package == "rviz2" for process in processes) and not any(map(Path.exists, markers)):
        raise DccError("rviz:=true needs RViz: sudo apt install ros-$ROS_DISTRO-rviz2")


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return "" if value is None else str(value)


def _switch(given: Mapping[str, Any], name: str, default: bool) -> bool:
    try:
        return as_bool(given.get(name, default))
    except KeyError:
        raise DccError(f"{name} must be true or false, not {given[name]!r}") from None
