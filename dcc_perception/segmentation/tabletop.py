"""Finds the objects that rest on a table or a floor, in one depth camera frame."""

from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.preprocessing import MIN_POINTS, lengths, valid_rows
from dcc_perception.segmentation.clusters import (
    FRAGMENT_SHARE,
    connect,
    group_rows,
    merge_fragments,
    voxelise,
)
from dcc_perception.segmentation.instances import MAX_OBJECTS

MAX_RANGE = 2.5
PLANE_THICKNESS = 0.008
MAX_HEIGHT = 0.6
MAX_WIDTH = 0.8
_RESTING = 0.015
_RIM = 0.01
_ANGULAR_VOXEL, _ANGULAR_LINK = 0.0035, 0.009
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
    planes = _largest_planes(near)
    candidates = [_objects_on(near, plane, planes) for plane in planes]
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


def _plane_frame(plane: Floats) -> tuple[Floats, Floats]:
    """The plane's centre, and its axes as columns: longest first, and the last towards the camera."""
    origin = plane.mean(axis=0)
    axes = np.linalg.eigh(np.cov(plane.T))[1][:, ::-1]
    return origin, axes * (1, 1, -np.sign(axes[:, 2] @ origin) or 1)


def _objects_on(points: Floats, plane: Floats, others: list[Floats]) -> list[Ints]:
    origin, axes = _plane_frame(plane)
    local, surface = (points - origin) @ axes, (plane - origin) @ axes
    clearance = max(PLANE_THICKNESS, 2.5 * float(surface[:, 2].std()))
    rows = np.flatnonzero((local[:, 2] > clearance) & (local[:, 2] < MAX_HEIGHT + 0.05))
    for wall in others:
        centre, sides = _plane_frame(wall)
        low, high = np.percentile((wall - centre) @ sides[:, 0], (10, 90))
        if high - low > MAX_WIDTH and abs(sides[:, 2] @ axes[:, 2]) < 0.5:
            rows = rows[np.abs((points[rows] - centre) @ sides[:, 2]) > 3 * PLANE_THICKNESS]
    # Whatever else the plane happens to cut through is not the table.
    patches = connect(surface, min_link=0.05)
    try:
        edges = ConvexHull(surface[patches == np.bincount(patches).argmax(), :2]).equations
    except QhullError:
        return []
    if len(rows) < _MIN_OBJECT_POINTS:
        return []

    # In these coordinates a depth camera's spacing and noise are about the same at every range.
    ranges = lengths(points[rows])[:, None]
    angular = points[rows] / ranges * (1 + 0.7 * np.log(ranges).clip(min=-1.2))
    cells, cell_of = voxelise(angular, _ANGULAR_VOXEL)
    near = local[rows[cells]]
    objects = merge_fragments(near, connect(angular[cells], _ANGULAR_LINK), _is_fragment)
    found: list[Ints] = []
    for number, own in group_rows(objects[cell_of]).items():
        shape = local[rows[own]]
        outside = (shape[:: 1 + len(own) // 200, :2] @ edges[:, :2].T + edges[:, 2]).max(axis=1)
        fits = _MIN_HEIGHT < shape[:, 2].max() < MAX_HEIGHT and np.ptp(shape[:, :2], axis=0).max() < MAX_WIDTH
        if number >= 0 and fits and len(own) >= _MIN_OBJECT_POINTS and outside.min() < _OVERHANG:
            found.append(rows[own])
    return found


def _is_fragment(part: Floats, body: Floats) -> bool:
    """A speck, a small piece in mid-air such as a handle, or the other half of an open vessel."""
    small = len(part) < 2 * FRAGMENT_SHARE * len(body) and part[:, 2].min() > _RESTING
    return len(part) < MIN_POINTS or small or _share_a_rim(part, body)


def _share_a_rim(part: Floats, body: Floats) -> bool:
    tops = [np.percentile(own[:, 2], 97) for own in (part, body)]
    if abs(tops[0] - tops[1]) > 2 * _RIM:
        return False
    rims = [own[own[:, 2] > top - _RIM, :2] for own, top in zip((part, body), tops, strict=True)]
    rim = np.concatenate(rims)
    centre = np.linalg.lstsq(np.c_[2 * rim, np.ones(len(rim))], np.square(rim).sum(axis=1), rcond=None)[0][:2]
    radii = lengths(rim - centre)
    facing = (rims[0].mean(axis=0) - centre) @ (rims[1].mean(axis=0) - centre) < 0
    return bool(facing and radii.std() < 0.14 * radii.mean())
