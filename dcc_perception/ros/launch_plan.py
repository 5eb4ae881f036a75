"""Which processes the launch arguments ask for. It needs no ROS, so that it can be tested anywhere."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

from dcc_perception.errors import DccError
from dcc_perception.resources import shipped
from dcc_perception.stream.settings import NONE, Settings, as_bool, as_list

SWITCHES = {
    "params_file": "YAML file of node parameters. Launch arguments override it.",
    "rviz": "Open RViz with the shipped layout.",
    "fixed_frame": "The frame that RViz draws in. Default: upright_frame.",
    "use_sim_time": "Follow /clock. On by itself with bag:=.",
    "bag": "Play this bag's clouds and TF.",
    "segment": "Cut objects out of a raw camera cloud, named by topics:= (default points).",
    "demo": "Publish a generated scene, so that no camera is needed.",
    "respawn": "Start the node again if it ends, as it does on a lasting GPU fault.",
}


@dataclass
class Process:
    executable: str
    parameters: dict[str, str | bool]
    remappings: dict[str, str] = field(default_factory=dict)
    parameter_files: list[str] = field(default_factory=list)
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
    values = {entry.name: given[entry.name] for entry in fields(Settings) if entry.name in given}
    settings = Settings().updated(values)
    on = {name for name in ("rviz", "segment", "demo", "respawn") if _switch(given, name, False)}
    if "demo" in on and ("bag" in given or "segment" in on):
        raise DccError("demo:=true brings its own objects; leave out bag:= and segment:=")
    clock = {"use_sim_time": _switch(given, "use_sim_time", "bag" in given)}

    def passing(*names: str) -> dict[str, str | bool]:
        return {**clock, **{name: values[name] for name in names if name in values}}

    node = Process("dcc_node", passing(*values), required="respawn" not in on, respawn="respawn" in on)
    if "params_file" in given:
        if not (path := Path(given["params_file"]).expanduser()).is_file():
            raise DccError(f"params_file {path} does not exist")
        node.parameter_files = [str(path)]
    processes, topics = [node], as_list(values.get("topics"))
    if "bag" in given:
        from dcc_perception.io.bags import Bag

        with Bag(Path(given["bag"]).expanduser()) as bag:
            topics = bag.cloud_topics(topics, "topics:=")
        node.parameters["topics"] = ",".join(topics)
        playing = {"bag": given["bag"], "topics": ",".join(topics), "use_sim_time": False}
        processes.append(Process("bag_player", {**passing("imu_topic"), **playing}))  # type: ignore[dict-item]
    if "segment" in on:
        if len(topics) > 1:
            raise DccError("segment:=true takes one cloud topic")
        # A private topic, so that a camera topic named `objects` does not feed back.
        wiring = {"points": topics[0] if topics else "points", "objects": "tabletop_segmenter/objects"}
        node.parameters["topics"] = wiring["objects"]
        processes.append(Process("tabletop_segmenter", passing("scale", "reliability"), wiring))
    if "demo" in on:
        processes.append(Process("demo_camera", passing(), {"objects": settings.topics[0]}))
    if "rviz" in on:
        frame = given.get(
            "fixed_frame", "base_link" if settings.upright_frame == NONE else settings.upright_frame
        )
        options = ["-d", str(shipped("config/dcc.rviz")), "-f", frame]
        processes.append(Process("rviz2", passing(), arguments=options, package="rviz2", required=False))
    return processes


def _switch(given: Mapping[str, str], name: str, default: bool) -> bool:
    try:
        return as_bool(given.get(name, default))
    except KeyError:
        raise DccError(f"{name} must be true or false, not {given[name]!r}") from None
