"""Groups points into connected clusters, and clusters into objects."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats, Ints
from dcc_perception.recognition.preprocessing.points import MIN_POINTS

VOXEL = 0.004
MIN_LINK = 0.011
# A depth camera leaves a handle, or a mug's far wall, this far from the rest.
MAX_FRAGMENT_GAP = 0.06
_FRAGMENT_SHARE = 0.15
_MAX_CLUSTERS = 512

IsFragment = Callable[[Floats, Floats], bool]  # of the second, larger cluster


def voxelise(points: Floats, size: float) -> tuple[Ints, Ints]:
    """One row from each occupied voxel, and each point's voxel."""
    middle = np.median(points[::97], axis=0).astype(float)
    # Three numbers of 21 bits make one key.
    cells = np.floor((points - middle) / size).clip(-(2**20), 2**20 - 1).astype(np.int64) + 2**20
    keys = cells[:, 0] << 42 | cells[:, 1] << 21 | cells[:, 2]
    _, rows, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return rows, inverse


def group_rows(ids: Ints) -> dict[int, Ints]:
    """The rows of each id, in ascending order of both."""
    order = np.argsort(ids, kind="stable")
    starts = np.flatnonzero(np.diff(ids[order])) + 1
    return {int(ids[rows[0]]): rows for rows in np.split(order, starts) if len(rows)}


def connect(points: Floats, min_link: float = MIN_LINK) -> Ints:
    """Each point's cluster. Sparse clouds link across wider gaps."""
    tree = KDTree(points, balanced_tree=False)
    spacing = np.median(tree.query(points[:: 1 + len(points) // 256], k=[2])[0])
    distance, neighbour = tree.query(points, k=16, distance_upper_bound=max(min_link, 3 * spacing))
    first, slot = np.nonzero(np.isfinite(distance))
    graph = coo_array((np.ones(len(first)), (first, neighbour[first, slot])), shape=(len(points),) * 2)
    return connected_components(graph, directed=False)[1]


def merge_fragments(points: Floats, clusters: Ints, *rules: IsFragment) -> Ints:
    """Each point's object, numbered from the largest; -1 for specks that belong to none.

    The first rule that holds for a nearby object joins a cluster to it.
    """
    trees: list[KDTree] = []
    objects = np.full(len(points), -1)
    for rows in sorted(group_rows(clusters).values(), key=len, reverse=True)[:_MAX_CLUSTERS]:
        own = points[rows]
        low = own.min(axis=0) - MAX_FRAGMENT_GAP
        high = own.max(axis=0) + MAX_FRAGMENT_GAP
        gaps = sorted(
            (tree.query(own[:: 1 + len(own) // 200], distance_upper_bound=MAX_FRAGMENT_GAP)[0].min(), number)
            for number, tree in enumerate(trees)
            if (tree.mins < high).all() and (tree.maxes > low).all()
        )
        near = [number for gap, number in gaps if gap < MAX_FRAGMENT_GAP]
        host = next((number for rule in rules for number in near if rule(own, trees[number].data)), -1)
        if host < 0 and len(own) >= MIN_POINTS:
            host = len(trees)
            trees.append(KDTree(own))
        objects[rows] = host
    return objects


def find_objects(points: Floats) -> list[Ints]:
    """The rows of each object, largest first, when nothing is known of the camera or the table."""
    if len(points) < MIN_POINTS:
        return []
    rows, voxel_of = voxelise(points, VOXEL)
    objects = merge_fragments(points[rows], connect(points[rows]), _small_or_nested)
    return [rows for number, rows in group_rows(objects[voxel_of]).items() if number >= 0]


def _small_or_nested(part: Floats, body: Floats) -> bool:
    width = np.sqrt(12 * np.linalg.eigvalsh(np.cov(body.T))[1].clip(min=0))
    nested = np.linalg.norm(part.mean(axis=0) - body.mean(axis=0)) < width
    return bool(nested or len(part) < _FRAGMENT_SHARE * len(body))
