"""Finds the objects that rest on a table or a floor, in one depth camera frame."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull, KDTree, QhullError

from dcc_perception.arrays import Floats, Ints
from dcc_perception.recognition.preprocessing.points import valid_rows
from dcc_perception.segmentation.clusters import connect, group_rows, merge_fragments
from dcc_perception.segmentation.fragments import RULES
from dcc_perception.segmentation.instances import MAX_OBJECTS
from dcc_perception.segmentation.planes import PLANE_THICKNESS, Plane, largest_planes
from dcc_perception.segmentation.segments import Segmentation, Table, Workspace
from dcc_perception.segmentation.surfaces import find_surfaces
from dcc_perception.vectors import lengths

_MIN_RANGE, MAX_RANGE = 0.02, 2.5
MAX_HEIGHT = 0.6
MAX_WIDTH = 0.8
_RESTING = 0.025
_BORDER_REACH = 0.02
_MIN_HEIGHT = 0.018
_MIN_OBJECT_POINTS = 100
_OVERHANG = 0.04


def segment_depth(
    depth: Floats | Ints,
    intrinsics: Floats,
    scale: float = 1.0,
    *,
    colour: Ints | None = None,
    up: Floats | None = None,
    previous: Table | None = None,
    workspace: Workspace | None = None,
) -> Segmentation:
    """`depth` is `[height, width]`, and metres once multiplied by `scale`; `intrinsics` is `[3, 3]`."""
    rows, columns = np.indices(depth.shape)
    rays = np.stack([columns, rows, np.ones_like(rows)], axis=-1) @ np.linalg.inv(intrinsics).T
    points = (rays * (depth * scale)[..., None]).astype(np.float32)
    return segment_cloud(points, colour=colour, up=up, previous=previous, workspace=workspace)


def segment_cloud(
    points: Floats,
    camera: ArrayLike = (0, 0, 0),
    *,
    colour: Ints | None = None,
    up: Floats | None = None,
    previous: Table | None = None,
    workspace: Workspace | None = None,
) -> Segmentation:
    """`points` is `[height, width, 3]` or `[points, 3]`, and `camera` is the camera's position."""
    shape, points = points.shape[:-1], points.reshape(-1, 3)
    rows = np.flatnonzero(valid_rows(points))
    seen = np.subtract(points, camera, dtype=points.dtype)
    rows = rows[lengths(seen[rows]) < MAX_RANGE]
    if len(rows) < _MIN_OBJECT_POINTS:
        return Segmentation([], None, shape)
    near = seen[rows]
    planes = largest_planes(near)
    candidates = [(_objects_on(near, plane, planes), plane) for plane in planes]
    support = [
        sum(plane.local(near[own])[:, 2].min() < _RESTING for own in found) * len(plane.points) ** 0.5
        for found, plane in candidates
    ]
    if not any(support):
        return Segmentation([], None, shape)
    best, plane = candidates[int(np.argmax(support))]
    objects = [rows[own] for own in best[:MAX_OBJECTS]]
    if workspace:
        objects = [own for own in objects if workspace.holds(points[own].mean(axis=0))]
    normal = plane.axes[:, 2]
    return Segmentation(objects, Table(normal, -float(normal @ (plane.origin + camera))), shape)


def segment_tabletop(points: Floats, camera: ArrayLike = (0, 0, 0)) -> Ints:
    return segment_cloud(points, camera).ids


def _objects_on(points: Floats, plane: Plane, others: list[Plane]) -> list[Ints]:
    local = plane.local(points)
    surface = plane.local(plane.points)
    normal = plane.axes[:, 2]
    clearance = max(PLANE_THICKNESS, 2.5 * float(surface[:, 2].std()))
    rows = np.flatnonzero((local[:, 2] > clearance) & (local[:, 2] < MAX_HEIGHT + 0.05))
    for wall in others:
        low, high = np.percentile(wall.local(wall.points)[:, 0], (10, 90))
        if high - low > MAX_WIDTH and abs(wall.axes[:, 2] @ normal) < 0.5:
            rows = rows[np.abs(wall.local(points[rows])[:, 2]) > 3 * PLANE_THICKNESS]
    # Whatever else the plane happens to cut through is not the table.
    patches = connect(surface, min_link=0.05)
    try:
        edges = ConvexHull(surface[patches == np.bincount(patches).argmax(), :2]).equations
    except QhullError:
        return []
    # Points all round the camera are no picture that it took.
    if len(rows) < _MIN_OBJECT_POINTS or np.linalg.norm(points[rows].mean(axis=0)) < _MIN_RANGE:
        return []

    pixels, surfaces, cell_of = find_surfaces(points[rows], normal)
    near, inner = plane.local(pixels), surfaces > 0
    objects = np.full(len(near), -1)
    objects[inner] = merge_fragments(near[inner], surfaces[inner], *RULES)
    placed = objects >= 0
    if not placed.any():
        return []
    nearest = KDTree(near[placed]).query(near[~placed], distance_upper_bound=_BORDER_REACH)[1]
    objects[~placed] = np.append(objects[placed], -1)[nearest]
    found: list[Ints] = []
    for number, own in group_rows(objects[cell_of]).items():
        shape = local[rows[own]]
        outside = (shape[:: 1 + len(own) // 200, :2] @ edges[:, :2].T + edges[:, 2]).max(axis=1)
        fits = _MIN_HEIGHT < shape[:, 2].max() < MAX_HEIGHT and np.ptp(shape[:, :2], axis=0).max() < MAX_WIDTH
        if number >= 0 and fits and len(own) >= _MIN_OBJECT_POINTS and outside.min() < _OVERHANG:
            found.append(rows[own])
    return found
