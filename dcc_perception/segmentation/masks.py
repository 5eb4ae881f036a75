"""Parts an id that covers several objects, as a segmenter of classes gives it."""

from itertools import combinations

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.points import MIN_POINTS, subsample
from dcc_perception.segmentation.clusters import group_rows

_SUBSAMPLE, _MOST_PATCHES = 200, 40
_LARGE = 0.15  # of the largest patch; a smaller one is a handle or a speck
_APART, _NOISE = 0.015, 0.005  # metres
_OPEN = 0.5  # of a gap


def objects_under(rows: Ints, points: Floats, mask: Ints, depth: Floats | Ints, scale: float) -> list[Ints]:
    """Each object's share of one id's pixels, largest first, as indices into `rows` and `points`."""
    down, across = np.divmod(rows, mask.shape[1])
    top, left = down[0], across.min()
    window = mask[top : down[-1] + 1, left : across.max() + 1] == mask.flat[rows[0]]
    patches, count = ndimage.label(window, np.ones((3, 3), bool))
    pieces = list(group_rows(patches[down - top, across - left]).values()) if count > 1 else []
    pieces.sort(key=len, reverse=True)
    large = [own for own in pieces[:_MOST_PATCHES] if len(own) >= max(_LARGE * len(pieces[0]), MIN_POINTS)]
    samples = [subsample(own, _SUBSAMPLE) for own in large]

    def are_apart(one: Ints, other: Ints) -> bool:
        """Whether the camera sees between them, which it does not where a middle is hidden or lost."""
        gaps = cdist(points[one], points[other])
        first, second = np.unravel_index(gaps.argmin(), gaps.shape)
        start, end = (np.r_[down[row], across[row], points[row, 2]] for row in (one[first], other[second]))
        y, x, bridge = np.linspace(start, end, 21)[2:-2].T
        line = y.round().astype(int), x.round().astype(int)
        # Another object in the gap must lie clearly behind it. The table may be level with it.
        is_open = depth[line] * scale > bridge + np.where(mask[line] == 0, -_NOISE, _NOISE)
        return bool(gaps.min() > _APART and is_open.mean() > _OPEN)

    owners = np.arange(len(large))
    for first, second in combinations(range(len(large)), 2):
        if owners[first] != owners[second] and not are_apart(samples[first], samples[second]):
            owners[owners == owners[second]] = owners[first]
    if len(set(owners)) < 2:
        return [np.arange(len(rows))]
    # Every other pixel goes with the nearest large patch.
    seeds = np.zeros(window.shape, np.int32)
    for owner, own in zip(owners, large, strict=True):
        seeds[down[own] - top, across[own] - left] = owner + 1
    nearest = ndimage.distance_transform_edt(seeds == 0, return_distances=False, return_indices=True)
    objects = seeds[tuple(nearest[:, down - top, across - left])]
    return sorted(group_rows(objects).values(), key=len, reverse=True)
