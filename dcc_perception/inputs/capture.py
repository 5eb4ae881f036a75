"""What one camera saw at one moment, free of the messages that carried it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import prod

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError, Notices
from dcc_perception.inputs.depth import DepthImage, read_depth
from dcc_perception.inputs.drivers import how_to_align
from dcc_perception.inputs.envelope import CloudShot, Envelope, ImageShot, Shot
from dcc_perception.inputs.images import Colours, decode_colour, decode_mask
from dcc_perception.inputs.masks import follows_depth, hardened, is_blended
from dcc_perception.inputs.message_types import AnyImage, CameraInfo
from dcc_perception.inputs.pairing import raw_topic
from dcc_perception.inputs.placement import Placement
from dcc_perception.inputs.pointcloud2 import Cloud
from dcc_perception.inputs.transforms import frame_name
from dcc_perception.recognition.preprocessing.points import valid_rows

NO_FIELD = "none"
_RECTIFIED = re.compile("rect|undistort|depth_registered$", re.IGNORECASE)
_STRONG_DISTORTION = 0.1  # in any coefficient
_ID_FIELDS = ("instance", "label")
# Points whose z is under this share of their x lie 59 degrees off the axis: outside a camera's picture.
_OUT_OF_VIEW = 0.6


@dataclass(frozen=True, eq=False)
class Capture:
    """A row is a point of the cloud, or a pixel of the flattened image."""

    topic: str
    stamp: int  # nanoseconds
    frame_id: str
    placement: Placement
    geometry: DepthImage | Floats  # a cloud is [N, 3] or, if organised, [height, width, 3]; metres
    ids: Ints | None = None  # one a row
    id_name: str = ""  # the field that they came from, or `mask`
    read_colour: Callable[[], Colours | None] = lambda: None
    fields: Cloud | None = None  # a cloud's other fields

    @property
    def shape(self) -> tuple[int, ...]:
        return self.geometry.shape if isinstance(self.geometry, DepthImage) else self.geometry.shape[:-1]

    @cached_property
    def colour(self) -> Colours | None:
        """`[*shape, 3]`. It is decoded when first asked for."""
        return self.read_colour()

    @property
    def size(self) -> int:
        return prod(self.shape)

    def placed(self, placement: Placement) -> "Capture":
        return replace(self, placement=placement)

    def spread(self, count: int) -> Ints:
        """About that many rows from all over it, ascending. They are a grid if it is one."""
        step = max(1, round((self.size / count) ** (1 / len(self.shape))))
        if len(self.shape) == 1:
            return np.arange(0, self.size, step)
        return np.arange(0, self.shape[0], step)[:, None] * self.shape[1] + np.arange(0, self.shape[1], step)

    def with_reading(self, rows: Ints) -> Ints:
        if isinstance(self.geometry, DepthImage):
            return self.geometry.with_reading(rows)
        return rows[valid_rows(self.points(rows))]

    def points(self, rows: Ints) -> Floats:
        if isinstance(self.geometry, DepthImage):
            return self.geometry.points(rows)
        return self.geometry.reshape(-1, 3).take(rows, axis=0)


@dataclass(frozen=True)
class CaptureReader:
    scale: float
    instance_field: str
    warn: Notices
    _x_forward: dict[str, bool] = field(default_factory=dict)  # by topic, once its points have shown it
    _aligned: set[str] = field(
        default_factory=set
    )  # depth topics whose masks only seem to be in another frame

    def read(self, shot: Shot, placement: Placement) -> Capture:
        return self._cloud(shot, placement) if isinstance(shot, CloudShot) else self._images(shot, placement)

    def _cloud(self, shot: CloudShot, placement: Placement) -> Capture:
        lead, cloud = shot.lead, Cloud(shot.lead.open())
        points = cloud.points() if self.scale == 1 else cloud.points() * self.scale
        if placement.trusts_optical_axes and self._is_x_forward(lead.topic, points):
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
        return Capture(
            lead.topic, lead.stamp, lead.frame_id, placement, grid, ids, name, cloud.colours, cloud
        )

    def _is_x_forward(self, topic: str, points: Floats) -> bool:
        probes = points[:: 1 + len(points) // 257]
        x, y, z = probes[valid_rows(probes)].T
        if (x < 0).any() or (len(x) and np.mean(x < _OUT_OF_VIEW * z) > 0.5):
            self._x_forward[topic] = False
        elif len(x) and (x > _OUT_OF_VIEW * np.abs(y)).all() and np.mean(z < _OUT_OF_VIEW * x) > 0.5:
            self._x_forward.setdefault(topic, True)
        return self._x_forward.get(topic, False)

    def _images(self, shot: ImageShot, placement: Placement) -> Capture:
        lead, info = shot.lead, shot.camera_info.open()
        depth = read_depth(lead.open(), info, self.scale, raw=self._is_raw(lead.topic, info))
        ids = self._mask(shot.mask, lead, depth).ravel() if shot.mask else None
        if shot.colour_offset is not None:
            self.warn(
                f"answering without colour: its stamps are {shot.colour_offset:+.3g} s from those of "
                f"{lead.topic}; put both on one clock, as the driver's option for synchronised frames does"
            )
        colour = partial(self._colour, shot, depth.shape)
        return Capture(lead.topic, lead.stamp, lead.frame_id, placement, depth, ids, "mask", colour)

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
        if is_blended(mask):
            mask = hardened(mask)
            self.warn.once(
                f"the ids on {message.topic} blend at their borders, as interpolation leaves them, so only "
                "solid patches count; threshold each mask, and resize it by nearest neighbour"
            )
        # Segmenters are careless with frame names, so the picture has the last word.
        if _in_other_frames(lead, message) and lead.topic not in self._aligned and mask.any():
            if not follows_depth(mask, depth.depth, depth.scale):
                raise DccError(
                    f"the mask is in the frame {message.frame_id[:80]!r}, the depth is in "
                    f"{lead.frame_id[:80]!r}, and their outlines differ; {cure}"
                )
            self._aligned.add(lead.topic)
        return mask

    def _colour(self, shot: ImageShot, shape: tuple[int, ...]) -> Colours | None:
        """Colour only helps, so a fault in it does not cost the frame."""
        if shot.colour is None:
            return None
        cure = how_to_align(shot.lead.topic)
        try:
            if _in_other_frames(shot.lead, shot.colour):
                raise DccError(
                    f"it is in the frame {shot.colour.frame_id[:80]!r}, and the depth is not; {cure}"
                )
            return _resized(decode_colour(shot.colour.open()), shape, cure)
        except DccError as error:
            self.warn(f"answering without the colour on {shot.colour.topic}: {error}")
            return None


def _in_other_frames(*images: Envelope[AnyImage]) -> bool:
    return len({frame_name(each.frame_id) for each in images} - {""}) > 1


def _resized(colour: Colours, shape: tuple[int, ...], cure: str) -> Colours:
    (height, width), (tall, wide) = shape, colour.shape[:2]
    if (tall, wide) == (height, width):
        return colour
    if abs(wide * height / (tall * width) - 1) > 0.01:
        raise DccError(f"sizes differ (depth {width}x{height}, colour {wide}x{tall}); {cure}")
    rows = ((np.arange(height) + 0.5) * tall / height).astype(int)
    return colour[rows][:, ((np.arange(width) + 0.5) * wide / width).astype(int)]


def _size(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}x{shape[0]}"
