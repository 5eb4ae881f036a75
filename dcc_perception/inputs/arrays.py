"""A frame from a caller's arrays."""

from math import isfinite
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dcc_perception.arrays import Colours, Floats, Ints
from dcc_perception.camera import CameraPose, DepthImage
from dcc_perception.errors import DccError, Notices
from dcc_perception.frame import Frame
from dcc_perception.geometry.points import MAX_POINTS, as_vector
from dcc_perception.geometry.regions import Workspace
from dcc_perception.inputs.depth import MILLIMETRE, check_principal_point, without_saturation
from dcc_perception.inputs.frames import resized
from dcc_perception.inputs.masks import mended
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.parameters import WorkspaceBox
from dcc_perception.recognition.appearance.colours import as_colours

_TOPIC, _WORLD = "depth", "world"
_PLAUSIBLE = (0.02, 100.0)  # metres, of a frame's median depth
_ALIGN = "align it with the depth"


class ArrayReader:
    def __init__(self, workspace: WorkspaceBox | None, warn: Notices) -> None:
        """The workspace is in the frame of the results."""
        self._workspace, self._warn = workspace, warn

    def read(
        self,
        depth: ArrayLike | Frame,
        intrinsics: ArrayLike | None,
        depth_scale: float,
        colour: ArrayLike | None,
        mask: ArrayLike | None,
        pose: ArrayLike | None,
        up: ArrayLike | None,
        stamp: float | None,
    ) -> Frame:
        """The arguments are those of `Perception.step`."""
        if isinstance(depth, Frame):
            return depth
        image, time = _depth_image(depth, intrinsics, depth_scale), monotonic() if stamp is None else stamp
        if not isfinite(time):
            raise DccError(f"stamp is in seconds; it cannot be {stamp}")
        colours = None if colour is None else _colours(colour, image.shape)
        ids = None if mask is None else mended(_ids(mask, image.shape), "the mask", self._warn).ravel()
        where = round(time * SECOND), "", self._camera_pose(pose, as_vector(up, "up"))
        return Frame(
            _TOPIC, *where, image, ids, "mask", lambda: colours, needs_segmenting=ids is None, time=time
        )

    def _camera_pose(self, pose: ArrayLike | None, up: Floats | None) -> CameraPose:
        to_world = np.eye(4) if pose is None else _array(pose, "pose").astype(float)
        if not (to_world.shape == (4, 4) and np.isfinite(to_world).all() and _is_rigid(to_world)):
            raise DccError("pose must be a 4x4 rigid motion, from the optical frame to a world with z up")
        source, box = "pose" if up is None and pose is not None else "up", self._workspace
        return CameraPose(
            up=to_world[2, :3] if source == "pose" else up,
            gravity_source=source,
            up_is_a_guess=up is not None and bool(np.count_nonzero(up) == 1),
            viewpoint=np.zeros(3),
            camera=np.zeros(3),
            fixed_frame="" if pose is None else _WORLD,
            anchor="" if pose is None else _WORLD,
            to_fixed=to_world,
            target_frame="" if pose is None else _WORLD,
            to_target=None if pose is None else to_world,
            workspace=box and Workspace(to_world, np.array(box.low), np.array(box.high)),
        )


def _array(value: ArrayLike | None, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        array = np.asarray(None)
    if array.dtype.kind not in "buif":
        raise DccError(f"{name} must be an array of numbers")
    return array


def _is_rigid(matrix: Floats) -> bool:
    rotation = matrix[:3, :3]
    is_rotation = np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01) and np.linalg.det(rotation) > 0
    return bool(is_rotation and np.allclose(matrix[3], (0, 0, 0, 1)))


def _depth_image(depth: ArrayLike, intrinsics: ArrayLike | None, scale: float) -> DepthImage:
    pixels, matrix = _array(depth, "depth"), _camera_matrix(intrinsics)
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    if pixels.ndim != 2 or not 0 < pixels.size <= MAX_POINTS or pixels.itemsize == 1:
        raise DccError(
            f"depth must be [height, width] of 16 bits or more, with up to {MAX_POINTS:,} pixels; "
            f"not {pixels.dtype} {list(pixels.shape)}"
        )
    check_principal_point(matrix[:2, 2], (pixels.shape[1], pixels.shape[0]))
    if not 0 < scale < np.inf:
        raise DccError(f"depth_scale is the metres in one unit of depth, such as 0.001; it cannot be {scale}")
    pixels = np.ascontiguousarray(pixels)
    median = DepthImage(pixels, matrix, scale).median()
    if scale == MILLIMETRE and pixels.dtype.kind == "f" and 0 < median < _PLAUSIBLE[0]:
        scale, median = 1.0, median / scale  # No camera sees this near, so these are metres.
    if median and not _PLAUSIBLE[0] < median < _PLAUSIBLE[1]:
        raise DccError(f"a median depth of {median:.3g} m is implausible; set the scale to the metres a unit")
    return DepthImage(without_saturation(pixels, scale), matrix, scale)


def _camera_matrix(intrinsics: ArrayLike | None) -> Floats:
    values = _array(intrinsics, "intrinsics").astype(float).ravel()
    if len(values) == 4:
        values = np.array([values[0], 0, values[2], 0, values[1], values[3], 0, 0, 1])
    # A projection matrix, and a homogeneous one, hold it in their corner.
    matrix = values[:12].reshape(3, -1)[:, :3] if len(values) in (9, 12, 16) else np.zeros((3, 3))
    if not (np.isfinite(matrix).all() and min(matrix[0, 0], matrix[1, 1]) > 0 and not matrix[2, :2].any()):
        raise DccError("intrinsics must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], or fx, fy, cx and cy")
    return matrix


def _colours(colour: ArrayLike, shape: tuple[int, ...]) -> Colours:
    pixels = np.atleast_3d(_array(colour, "colour"))
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or not pixels.size:
        raise DccError(f"colour must be [height, width, 3], red first; not {list(pixels.shape)}")
    pixels = resized(np.broadcast_to(pixels[..., :3], (*pixels.shape[:2], 3)), shape, _ALIGN)
    if pixels.dtype == np.uint8:
        return pixels
    return as_colours(pixels.reshape(-1, 3), pixels.size // 3).reshape(pixels.shape)


def _ids(mask: ArrayLike, shape: tuple[int, ...]) -> Ints:
    ids = _array(mask, "mask")
    if ids.shape not in (shape, (*shape, 1)):
        raise DccError(f"the mask is {list(ids.shape)} and the depth {list(shape)}; {_ALIGN}")
    if ids.dtype.kind == "f" and not np.array_equal(ids, ids.round()):
        raise DccError("the mask must hold whole numbers: an id for each object, and 0 for the background")
    return ids.reshape(shape).astype(np.int64 if ids.dtype.kind in "bf" else ids.dtype, copy=False)
