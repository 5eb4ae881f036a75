"""A depth image with its camera: points, made only where they are wanted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.inputs.images import decode_depth
from dcc_perception.inputs.message_types import AnyImage, CameraInfo

_MILLIMETRE = 0.001
_COARSEST_UNIT = 0.01  # metres
_FARTHEST_MEDIAN = 100.0  # metres
# Intrinsics left from another resolution put the principal point this share of the image off centre
# along both axes. A cropped image seldom does.
_OFF_CENTRE = 0.14


@dataclass(frozen=True, eq=False)
class DepthImage:
    depth: NDArray[Any]  # [height, width]; a missing reading is 0, NaN or infinite
    intrinsics: Floats  # [3, 3]
    scale: float  # metres a unit

    @property
    def shape(self) -> tuple[int, ...]:
        return self.depth.shape

    def with_reading(self, rows: Ints) -> Ints:
        """Those of the rows, of the flattened image, that hold a point."""
        depth = self.depth.take(rows)
        return rows[(depth > 0) & np.isfinite(depth)]

    def points(self, rows: Ints) -> Floats:
        """`[rows, 3]` metres, in the optical frame."""
        (fx, _, cx), (_, fy, cy) = self.intrinsics[:2].tolist()
        down = rows // self.shape[1]
        across = rows - down * self.shape[1]
        z = self.depth.take(rows).astype(float) * self.scale
        points = np.empty((len(rows), 3), np.float32)
        points[:, 0], points[:, 1], points[:, 2] = (across - cx) / fx * z, (down - cy) / fy * z, z
        return points

    def median(self) -> float:
        """The distance of a typical pixel in metres, or 0 if none has a reading."""
        rows = self.with_reading(np.arange(0, self.depth.size, 1 + self.depth.size // 499))
        return float(np.sort(self.depth.take(rows))[len(rows) // 2]) * self.scale if len(rows) else 0.0


def read_depth(message: AnyImage, camera_info: CameraInfo, scale: float = 1.0) -> DepthImage:
    """A `scale` of 1 follows REP 118: whole numbers are millimetres, and floats are metres."""
    depth = decode_depth(message)
    if depth.dtype.kind == "u" and scale > _COARSEST_UNIT:
        if scale != 1:
            raise DccError(f"scale is metres per unit of depth, such as 0.0001; it cannot be {scale:g}")
        scale = _MILLIMETRE
    image = DepthImage(depth, intrinsics_of(camera_info, *depth.shape), scale)
    if (median := image.median()) > _FARTHEST_MEDIAN:
        raise DccError(
            f"a median depth of {median:.0f} m is implausible; set `scale` (0.001 for millimetres)"
        )
    return image


def intrinsics_of(info: CameraInfo, height: int, width: int) -> Floats:
    """The matrix for an image of that size, after the region of interest and the binning."""
    # P describes the rectified image, and K the raw one. Some simulators fill in K alone.
    matrix = np.array(np.reshape(info.p if info.p[0] else info.k, (3, -1))[:, :3], float)
    if not (np.isfinite(matrix).all() and matrix[0, 0] > 0 and matrix[1, 1] > 0):
        raise DccError("camera_info has no focal length; calibrate the camera")
    sensor = info.width or width, info.height or height
    _check_principal_point(matrix[:2, 2], sensor)
    if sensor == (width, height):
        return matrix
    region = info.roi.width or sensor[0], info.roi.height or sensor[1]
    binning = max(info.binning_x, 1), max(info.binning_y, 1)
    described = region[0] // binning[0], region[1] // binning[1]
    if described != (width, height):
        raise DccError(
            f"sizes differ (depth {width}x{height}, camera_info {described[0]}x{described[1]}); "
            "set camera_info_topic to the depth image's own"
        )
    matrix[:2, 2] -= info.roi.x_offset, info.roi.y_offset
    matrix[:2] /= np.array(binning)[:, None]
    return matrix


def _check_principal_point(centre: Floats, size: tuple[int, int]) -> None:
    across, down = (centre / size - 0.5).tolist()
    if min(size) > 16 and across * down > 0 and min(abs(across), abs(down)) > _OFF_CENTRE:
        raise DccError(
            f"camera_info's principal point ({centre[0]:g}, {centre[1]:g}) is far from the middle of its "
            f"{size[0]}x{size[1]} image; its K and P seem to be those of another resolution"
        )
