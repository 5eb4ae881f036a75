"""What `dcc replay` and `dcc evaluate` share: their options, and the run through the bag."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich.progress import Progress
from typer import Argument, Option

from dcc_perception.cli import common
from dcc_perception.errors import DccError
from dcc_perception.inputs.drivers import describe
from dcc_perception.parameters import as_list

if TYPE_CHECKING:
    from dcc_perception.inputs.bags import Bag
    from dcc_perception.stream.emitting import Listener

BagPath = Annotated[Path, Argument(help="A ROS 2 bag folder, .mcap or .db3, or a ROS 1 .bag.")]


@dataclass(kw_only=True)
class NodeOptions:
    """The node's parameters."""

    camera: Annotated[str | None, common.as_in_node("camera")] = None
    topic: Annotated[
        list[str] | None, Option(help="Cloud topic; may repeat.", show_default="the only one")
    ] = None
    depth_topic: Annotated[str | None, common.as_in_node("depth_topic")] = None
    mask_topic: Annotated[str | None, common.as_in_node("mask_topic")] = None
    image_topic: Annotated[str | None, common.as_in_node("image_topic")] = None
    camera_info_topic: Annotated[str | None, common.as_in_node("camera_info_topic")] = None
    segment: Annotated[bool, Option("--segment", help="Cut objects out of whole camera frames.")] = False
    workspace: Annotated[str | None, common.as_in_node("workspace")] = None
    tracking: Annotated[bool, Option(help="Follow objects, or give each frame's own answer.")] = True
    target_frame: Annotated[str | None, common.as_in_node("target_frame")] = None
    gripper: Annotated[str | None, common.as_in_node("gripper")] = None
    gripper_width: Annotated[float | None, common.as_in_node("gripper_width")] = None
    min_grasp_chance: Annotated[float | None, common.as_in_node("min_grasp_chance")] = None
    unknown_affordances: Annotated[bool, common.as_in_node("unknown_affordances")] = False
    appearance: Annotated[bool, common.as_in_node("appearance")] = False
    appearance_model: Annotated[str | None, common.as_in_node("appearance_model")] = None
    hints_topic: Annotated[str | None, common.as_in_node("hints_topic")] = None
    up: common.Up = None
    upright_frame: Annotated[str | None, common.as_in_node("upright_frame")] = None
    imu_topic: Annotated[str | None, common.as_in_node("imu_topic")] = None
    sensor_frame: Annotated[str | None, common.as_in_node("sensor_frame")] = None
    tf_timeout: Annotated[float | None, common.as_in_node("tf_timeout")] = None
    frame_gap: Annotated[float | None, common.as_in_node("frame_gap")] = None
    instance_field: Annotated[str | None, common.as_in_node("instance_field")] = None
    background_ids: Annotated[str | None, common.as_in_node("background_ids")] = None
    scale: common.Scale = None
    min_confidence: common.MinConfidence = None
    prior: common.Prior = None
    model: common.Model = None
    device: common.Device = "auto"
    threads: Annotated[int | None, common.as_in_node("threads")] = None


def with_node_options(command: Callable[..., None]) -> Callable[..., None]:
    """typer has no groups of options, so this spreads `node: NodeOptions` into the signature."""
    shared = signature(NodeOptions).parameters
    own = [each for each in signature(command).parameters.values() if each.name != "node"]

    @wraps(command)
    def run(**options: Any) -> None:
        command(node=NodeOptions(**{name: options.pop(name) for name in shared}), **options)

    run.__signature__ = signature(command).replace(parameters=[*own, *shared.values()])  # type: ignore[attr-defined]
    return run


class BagRun:
    """Everything is checked here, before any output is opened."""

    def __init__(self, bag: "Bag", node: NodeOptions, classes: str | None = None) -> None:
        from dcc_perception.stream.bag_inputs import choose_inputs

        parameters = asdict(node)
        topics = as_list(",".join(parameters.pop("topic") or ()))
        self._bag = bag
        self.settings = choose_inputs(bag, common.settings_from(**parameters, topics=topics, classes=classes))
        if node.camera:
            common.warn(describe(self.settings.cameras[0]))
        self.recognizer = self.settings.recognizer()
        self.recognizer.resolve_classes(self.settings.classes)
        self.recognizer.warm_up()

    def feed(self, listener: "Listener") -> dict[str, int]:
        """Returns how many messages there were, and how many were skipped."""
        from dcc_perception.stream.replay import replay

        for warning in self._bag.warnings:
            listener.on_warning(warning)
        steps = replay(self._bag, self.settings, self.recognizer, listener)
        screen = common.console(stderr=True)
        # Lines piped elsewhere must not be drawn above the bar, on standard error.
        shared = common.console().is_terminal
        bar = Progress(console=screen, transient=True, disable=not screen.is_terminal, redirect_stdout=shared)
        with bar:
            read = Counter(bar.track(steps, self._bag.count(self.settings.triggers), description="replaying"))
        if read[False] and not read[True]:
            raise DccError(f"{self._bag.path}: none of its {read[False]} messages could be used")
        return {"messages": read.total(), "messages skipped": read[False]}
