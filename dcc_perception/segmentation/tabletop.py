"""Finds the objects that rest on a table or a floor, in one depth camera frame."""

from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.preprocessing import lengths, valid_rows
from dcc_perception.segmentation.clusters import find_objects, voxelise
from dcc_perception.segmentation.instances import MAX_OBJECTS

MAX_RANGE = 2.5
PLANE_THICKNESS = 0.008
MAX_HEIGHT = 0.6
MAX_WIDTH = 0.8
_RESTING = 0.022
_MIN_HEIGHT = 0.018
_MIN_OBJECT_POINTS = 100
_PLANES = 3
_PLANE_POINTS = 6000
_OVERHANG = 0.04


def segment_tabletop(points: Floats) -> Ints:
    """An instance id for every point, from 1; 0 is the table and everything else.

    The camera must be at the origin. Of the largest planes, the one that carries most objects wins.
    """
    ids = np.zeros(len(points), np.uint32)
    rows = np.flatnonzero(valid_rows(points))
    rows = rows[lengths(points[rows]) < MAX_RANGE]
    if len(rows) < _MIN_OBJECT_POINTS:
        return ids
    near = points[rows]
    candidates = [_objects_on(near, plane) for plane in _largest_planes(near)]
    for number, found in enumerate(max(candidates, key=len, default=[])[:MAX_OBJECTS], 1):
        ids[rows[found]] = number
    return ids


def load_open3d() -> Any:
    """Open3D takes 500 MB, so only a process that segments imports it."""
    try:
        import open3d
    except ImportError as error:
        raise DccError(f"segmenting needs Open3D ({error}); see docs/install.md") from error
    return open3d


def _largest_planes(points: Floats) -> list[Floats]:
    """The points of each plane, from a subsample."""
    o3d = load_open3d()
    rest = points[np.random.default_rng(0).integers(len(points), size=_PLANE_POINTS)].astype(float)
    planes: list[Floats] = []
    while len(planes) < _PLANES and len(rest) > _PLANE_POINTS // 10:
        o3d.utility.random.seed(0)
        cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(rest))
        # No early stop: it would make the answer depend on how threads are scheduled.
        model, inliers = cloud.segment_plane(PLANE_THICKNESS, 3, 200, probability=1.0)
        if len(inliers) < _PLANE_POINTS // 15:
            break
        planes.append(rest[inliers])
        rest = rest[np.abs(rest @ model[:3] + model[3]) > 2 * PLANE_THICKNESS]
    return planes


def _objects_on(points: Floats, plane: Floats) -> list[Ints]:
    origin = plane.mean(axis=0)
    axes = np.linalg.eigh(np.cov(plane.T))[1][:, ::-1]
    axes[:, 2] *= -np.sign(axes[:, 2] @ origin)
    local = (points - origin.astype(points.dtype)) @ axes.astype(points.dtype)
    try:
        edges = ConvexHull(((plane - origin) @ axes)[:, :2]).equations
    except QhullError:
        return []
    clearance = max(PLANE_THICKNESS, 3 * float(np.std((plane - origin) @ axes[:, 2])))
    rows = np.flatnonzero((local[:, 2] > clearance) & (local[:, 2] < MAX_HEIGHT + 0.05))
    if not len(rows):
        return []
    cells, cell_of = voxelise(local[rows] * (1, 1, 0), 0.01)
    outside = (local[rows[cells], :2] @ edges[:, :2].T + edges[:, 2]).max(axis=1)[cell_of]
    # An object at the far edge hides the table behind it, so it may stand outside the outline.
    rows, outside = rows[outside < 0.3], outside[outside < 0.3]
    objects = []
    for found in find_objects(local[rows], lambda own: own[:, 2].min() < clearance + _RESTING):
        own = local[rows[found]]
        fits = _MIN_HEIGHT < own[:, 2].max() < MAX_HEIGHT and np.ptp(own[:, :2], axis=0).max() < MAX_WIDTH
        if fits and len(found) >= _MIN_OBJECT_POINTS and outside[found].min() < _OVERHANG:
            objects.append(rows[found])
    return objects
