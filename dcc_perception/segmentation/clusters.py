"""Groups points into objects, keeping the fragments of one object together."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats, Ints
from dcc_perception.preprocessing import MIN_POINTS

VOXEL = 0.004
MIN_LINK = 0.011
# A depth camera leaves a handle, or a mug's far wall, this far from the rest.
MAX_FRAGMENT_GAP = 0.05
_FRAGMENT_SHARE = 0.15
_MAX_CLUSTERS = 1024


@dataclass
class _Body:
    rows: Ints
    tree: KDTree
    centre: Floats
    width: float


def voxelise(points: Floats, size: float) -> tuple[Ints, Ints]:
    """One row from each occupied voxel, and each point's voxel."""
    cells = np.floor((points - points[0]) / size).clip(-(2**20), 2**20 - 1).astype(np.int64) + 2**20
    keys = cells[:, 0] << 42 | cells[:, 1] << 21 | cells[:, 2]
    _, rows, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return rows, inverse


def find_objects(points: Floats, is_whole: Callable[[Floats], bool] | None = None) -> list[Ints]:
    """The rows of each object, largest first.

    `is_whole` tells a separate object from a fragment, for callers that know what objects rest on.
    """
    if len(points) < MIN_POINTS:
        return []
    rows, voxel_of = voxelise(points, VOXEL)
    cells = points[rows]
    tree = KDTree(cells)
    spacing = float(np.median(tree.query(cells[:: 1 + len(cells) // 256], k=[2])[0])) if len(cells) > 1 else 0
    link = max(MIN_LINK, 3.5 * spacing)
    distance, neighbour = tree.query(cells, k=16, distance_upper_bound=link)
    first, slot = np.nonzero(np.isfinite(distance))
    graph = coo_array((np.ones(len(first)), (first, neighbour[first, slot])), shape=(len(cells),) * 2)
    clusters = sorted(
        group_rows(connected_components(graph, directed=False)[1]).values(), key=len, reverse=True
    )

    bodies: list[_Body] = []
    body_of = np.full(len(cells), -1)
    for cluster in clusters[:_MAX_CLUSTERS]:
        own = cells[cluster]
        host = _host(own, bodies, max(MAX_FRAGMENT_GAP, 2 * link), is_whole)
        if host is None and len(own) >= MIN_POINTS and (is_whole is None or is_whole(own)):
            host = len(bodies)
            width = np.sqrt(12 * np.linalg.eigvalsh(np.cov(own.T))[1].clip(min=0))
            bodies.append(_Body(cluster, KDTree(own), own.mean(axis=0), float(width)))
        body_of[cluster] = -1 if host is None else host
    return [rows for body, rows in group_rows(body_of[voxel_of]).items() if body >= 0]


def _host(
    points: Floats, bodies: list[_Body], gap: float, is_whole: Callable[[Floats], bool] | None
) -> int | None:
    """The nearest body that these points are a fragment of."""
    centre, probes = points.mean(axis=0), points[:: 1 + len(points) // 200]
    low, high = points.min(axis=0) - gap, points.max(axis=0) + gap
    gaps = {
        index: body.tree.query(probes, distance_upper_bound=gap)[0].min()
        for index, body in enumerate(bodies)
        if (body.tree.mins < high).all() and (body.tree.maxes > low).all()
    }
    for index in sorted(gaps, key=gaps.__getitem__):
        body = bodies[index]
        small = len(points) < _FRAGMENT_SHARE * len(body.rows)
        nested = np.linalg.norm(centre - body.centre) < body.width
        fragment = small or nested if is_whole is None else len(points) < MIN_POINTS or not is_whole(points)
        if gaps[index] < gap and fragment:
            return index
    return None


def group_rows(ids: Ints) -> dict[int, Ints]:
    """The rows of each id, in ascending order of both."""
    order = np.argsort(ids, kind="stable")
    starts = np.flatnonzero(np.diff(ids[order])) + 1
    return {int(ids[rows[0]]): rows for rows in np.split(order, starts) if len(rows)}
