"""The node's parameters, which replay takes as options. Values may arrive as any type."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from dcc_perception.errors import DccError
from dcc_perception.inputs.pairing import CameraTopics, camera_info_beside
from dcc_perception.recognition.result import DEFAULT_MIN_CONFIDENCE

if TYPE_CHECKING:
    from dcc_perception.recognition.recognizer import Recognizer

NONE = "none"
IMAGE_TOPICS = ("depth_topic", "mask_topic", "image_topic", "camera_info_topic")
RELIABILITIES = ("both", "reliable", "best_effort")
_TRUTH = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False)


def _setting(
    default: Any, description: str, limits: tuple[float, float] | None = None, *, live: bool = False
) -> Any:
    return field(default=default, metadata={"description": description, "limits": limits, "live": live})


class WorkspaceBox(NamedTuple):
    frame: str  # empty is the input's
    low: list[float]
    high: list[float]


@dataclass(frozen=True)
class Settings:
    camera: str = _setting(
        "", "A driver's namespace. Its depth, CameraInfo and colour are found and segmented."
    )
    topics: tuple[str, ...] = _setting(
        (), "PointCloud2 topics to read. Empty is objects, or points with segment."
    )
    depth_topic: tuple[str, ...] = _setting(
        (), "Depth images to read in place of clouds, one topic a camera."
    )
    mask_topic: tuple[str, ...] = _setting((), "Images of instance ids, aligned to the depth.")
    image_topic: tuple[str, ...] = _setting((), "Colour images, aligned to the depth.")
    camera_info_topic: tuple[str, ...] = _setting((), "The depth's CameraInfo. Empty is the one beside it.")
    segment: bool = _setting(False, "Cut the objects on a table out of whole camera frames.")
    workspace: tuple[str, ...] = _setting(
        (), "Leave out what lies beyond this box: FRAME,XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX, in metres."
    )
    tracking: bool = _setting(True, "Follow objects from frame to frame, and add up their evidence.")
    target_frame: str = _setting("", "TF frame of the results. Empty is the input's.")
    view_frame: str = _setting("", "Publish a TF frame of this name under the objects, for RViz to draw in.")
    gripper_width: float = _setting(0.085, "Metres between the open fingers.", (0.005, 1))
    appearance: bool = _setting(False, "Add an image model's evidence, from the colour image or the cloud's.")
    appearance_model: str = _setting("", "The image model's folder or hub name. Empty is SigLIP base.")
    hints_topic: tuple[str, ...] = _setting(
        (), "A detector's Detection2DArray, whose labels add to the score."
    )
    model: str = _setting("", "Weights file. Empty is the shipped one.")
    prior: str = _setting("", "Part prior file. Empty is the shipped one.", live=True)
    classes: tuple[str, ...] = _setting((), "Classes to report; others are unknown. Empty is all.", live=True)
    min_confidence: float = _setting(
        DEFAULT_MIN_CONFIDENCE, "An object whose best class is less likely is unknown.", (0, 1), live=True
    )
    unknown_affordances: bool = _setting(False, "Give the parts of an unknown object affordances and grasps.")
    device: str = _setting("auto", "auto, cpu, cuda, or a GPU's number.")
    threads: int = _setting(2, "CPU threads that the objects of one cloud share.", (1, 64))
    scale: float = _setting(1.0, "Metres per unit of the input: 0.001 for millimetres.", (1e-6, 1e3))
    instance_field: str = _setting(
        "auto", "Field that splits a cloud. auto is instance, else label; or none."
    )
    background_ids: tuple[int, ...] = _setting((0,), "Ids that are no object; or none.")
    upright_frame: str = _setting("base_link", "TF frame whose z points up; none answers without gravity.")
    imu_topic: str = _setting("", "Take gravity from this Imu topic instead of TF.")
    up: tuple[float, ...] = _setting((), "Take this x, y, z in the cloud's frame as up instead of TF.")
    sensor_frame: str = _setting("", "TF frame at the camera. Empty is the cloud's own, if optical.")
    tf_timeout: float = _setting(0.2, "Seconds that a frame may wait for its transform.", (0, 5))
    frame_gap: float = _setting(0.05, "Seconds of silence that end a burst of objects.", (0, 1))
    max_latency: float = _setting(0.5, "Seconds that a frame may queue behind newer ones.", (0.01, 600))
    reliability: str = _setting("both", "Subscribe as both, reliable or best_effort.")
    autostart: bool = _setting(True, "Configure and activate at start-up.")

    @property
    def has_upright_frame(self) -> bool:
        return self.upright_frame.lower() not in ("", NONE)

    @property
    def gravity(self) -> str:
        return (
            "constant" if self.up else "imu" if self.imu_topic else "tf" if self.has_upright_frame else NONE
        )

    @property
    def needs_tf(self) -> bool:
        frames = self.sensor_frame, self.target_frame, self.workspace_box and self.workspace_box.frame
        return self.gravity in ("tf", "imu") or any(frames)

    @property
    def cloud_topics(self) -> tuple[str, ...]:
        return self.topics or (
            () if self.depth_topic or self.camera else ("points" if self.segment else "objects",)
        )

    @property
    def cameras(self) -> list[CameraTopics]:
        lists = self.depth_topic, self.camera_info_topic, self.mask_topic, self.image_topic
        return [
            CameraTopics(depth, info or camera_info_beside(depth), mask, colour)
            for depth, info, mask, colour in zip_longest(*lists, fillvalue="")
        ]

    @property
    def sources(self) -> tuple[str, ...]:
        """The topics that results name as theirs."""
        return self.cloud_topics + self.depth_topic

    @property
    def triggers(self) -> tuple[str, ...]:
        """The topics whose every message is answered, or else counted as lost."""
        return self.cloud_topics + tuple(camera.trigger for camera in self.cameras)

    @cached_property
    def workspace_box(self) -> WorkspaceBox | None:
        words = " ".join(self.workspace).split()
        if not words:
            return None
        try:
            numbers = [float(word) for word in words[-6:]]
        except ValueError:
            numbers = []
        low, high = numbers[:3], numbers[3:]
        if len(words) > 7 or len(numbers) < 6 or not all(a < b for a, b in zip(low, high, strict=True)):
            raise DccError(
                "workspace is a frame, its box's least x, y and z, then its greatest, such as "
                f"base_link,0.2,-0.5,0,1,0.5,0.6; not {','.join(words)}"
            )
        usual = self.target_frame or (self.upright_frame if self.gravity == "tf" else "")
        return WorkspaceBox(words[0] if len(words) == 7 else usual, low, high)

    def with_camera(self, found: CameraTopics | None) -> "Settings":
        """With the topics that `camera` stands for, once they are found. Those that were given stay."""
        settings = replace(self, segment=not self.mask_topic) if self.camera else self
        if found is None:
            return settings
        topics = {"image_topic": self.image_topic or found.colour, "depth_topic": found.depth}
        topics["camera_info_topic"] = self.camera_info_topic or found.camera_info
        return settings.updated(topics | {"camera": ""})

    def with_full_names(self, resolve: Callable[[str], str]) -> "Settings":
        """The same, with each input topic as `resolve` names it."""
        named = {name: getattr(self, name) for name in (*IMAGE_TOPICS, "hints_topic")} | {
            "topics": self.cloud_topics
        }
        return self.updated({name: list(map(resolve, topics)) for name, topics in named.items()})

    def check_inputs(self) -> None:
        """Apart from the other checks, because a bag may supply what is missing."""
        for name in IMAGE_TOPICS[1:]:
            if len(getattr(self, name)) not in (0, len(self.depth_topic) + bool(self.camera)):
                raise DccError(f"{name} needs depth_topic, and must name as many topics as that does")
        if self.depth_topic and self.segment == bool(self.mask_topic):
            raise DccError(
                "depth images need either a mask (mask_topic:=, --mask-topic) "
                "or the tabletop segmenter (segment:=true, --segment), and not both"
            )

    def updated(self, values: Mapping[str, Any]) -> "Settings":
        known = {entry.name: entry for entry in fields(self)}
        changes: dict[str, Any] = {}
        for name, value in values.items():
            try:
                convert = _CONVERTERS[known[name].type]
                changes[name] = tuple(as_list(value)) if name == "workspace" else convert(value)
            except (KeyError, OverflowError, TypeError, ValueError):
                raise DccError(f"{name} cannot be {value!r}. {known[name].metadata['description']}") from None
            limits = known[name].metadata["limits"]
            if limits and not limits[0] <= changes[name] <= limits[1]:
                raise DccError(f"{name} must be from {limits[0]:g} to {limits[1]:g}, not {value}")
        return replace(self, **changes)

    def recognizer(self) -> "Recognizer":
        from dcc_perception.recognition.recognizer import Recognizer

        return Recognizer(
            self.model,
            self.prior,
            self.device,
            min_confidence=self.min_confidence,
            threads=self.threads,
            unknown_affordances=self.unknown_affordances,
            appearance=self.appearance and (self.appearance_model or True),
        )

    def __post_init__(self) -> None:
        if self.up and (len(self.up) != 3 or not 1e-5 < sum(map(abs, self.up)) < 1e12):
            raise DccError(f"up must be three numbers, not all zero, such as 0,-1,0; not {list(self.up)}")
        if self.camera and (self.depth_topic or self.topics or len(as_list(self.camera)) > 1):
            raise DccError("camera finds one camera's topics; leave out either it, or depth_topic and topics")
        if self.up and self.imu_topic:
            raise DccError("gravity has one source: set up or imu_topic, not both")
        if self.reliability not in RELIABILITIES:
            raise DccError(f"reliability must be one of {', '.join(RELIABILITIES)}, not {self.reliability!r}")
        _ = self.workspace_box


def as_list(value: Any) -> list[str]:
    """A list, or text such as `a,b` or `[a, b]`."""
    if value is None:
        return []
    items = re.split("[,;]", str(value).strip("[]() ")) if isinstance(value, str | int | float) else value
    return [text for item in items if (text := str(item).strip("'\" ")) not in ("", NONE)]


def as_bool(value: Any) -> bool:
    return _TRUTH[str(value).strip().lower()]


def _numbers(value: Any) -> list[float]:
    return [float(word) for item in as_list(value) for word in item.split()]


def _whole(value: Any) -> int:
    if not float(value).is_integer():
        raise ValueError
    return int(float(value))


_CONVERTERS: dict[Any, Any] = {
    str: lambda value: "" if value is None else str(value).strip(),
    int: _whole,
    float: float,
    bool: as_bool,
    tuple[str, ...]: lambda value: tuple(dict.fromkeys(as_list(value))),
    tuple[int, ...]: lambda value: tuple(map(_whole, _numbers(value))),
    tuple[float, ...]: lambda value: tuple(_numbers(value)),
}
