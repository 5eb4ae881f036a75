"""Which processes the launch arguments ask for. It needs no ROS, so that it can be tested anywhere."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from dcc_perception.errors import DccError
from dcc_perception.inputs.bags import Bag
from dcc_perception.resources import shipped
from dcc_perception.ros.launch_inputs import frame_to_draw_in, node_parameters
from dcc_perception.stream.settings import Settings, as_bool, as_list

SWITCHES = {
    "params_file": "YAML file of node parameters. Launch arguments override it.",
    "rviz": "Open RViz with the shipped layout.",
    "fixed_frame": "The frame that RViz draws in. Default: upright_frame, or a bag's own.",
    "use_sim_time": "Follow /clock. On by itself with bag:=.",
    "bag": "Play this bag's clouds and TF.",
    "demo": "Publish a generated scene, so that no camera is needed.",
    "respawn": "Start the node again if it ends, as it does on a lasting GPU fault.",
}
_SETTINGS = tuple(entry.name for entry in fields(Settings))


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
    on = {name for name in ("rviz", "segment", "demo", "respawn") if _switch(given, name, False)}
    if "demo" in on and ("bag" in given or "segment" in on):
        raise DccError("demo:=true brings its own objects; leave out bag:= and segment:=")

    # Merged here: the other processes must agree with the node, and rclpy may let a file beat an argument.
    filed: dict[str, Any] = {}
    if "params_file" in given:
        filed = node_parameters(Path(given["params_file"]).expanduser(), given.get("ros_namespace", ""))
    chosen = filed | given
    settings = Settings().updated({name: chosen[name] for name in _SETTINGS if name in chosen})
    clock: dict[str, Any] = {}
    if "bag" in given or "use_sim_time" in chosen:
        clock["use_sim_time"] = _switch(given if "bag" in given else chosen, "use_sim_time", True)

    def passing(*names: str) -> dict[str, Any]:
        return clock | {name: _as_text(chosen[name]) for name in names if name in chosen}

    plain = {name: value for name, value in filed.items() if isinstance(value, bool | int | float | str)}
    node = Process(
        "dcc_node", plain | passing(*_SETTINGS), required="respawn" not in on, respawn="respawn" in on
    )
    processes = [node]
    topics = as_list(chosen.get("topics"))
    frame = settings.upright_frame if settings.has_upright_frame else Settings.upright_frame
    if "bag" in given:
        with Bag(Path(given["bag"]).expanduser()) as bag:
            topics = bag.cloud_topics(topics, "topics:=")
            frame = frame_to_draw_in(bag, topics, frame) if "rviz" in on else frame
        node.parameters["topics"] = ",".join(topics)
        playing = {"bag": given["bag"], "topics": ",".join(topics), "use_sim_time": False}
        processes.append(Process("bag_player", passing("imu_topic") | playing))
    if "demo" in on:
        processes.append(Process("demo_camera", passing(), {"objects": settings.cloud_topics[0]}))
    if "rviz" in on:
        options = ["-d", str(shipped("config/dcc.rviz")), "-f", given.get("fixed_frame", frame)]
        processes.append(Process("rviz2", passing(), arguments=options, package="rviz2", required=False))
    return processes


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return "" if value is None else str(value)


def _switch(given: Mapping[str, Any], name: str, default: bool) -> bool:
    try:
        return as_bool(given.get(name, default))
    except KeyError:
        raise DccError(f"{name} must be true or false, not {given[name]!r}") from None
