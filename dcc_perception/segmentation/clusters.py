"""Parts a cloud into its objects, when nothing is known of the camera or the table."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.points import MIN_POINTS, subsample
from dcc_perception.geometry.voxels import VoxelGrid
from dcc_perception.segmentation.scenes import MAX_RADIUS, radius
from dcc_perception.segmentation.shapes import round_fit, widths

_VOXEL, _SIDE = 0.004, 2**21 - 1  # metres; cells, so that their numbers fit 64 bits
_MIN_LINK = 0.011
# A depth camera leaves a handle, or a mug's far wall, this far from the rest.
_MAX_GAP = 0.06
_FRAGMENT_SHARE = 0.15
_MAX_CLUSTERS = 512
_ROUND = 0.2  # the spread of the distances from a sphere's centre, over their mean
_OUTSIDE = 1.6  # radii
_SAME_CENTRE = 0.8  # radii
_DEEP_WALL = 0.35  # a curved wall's least width, over its sphere's radius
_NECK_GAP, _NECK_REACH, _NECK_WIDTH = 0.015, 0.03, 0.05


def group_rows(ids: Ints) -> dict[int, Ints]:
    """The rows of each id, in ascending order of both."""
    order = np.argsort(ids, kind="stable")
    starts = np.flatnonzero(np.diff(ids[order])) + 1
    return {int(ids[rows[0]]): rows for rows in np.split(order, starts) if len(rows)}


def find_objects(points: Floats) -> list[Ints]:
    """The rows of each object, largest first. A cloud that cannot be in metres is left whole."""
    if len(points) < MIN_POINTS or radius(subsample(points, 1024)) > MAX_RADIUS:
        return []
    rows, voxel_of = _voxelise(points)
    objects = _merge_fragments(points[rows], _connect(points[rows]))
    return [rows for number, rows in group_rows(objects[voxel_of]).items() if number >= 0]


def _voxelise(points: Floats) -> tuple[Ints, Ints]:
    """One row from each occupied voxel, and each point's voxel."""
    middle = np.median(points[::97], axis=0).astype(float)
    keys = VoxelGrid.of([_SIDE] * 3).cells((points - middle).T / _VOXEL + (_SIDE + 1) // 2)
    _, rows, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return rows, inverse


def _connect(points: Floats) -> Ints:
    """Each point's cluster. Sparse clouds link across wider gaps."""
    tree = KDTree(points, balanced_tree=False)
    spacing = np.median(tree.query(subsample(points, 256), k=[2])[0])
    distance, neighbour = tree.query(points, k=16, distance_upper_bound=max(_MIN_LINK, 3 * spacing))
    first, slot = np.nonzero(np.isfinite(distance))
    graph = coo_array((np.ones(len(first)), (first, neighbour[first, slot])), shape=(len(points),) * 2)
    return connected_components(graph, directed=False)[1]


def _merge_fragments(points: Floats, clusters: Ints) -> Ints:
    """Each point's object, numbered from the largest; -1 for specks that belong to none."""
    bodies: list[KDTree] = []
    objects = np.full(len(points), -1)
    for rows in sorted(group_rows(clusters).values(), key=len, reverse=True)[:_MAX_CLUSTERS]:
        part = points[rows]
        low, high = part.min(axis=0) - _MAX_GAP, part.max(axis=0) + _MAX_GAP
        gaps = sorted(
            (body.query(subsample(part, 200), distance_upper_bound=_MAX_GAP)[0].min(), number)
            for number, body in enumerate(bodies)
            if (body.mins < high).all() and (body.maxes > low).all()
        )
        near = (number for gap, number in gaps if gap < _MAX_GAP)
        host = next((number for number in near if _belongs(part, bodies[number])), -1)
        if host < 0 and len(part) >= MIN_POINTS:
            host = len(bodies)
            bodies.append(KDTree(part))
        elif host >= 0 and len(part) > _FRAGMENT_SHARE * bodies[host].n:
            bodies[host] = KDTree(np.concatenate([bodies[host].data, part]))
        objects[rows] = host
    return objects


def _belongs(part: Floats, tree: KDTree) -> bool:
    body = tree.data
    small = len(part) < _FRAGMENT_SHARE * len(body)
    return bool(
        small or _nested(part, body) or _walls_of_one_vessel(part, body) or _broken_at_a_neck(part, tree)
    )


def _nested(part: Floats, body: Floats) -> bool:
    """Close to the body's middle, and not on the outside of its curve."""
    middle = part.mean(axis=0)
    centre, distances = round_fit(body)
    outside = np.linalg.norm(middle - centre) > _OUTSIDE * distances.mean()
    return bool(np.linalg.norm(middle - body.mean(axis=0)) < widths(body)[1] and not outside)


def _walls_of_one_vessel(part: Floats, body: Floats) -> bool:
    """A bowl's near rim hides its floor, and leaves two walls that curve round one centre."""
    if len(part) < MIN_POINTS:
        return False
    centre, distances = round_fit(np.concatenate([part, body]))
    size = distances.mean()
    if distances.std() > _ROUND * size or widths(body)[0] < _DEEP_WALL * size:
        return False
    return all(
        widths(wall)[2] > size and np.linalg.norm(round_fit(wall)[0] - centre) < _SAME_CENTRE * size
        for wall in (part, body)
    )


def _broken_at_a_neck(part: Floats, tree: KDTree) -> bool:
    """A tool's shiny shaft drops out for a centimetre, between its handle and its head."""
    gaps, nearest = tree.query(part, distance_upper_bound=_NECK_GAP)
    if len(part) < MIN_POINTS or not np.isfinite(gaps.min()):
        return False
    both = np.concatenate([part, tree.data])
    middle = (part[gaps.argmin()] + tree.data[nearest[gaps.argmin()]]) / 2
    neck = both[np.linalg.norm(both - middle, axis=1) < _NECK_REACH]
    return bool(widths(neck)[1] < _NECK_WIDTH and widths(both)[2] > 2.5 * widths(both)[1])
