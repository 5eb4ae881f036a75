"""A depth image with its camera: points, made only where they are wanted."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats
from dcc_perception.camera import DepthImage
from dcc_perception.errors import DccError
from dcc_perception.inputs.images import decode_depth
from dcc_perception.inputs.lens import pixel_rays
from dcc_perception.inputs.message_types import AnyImage, CameraInfo

MILLIMETRE = 0.001
_COARSEST_UNIT = 0.01  # metres
_FARTHEST_MEDIAN = 100.0  # metres
# Intrinsics left from another resolution put the principal point this share of the image off centre
# along both axes. A cropped image seldom does.
_OFF_CENTRE = 0.14
_SATURATED = 65535
_FAR_CLIP, _CLIP_GAP = 4.0, 0.8  # metres; no true reading comes within this share of it


def read_depth(
    message: AnyImage, camera_info: CameraInfo, scale: float = 1.0, *, raw: bool = False
) -> DepthImage:
    """A `scale` of 1 follows REP 118: whole numbers are millimetres, and floats are metres.

    A `raw` image has the lens's distortion, and any other is rectified.
    """
    depth = decode_depth(message)
    if depth.dtype.kind == "u" and scale > _COARSEST_UNIT:
        if scale != 1:
            raise DccError(f"scale is metres per unit of depth, such as 0.0001; it cannot be {scale:g}")
        scale = MILLIMETRE
    raw = raw and any(camera_info.d) and bool(camera_info.k[0])
    intrinsics, rays = intrinsics_of(camera_info, *depth.shape, raw=raw), None
    if raw:
        lens = camera_info.distortion_model, tuple(camera_info.d)
        rays = pixel_rays(tuple(intrinsics.ravel().tolist()), *lens, depth.shape)
        depth = depth * np.isfinite(rays[0]).reshape(depth.shape)
    image = DepthImage(without_saturation(depth, scale), intrinsics, scale, rays)
    if (median := image.median()) > _FARTHEST_MEDIAN:
        raise DccError(
            f"a median depth of {median:.0f} m is implausible; set `scale` (0.001 for millimetres)"
        )
    return image


def without_saturation(depth: NDArray[Any], scale: float) -> NDArray[Any]:
    """Some cameras write no return as their largest value, and simulators as their far clipping plane."""
    largest = depth.max() if depth.dtype.kind == "u" else np.max(depth, where=np.isfinite(depth), initial=0)
    if largest < min(_FAR_CLIP / scale, _SATURATED):
        return depth
    below = depth < largest
    nearer = np.max(depth, where=below, initial=0)
    is_marker = largest == _SATURATED or 0 < nearer < _CLIP_GAP * largest
    return np.where(below, depth, depth.dtype.type(0)) if is_marker else depth


def intrinsics_of(info: CameraInfo, height: int, width: int, *, raw: bool = False) -> Floats:
    """The matrix for an image of that size, after the region of interest and the binning."""
    # P describes the rectified image, and K the raw one. Some simulators fill in K alone.
    matrix = np.array(np.reshape(info.p if info.p[0] and not raw else info.k, (3, -1))[:, :3], float)
    if not (np.isfinite(matrix).all() and matrix[0, 0] > 0 and matrix[1, 1] > 0):
        raise DccError("camera_info has no focal length; calibrate the camera")
    sensor = info.width or width, info.height or height
    check_principal_point(matrix[:2, 2], sensor)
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


def check_principal_point(centre: Floats, size: tuple[int, int]) -> None:
    across, down = (centre / size - 0.5).tolist()
    if min(size) > 16 and across * down > 0 and min(abs(across), abs(down)) > _OFF_CENTRE:
        raise DccError(
            f"camera_info's principal point ({centre[0]:g}, {centre[1]:g}) is far from the middle of its "
            f"{size[0]}x{size[1]} image; its K and P seem to be those of another resolution"
        )
