"""From the winning hypothesis to pieces that a robot can reach for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats, Ints
from dcc_perception.networks.part_model import BACKGROUND
from dcc_perception.preprocessing import Sample, lengths
from dcc_perception.result import DROPPED

BACKGROUND_THRESHOLD = 0.5
# A piece needs this mean score, and this much score in all, or it is taken for noise.
MIN_SCORE = 0.6
MIN_EVIDENCE = 2.5
# Keeps a part that the network barely considers from winning for want of a rival.
_DOUBT = 0.01
_MAIN_SHARE = 0.2  # a piece this large stays whatever its score: it is no noise
_LINK_SPACINGS = 2.4
_STRAY_SPACINGS = 5
_EXACT_POINTS = 10_000
_MAX_CELLS = 2_000_000


@dataclass(frozen=True)
class Pieces:
    of_sample: Ints  # each sample's piece, or DROPPED
    parts: Ints  # each piece's part
    scores: Floats


def split_into_pieces(
    sample: Sample, tree: KDTree, probabilities: Floats, allowed: Sequence[int], whole: list[int]
) -> Pieces:
    """Labels the samples with the `allowed` parts, and groups them into connected pieces.

    A part in `whole` is known to be one piece, though the scan may show it in fragments.
    """
    own = probabilities[:, allowed]
    labels = np.asarray(allowed)[own.argmax(axis=1)]
    certainty = own.max(axis=1) / (own.sum(axis=1) + _DOUBT)
    on_object = probabilities[:, BACKGROUND] < BACKGROUND_THRESHOLD
    if on_object.mean() < 0.25:
        on_object[:] = True
    labels[~on_object] = BACKGROUND

    fragments = _connected(sample, tree, labels)
    evidence = np.bincount(fragments, certainty)
    sound = (evidence >= MIN_EVIDENCE) & (evidence >= MIN_SCORE * np.bincount(fragments))
    sizes = np.bincount(fragments, on_object)
    trusted = (sound | (sizes >= min(_MAIN_SHARE * on_object.sum(), sizes.max())))[fragments] & on_object
    is_whole = np.zeros(probabilities.shape[1], bool)
    is_whole[whole] = True
    keys = labels * (len(labels) + 1) + np.where(is_whole[labels], 0, fragments + 1)
    unique, numbers = np.unique(keys[trusted], return_inverse=True)

    of_sample = np.full(len(labels), DROPPED)
    of_sample[trusted] = numbers
    doubtful = on_object & ~trusted
    if doubtful.any():
        of_sample[doubtful] = numbers[KDTree(sample.points[trusted]).query(sample.points[doubtful])[1]]
    scores = np.bincount(numbers, certainty[trusted]) / np.bincount(numbers)
    return Pieces(of_sample, unique // (len(labels) + 1), scores)


def _connected(sample: Sample, tree: KDTree, labels: Ints) -> Ints:
    """Each sample's fragment, named by its first member. scipy's graph set-up alone takes longer."""
    first, second = tree.query_pairs(_LINK_SPACINGS * sample_spacing(sample), output_type="ndarray").T
    same = labels[first] == labels[second]
    first, second, roots = first[same], second[same], np.arange(len(labels))
    while len(first):
        roots[np.maximum(first, second)] = np.minimum(first, second)
        while ((higher := roots[roots]) != roots).any():
            roots = higher
        first, second = roots[first], roots[second]
        apart = first != second
        first, second = first[apart], second[apart]
    return roots


def sample_spacing(sample: Sample) -> float:
    """No point of the object is much farther than this from a sample."""
    # A small cloud's samples repeat, so the spacing is measured at the last new one.
    repeats = np.flatnonzero(sample.rows[1:] == sample.rows[0])
    last = int(repeats[0]) if len(repeats) else len(sample.rows) - 1
    gap = lengths(sample.points[: max(last, 1)] - sample.points[last]).min()
    return max(float(gap), 0.06 * float(np.sqrt(np.trace(sample.covariance) * 512 / (last + 1))))


def piece_of_points(offsets: Floats, sample: Sample, tree: KDTree, pieces: Pieces) -> Ints:
    """Each point takes its nearest sample's piece. One far from every sample is dropped."""
    spacing, table = sample_spacing(sample), np.append(pieces.of_sample, DROPPED)
    limit = _STRAY_SPACINGS * spacing
    if len(offsets) <= _EXACT_POINTS:
        return table[tree.query(offsets, eps=0.3, distance_upper_bound=limit)[1]]
    # Many points share a small cell, so one search serves them all. The outer cells hold strays.
    low, high = tree.mins - 2 * limit, tree.maxes + 2 * limit
    cell = max(spacing / 2, float(np.prod(high - low) / _MAX_CELLS) ** (1 / 3))
    shape = ((high - low) / cell).astype(int) + 1
    keys = np.zeros(len(offsets), np.int32)
    for axis in range(3):
        steps = ((offsets[:, axis] - low[axis]) / cell).clip(0, shape[axis] - 1)
        keys = keys * np.int32(shape[axis]) + steps.astype(np.int32)
    grid = np.zeros(shape.prod(), np.int16)
    grid[keys] = 1
    cells = np.flatnonzero(grid)
    centres = (np.stack(np.unravel_index(cells, shape), axis=1) + 0.5) * cell + low
    grid[cells] = table[tree.query(centres, distance_upper_bound=limit)[1]]
    return grid[keys]
