"""Opens a frame's messages."""

import re
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from dcc_perception.arrays import Colours, Floats, Ints
from dcc_perception.camera import CameraPose, DepthImage
from dcc_perception.errors import DccError, Notices
from dcc_perception.frame import Frame
from dcc_perception.geometry.points import subsample, valid_rows
from dcc_perception.inputs.depth import read_depth
from dcc_perception.inputs.drivers import how_to_align
from dcc_perception.inputs.envelope import Envelope, Messages
from dcc_perception.inputs.images import decode_colour, decode_mask
from dcc_perception.inputs.masks import follows_depth, mended
from dcc_perception.inputs.message_types import AnyImage, CameraInfo
from dcc_perception.inputs.pairing import raw_topic
from dcc_perception.inputs.pointcloud2 import Cloud
from dcc_perception.inputs.transforms import frame_name

NO_FIELD = "none"
_RECTIFIED = re.compile("rect|undistort|depth_registered$", re.IGNORECASE)
_STRONG_DISTORTION = 0.1  # in any coefficient
_ID_FIELDS = ("instance", "label")
# Points whose z is under this share of their x lie 59 degrees off the axis: outside a camera's picture.
_OUT_OF_VIEW = 0.6


@dataclass(frozen=True)
class FrameReader:
    scale: float
    instance_field: str
    warn: Notices
    segment: bool = False  # whether clouds need segmenting
    _x_forward: dict[str, bool] = field(default_factory=dict)  # by topic, once its points have shown it
    # Depth topics whose masks only seem to be in another frame.
    _aligned: set[str] = field(default_factory=set)

    def read(self, messages: Messages, pose: CameraPose) -> Frame:
        return (
            self._images(messages, messages.camera_info.open(), pose)
            if messages.camera_info
            else self._cloud(messages, pose)
        )

    def _cloud(self, messages: Messages, pose: CameraPose) -> Frame:
        lead, cloud = messages.lead, Cloud(messages.lead.open())
        points = cloud.points() if self.scale == 1 else cloud.points() * self.scale
        if pose.trusts_optical_axes and self._is_x_forward(lead.topic, points):
            self.warn(
                f"{lead.topic}: the points run along x, though {lead.frame_id[:80]!r} looks along z, as "
                "Gazebo's do; they are turned to match. Publish them in the camera's link frame instead"
            )
            points = np.stack([-points[:, 1], -points[:, 2], points[:, 0]], axis=1)
        name = self.instance_field
        if name in ("auto", ""):
            name = next(filter(cloud.has, _ID_FIELDS), NO_FIELD)
        ids = None if name == NO_FIELD else cloud.ids(name) if cloud.size else np.empty(0, np.int64)
        # PCL's labelled point types carry a label of 0 when nobody has set one.
        if name.lower() == "label" and ids is not None and cloud.size and not ids.any():
            ids = None
        grid = points.reshape(*cloud.shape, 3)
        return Frame(
            lead.topic, lead.stamp, lead.frame_id, pose, grid, ids, name, cloud.colours, cloud, self.segment
        )

    def _is_x_forward(self, topic: str, points: Floats) -> bool:
        samples = subsample(points, 257)
        x, y, z = samples[valid_rows(samples)].T
        if (x < 0).any() or (len(x) and np.mean(x < _OUT_OF_VIEW * z) > 0.5):
            self._x_forward[topic] = False
        elif len(x) and (x > _OUT_OF_VIEW * np.abs(y)).all() and np.mean(z < _OUT_OF_VIEW * x) > 0.5:
            self._x_forward.setdefault(topic, True)
        return self._x_forward.get(topic, False)

    def _images(self, messages: Messages, info: CameraInfo, pose: CameraPose) -> Frame:
        lead = messages.lead
        depth = read_depth(lead.open(), info, self.scale, raw=self._is_raw(lead.topic, info))
        ids = self._mask(messages.mask, lead, depth).ravel() if messages.mask else None
        if messages.colour_offset is not None:
            self.warn(
                f"answering without colour: its stamps are {messages.colour_offset:+.3g} s from those of "
                f"{lead.topic}; put both on one clock, as the driver's option for synchronised frames does"
            )
        colour = partial(self._colour, messages, depth.shape)
        return Frame(
            lead.topic, lead.stamp, lead.frame_id, pose, depth, ids, "mask", colour, None, ids is None
        )

    def _is_raw(self, topic: str, info: CameraInfo) -> bool:
        """One CameraInfo describes a camera's raw and rectified images alike. Only the name tells which."""
        name = raw_topic(topic).rpartition("/")[2]
        if _RECTIFIED.search(name) or "raw" in name.lower():
            return not _RECTIFIED.search(name)
        if max(map(abs, info.d), default=0) > _STRONG_DISTORTION:
            self.warn.once(
                f"{topic} is taken to be rectified, though its CameraInfo has distortion; "
                "if it is not, remap it to a name that ends in image_raw"
            )
        return False

    def _mask(self, message: Envelope[AnyImage], lead: Envelope[AnyImage], depth: DepthImage) -> Ints:
        mask, cure = decode_mask(message.open()), how_to_align(lead.topic)
        if mask.shape != depth.shape:
            raise DccError(f"sizes differ (depth {_size(depth.shape)}, mask {_size(mask.shape)}); {cure}")
        mask = mended(mask, message.topic, self.warn)
        # Segmenters are careless with frame names, so the picture has the last word.
        if _in_other_frames(lead, message) and lead.topic not in self._aligned and mask.any():
            if not follows_depth(mask, depth.depth, depth.scale):
                raise DccError(
                    f"the mask is in the frame {message.frame_id[:80]!r}, the depth is in "
                    f"{lead.frame_id[:80]!r}, and their outlines differ; {cure}"
                )
            self._aligned.add(lead.topic)
        return mask

    def _colour(self, messages: Messages, shape: tuple[int, ...]) -> Colours | None:
        """Colour only helps, so a fault in it does not cost the frame."""
        if messages.colour is None:
            return None
        cure = how_to_align(messages.lead.topic)
        try:
            if _in_other_frames(messages.lead, messages.colour):
                raise DccError(
                    f"it is in the frame {messages.colour.frame_id[:80]!r}, and the depth is not; {cure}"
                )
            return resized(decode_colour(messages.colour.open()), shape, cure)
        except DccError as error:
            self.warn(f"answering without the colour on {messages.colour.topic}: {error}")
            return None


def _in_other_frames(*images: Envelope[AnyImage]) -> bool:
    return len({frame_name(each.frame_id) for each in images} - {""}) > 1


def resized(colour: Colours, shape: tuple[int, ...], cure: str) -> Colours:
    (height, width), (tall, wide) = shape, colour.shape[:2]
    if (tall, wide) == (height, width):
        return colour
    if abs(wide * height / (tall * width) - 1) > 0.01:
        raise DccError(f"sizes differ (depth {width}x{height}, colour {wide}x{tall}); {cure}")
    rows = ((np.arange(height) + 0.5) * tall / height).astype(int)
    return colour[rows][:, ((np.arange(width) + 0.5) * wide / width).astype(int)]


def _size(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}x{shape[0]}"
