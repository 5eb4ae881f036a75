"""The node's parameters, which replay takes as options."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from itertools import zip_longest
from math import hypot, inf
from typing import TYPE_CHECKING, Any

from dcc_perception.errors import DccError
from dcc_perception.inputs.pairing import CameraTopics, camera_info_beside
from dcc_perception.parameters import NONE, Parameters, as_list, parameter

if TYPE_CHECKING:
    from dcc_perception.recognizer import Recognizer

IMAGE_TOPICS = ("depth_topic", "mask_topic", "image_topic", "camera_info_topic")
RELIABILITIES = ("both", "reliable", "best_effort")


@dataclass(frozen=True)
class Settings(Parameters):
    camera: str = parameter(
        "", "A driver's namespace. Its depth, CameraInfo and colour are found and segmented."
    )
    topics: tuple[str, ...] = parameter(
        (), "PointCloud2 topics to read. Empty is objects, or points with segment."
    )
    depth_topic: tuple[str, ...] = parameter(
        (), "Depth images to read in place of clouds, one topic a camera."
    )
    mask_topic: tuple[str, ...] = parameter((), "Images of instance ids, aligned to the depth.")
    image_topic: tuple[str, ...] = parameter((), "Colour images, aligned to the depth.")
    camera_info_topic: tuple[str, ...] = parameter((), "The depth's CameraInfo. Empty is the one beside it.")
    segment: bool = parameter(False, "Cut the objects out of whole camera frames.")
    target_frame: str = parameter("", "TF frame of the results. Empty is the input's.")
    view_frame: str = parameter("", "Publish a TF frame of this name under the objects, for RViz to draw in.")
    gripper_joints: tuple[str, ...] = parameter((), "The joints of MoveIt's postures. Empty is the preset's.")
    gripper_travel: tuple[float, ...] = parameter(
        (), "A joint's value when closed, and when open. Empty is the preset's, or half the width."
    )
    gripper_tcp: tuple[float, ...] = parameter(
        (), "A grasp's frame in the gripper's parent link: x, y, z, roll, pitch, yaw. Empty is the preset's."
    )
    hints_topic: tuple[str, ...] = parameter(
        (), "A detector's Detection2DArray, whose labels add to the score."
    )
    scale: float = parameter(1.0, "Metres per unit of the input: 0.001 for millimetres.", (1e-6, 1e3))
    instance_field: str = parameter(
        "auto", "Field that splits a cloud. auto is instance, else label; or none."
    )
    upright_frame: str = parameter("base_link", "TF frame whose z points up; none answers without gravity.")
    imu_topic: str = parameter("", "Take gravity from this Imu topic instead of TF.")
    up: tuple[float, ...] = parameter((), "Take this x, y, z in the cloud's frame as up instead of TF.")
    sensor_frame: str = parameter("", "TF frame at the camera. Empty is the cloud's own, if optical.")
    tf_timeout: float = parameter(0.2, "Seconds that a frame may wait for its transform.", (0, 5))
    frame_gap: float = parameter(0.05, "Seconds of silence that end a burst of objects.", (0, 1))
    max_latency: float = parameter(0.5, "Seconds that a frame may queue behind newer ones.", (0.01, 600))
    reliability: str = parameter("both", "Subscribe as both, reliable or best_effort.")
    autostart: bool = parameter(True, "Configure and activate at start-up.")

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
        frames = self.sensor_frame, self.target_frame, self.workspace_frame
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

    @property
    def workspace_frame(self) -> str:
        """Empty is the input's."""
        box, upright = self.workspace_box, self.upright_frame if self.gravity == "tf" else ""
        return (box.frame or self.target_frame or upright) if box else ""

    @property
    def of_perception(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(Parameters)}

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
                "or the segmenter (segment:=true, --segment), and not both"
            )

    def recognizer(self) -> "Recognizer":
        from dcc_perception.recognizer import Recognizer

        return Recognizer(**self.of_recognizer)

    def __post_init__(self) -> None:
        if self.up and (len(self.up) != 3 or not 1e-5 < sum(map(abs, self.up)) < 1e12):
            raise DccError(f"up must be three numbers, not all zero, such as 0,-1,0; not {list(self.up)}")
        travel, tcp = self.gripper_travel, self.gripper_tcp
        if travel and not (len(travel) == 2 and 0 < abs(travel[0] - travel[1]) < inf):
            raise DccError(f"gripper_travel is two values, closed and open, such as 0,0.04; not {[*travel]}")
        if tcp and not (len(tcp) == 6 and hypot(*tcp[:3]) < 1 and all(abs(angle) < 7 for angle in tcp[3:])):
            raise DccError(
                f"gripper_tcp is x, y, z in metres, then roll, pitch, yaw in radians; not {[*tcp]}"
            )
        if self.camera and (self.depth_topic or self.topics or len(as_list(self.camera)) > 1):
            raise DccError("camera finds one camera's topics; leave out either it, or depth_topic and topics")
        if self.up and self.imu_topic:
            raise DccError("gravity has one source: set up or imu_topic, not both")
        if self.reliability not in RELIABILITIES:
            raise DccError(f"reliability must be one of {', '.join(RELIABILITIES)}, not {self.reliability!r}")
        super().__post_init__()
