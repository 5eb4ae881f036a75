"""A frame's own points, thinned and dimmed, for RViz to draw behind the objects."""

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.frame import Frame
from dcc_perception.geometry.poses import moved
from dcc_perception.inputs.message_types import Make, Message
from dcc_perception.inputs.pointcloud2 import XYZ, point_cloud
from dcc_perception.outputs.geometry import header_of
from dcc_perception.outputs.palette import packed
from dcc_perception.scene import Scene

_POINTS, _BRIGHTNESS = 34_000, 0.45  # every third pixel of 640x480
_FARTHER = 1.005  # so that the parts are drawn over it
_GREY, _SHADED = 200, 0.65
_POINT = np.dtype([*XYZ, ("rgb", "<f4")])


def backdrop(make: Make, scene: Scene) -> Message:
    frame, pose = scene.frame, scene.pose
    assert frame
    grid = frame.spread(_POINTS)
    rows = frame.with_reading(grid.ravel())
    points = frame.points(rows).clip(-1e30, 1e30)
    if pose.camera is not None:
        points = pose.camera + (points - pose.camera) * _FARTHER
    colours: Floats | Ints
    if frame.colour is None:
        colours = _GREY * _light(frame, grid).take(np.searchsorted(grid.ravel(), rows))[:, None].repeat(3, 1)
    else:
        colours = frame.colour.reshape(-1, 3).take(rows, axis=0)
    cloud = np.empty(len(rows), _POINT)
    cloud["x"], cloud["y"], cloud["z"] = (
        points if pose.to_target is None else moved(points, pose.to_target)
    ).T
    cloud["rgb"] = packed(colours * _BRIGHTNESS)
    return point_cloud(make, header_of(make, scene.stamp, scene.frame_id), cloud)


def _light(frame: Frame, grid: Ints) -> Floats:
    """From above, or else a frame with no colour would be one flat blot."""
    if grid.ndim == 1 or min(grid.shape) < 2 or frame.pose.up is None:
        return np.ones(grid.size)
    with np.errstate(all="ignore"):
        normals = np.cross(*np.gradient(frame.points(grid.ravel()).reshape(*grid.shape, 3), axis=(0, 1)))
        lit = (
            np.abs(normals @ frame.pose.up) / np.linalg.norm(normals, axis=2) / np.linalg.norm(frame.pose.up)
        )
    return 1 - _SHADED + _SHADED * np.nan_to_num(lit).clip(0, 1)
