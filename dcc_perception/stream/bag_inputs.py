"""Which of a bag's topics are the input."""

import re
from contextlib import suppress
from typing import Any

from dcc_perception.errors import DccError
from dcc_perception.inputs.bags import CLOUD, IMU, OWN_CLOUD, Bag, absolute
from dcc_perception.inputs.drivers import CAMERA_INFO, IMAGES, camera_under, find_cameras
from dcc_perception.inputs.images import unzipped
from dcc_perception.inputs.pairing import camera_info_beside
from dcc_perception.stream.settings import IMAGE_TOPICS, Settings

_DETECTIONS = "vision_msgs/msg/Detection2DArray"
_MASK_NAME = re.compile("mask|instance|segment", re.IGNORECASE)
_OTHER_NAME = re.compile("infra|confidence|disparity|(^|/)ir(/|_|$)", re.IGNORECASE)
_DEPTH_FORMAT = re.compile("16UC1|mono16|32FC1")
_COLOUR_FORMAT = re.compile("(rgb|bgr)a?8|^jpe?g")
# The RealSense Viewer's layout.
_VIEWER_IMAGE = re.compile(r"(/device_\d+/sensor_\d+)(/\w+)/image/data")


def choose_inputs(bag: Bag, settings: Settings, *, launch: bool = False) -> Settings:
    """The settings with their input topics checked, and with those that the bag makes evident filled in.

    `launch` says how messages spell an option.
    """
    chooser = _Chooser(bag, launch)
    if settings.camera:
        settings = settings.with_camera(camera_under(absolute(settings.camera), find_cameras(bag.types)))
    has_clouds = any(kind == CLOUD and topic != OWN_CLOUD for topic, kind in bag.types.items())
    asks_for_images = any(getattr(settings, name) for name in IMAGE_TOPICS)
    if asks_for_images or not (settings.topics or has_clouds or not chooser.depths):
        settings = chooser.with_images(settings)
    if settings.topics or not settings.depth_topic:
        settings = settings.updated({"topics": bag.cloud_topics(settings.topics, chooser.spelt("topics"))})
    if settings.topics == (OWN_CLOUD,) and settings.background_ids == Settings.background_ids:
        # Our own results hold no background, and an object that came with no id is instance 0.
        settings = settings.updated({"background_ids": ()})
    if settings.imu_topic:
        chooser.check(absolute(settings.imu_topic), (IMU,), "Imu")
    settings = settings.updated({"hints_topic": list(map(absolute, settings.hints_topic))})
    for topic in settings.hints_topic:
        chooser.check(topic, (_DETECTIONS,), "Detection2DArray")
    settings.check_inputs()
    return settings


def sensor_topics(settings: Settings) -> list[str]:
    """The clouds, images, CameraInfo and detections, for settings from `choose_inputs`."""
    images = [topic for camera in settings.cameras for topic in camera if topic]
    return list(dict.fromkeys([*settings.cloud_topics, *images, *settings.hints_topic]))


def input_topics(bag: Bag, settings: Settings) -> list[str]:
    """Everything that the node would subscribe to."""
    imu = [absolute(settings.imu_topic)] if settings.imu_topic else []
    moving, static = bag.tf_topics(settings.sources)
    return sensor_topics(settings) + moving + static + imu


class _Chooser:
    def __init__(self, bag: Bag, launch: bool) -> None:
        self._bag, self._launch = bag, launch
        self._firsts: dict[str, Any] = {}

    @property
    def depths(self) -> list[str]:
        """Infrared and masks can be 16-bit too, so the name counts."""
        fitting = [topic for topic in self._images(_DEPTH_FORMAT) if not _MASK_NAME.search(topic)]
        fitting = [topic for topic in fitting if not _OTHER_NAME.search(topic)]
        return [topic for topic in fitting if "depth" in topic.lower()] or fitting

    def spelt(self, name: str) -> str:
        return f"{name}:=" if self._launch else "--" + name.replace("_", "-").removesuffix("s")

    def check(self, topic: str, kinds: tuple[str, ...], what: str, cure: str = "") -> None:
        if self._bag.types.get(topic) not in kinds:
            choices = ", ".join(name for name, kind in self._bag.types.items() if kind in kinds) or "none"
            raise DccError(f"{self._bag.path}: no {what} topic {topic}; it has {choices}{cure}")

    def with_images(self, settings: Settings) -> Settings:
        topics = {name: [absolute(topic) for topic in getattr(settings, name)] for name in IMAGE_TOPICS}
        for topic in topics["depth_topic"] + topics["mask_topic"] + topics["image_topic"]:
            self.check(topic, IMAGES, "image")
        changes: dict[str, Any] = {}
        if not topics["depth_topic"]:
            depth = self._only_depth(topics["mask_topic"])
            topics["depth_topic"] = [depth]
            topics["image_topic"] = topics["image_topic"] or self._aligned_colour(depth)
            if not settings.segment and not topics["mask_topic"]:
                topics["mask_topic"] = self._evident_mask()
                changes["segment"] = not topics["mask_topic"]
        topics["camera_info_topic"] = topics["camera_info_topic"] or list(
            map(_camera_info, topics["depth_topic"])
        )
        for topic in topics["camera_info_topic"]:
            cure = f"; record the depth camera's, or name it with {self.spelt('camera_info_topic')}"
            self.check(topic, (CAMERA_INFO,), "CameraInfo", cure)
        if settings.scale == 1 and (viewer := _VIEWER_IMAGE.fullmatch(topics["depth_topic"][0])):
            unit = self._first(f"{viewer[1]}/option/Depth Units/value") or self._first(
                f"{viewer[1]}/option/Depth_Units/value"
            )
            changes["scale"] = float(f"{unit.data:.6g}") if unit else 1
        return settings.updated(topics | changes)

    def _only_depth(self, masks: list[str]) -> str:
        depths = [topic for topic in self.depths if topic not in masks]
        if len(cameras := find_cameras(self._bag.types)) == 1:
            ((space, camera),) = cameras.items()
            if camera.depth in depths and all(topic.startswith(f"{space}/") for topic in depths):
                return camera.depth  # of a driver's depth, and the same aligned to its colour
        if len(depths) != 1:
            problem = (
                f"several depth topics; choose with {self.spelt('depth_topic')} from {', '.join(depths)}"
            )
            raise DccError(f"{self._bag.path}: {problem if depths else 'no topic of depth images'}")
        return depths[0]

    def _evident_mask(self) -> list[str]:
        colours = self._images(_COLOUR_FORMAT)
        masks = [
            topic
            for topic in self._images(re.compile(""))
            if _MASK_NAME.search(topic) and topic not in colours
        ]
        if len(masks) > 1:
            option = self.spelt("mask_topic")
            raise DccError(f"{self._bag.path}: several masks; choose with {option} from {', '.join(masks)}")
        return masks

    def _aligned_colour(self, depth: str) -> list[str]:
        """The Viewer gives every stream the same frame name, though it aligns none."""
        frame = self._first(depth).header.frame_id
        colours = [topic for topic in self._images(_COLOUR_FORMAT) if not _MASK_NAME.search(topic)]
        colours = [topic for topic in colours if self._first(topic).header.frame_id == frame]
        return colours if len(colours) == 1 and not _VIEWER_IMAGE.fullmatch(depth) else []

    def _images(self, wanted: re.Pattern[str]) -> list[str]:
        """The image topics of that format. Of one picture in several transports, the raw one."""
        firsts = {topic: self._first(topic) for topic, kind in self._bag.types.items() if kind in IMAGES}
        for topic, image in firsts.items():
            with suppress(DccError):
                firsts[topic] = self._firsts[topic] = image and unzipped(image)
        found = [
            topic
            for topic, image in firsts.items()
            if image and wanted.search(getattr(image, "encoding", None) or getattr(image, "format", ""))
        ]
        return sorted(topic for topic in found if topic.rpartition("/")[0] not in found)

    def _first(self, topic: str) -> Any:
        if topic not in self._firsts:
            self._firsts[topic] = next(
                (record.message for record in self._bag.read([topic]) if record.message), None
            )
        return self._firsts[topic]


def _camera_info(depth: str) -> str:
    viewer = _VIEWER_IMAGE.fullmatch(depth)
    return f"{viewer[1]}{viewer[2]}/info/camera_info" if viewer else camera_info_beside(depth)
