"""From the winning hypothesis to pieces that a robot can reach for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats, Ints
from dcc_perception.networks.part_model import BACKGROUND
from dcc_perception.preprocessing import Sample
from dcc_perception.result import DROPPED

BACKGROUND_THRESHOLD = 0.5
# A piece needs this mean score, and this much score in all, or it is taken for noise.
MIN_SCORE = 0.6
MIN_EVIDENCE = 2.5
# Keeps a part that the network barely considers from winning for want of a rival.
_DOUBT = 0.01
_MAIN_SHARE = 0.2  # a piece this large stays whatever its score: it is no noise
_LINK_SPACINGS = 2.4


@dataclass(frozen=True)
class Pieces:
    of_sample: Ints  # each sample's piece, or DROPPED
    parts: Ints  # each piece's part
    scores: Floats


def split_into_pieces(
    sample: Sample, tree: KDTree, probabilities: Floats, allowed: Sequence[int], whole: Sequence[int]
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
    keys = labels * (len(labels) + 1) + np.where(np.isin(labels, whole), 0, fragments + 1)
    unique, numbers = np.unique(keys[trusted], return_inverse=True)

    of_sample = np.full(len(labels), DROPPED)
    of_sample[trusted] = numbers
    doubtful = on_object & ~trusted
    if doubtful.any():
        of_sample[doubtful] = numbers[KDTree(sample.points[trusted]).query(sample.points[doubtful])[1]]
    scores = np.bincount(numbers, certainty[trusted]) / np.bincount(numbers)
    return Pieces(of_sample, unique // (len(labels) + 1), scores)


def _connected(sample: Sample, tree: KDTree, labels: Ints) -> Ints:
    # A small cloud's samples repeat, so the spacing is measured at the last new one.
    last = len(np.unique(sample.rows)) - 1
    spacing = np.sqrt(np.square(sample.points[: max(last, 1)] - sample.points[last]).sum(axis=1).min())
    spacing = max(spacing, 0.06 * np.sqrt(np.trace(sample.covariance) * 512 / (last + 1)))
    first, second = tree.query_pairs(_LINK_SPACINGS * spacing, output_type="ndarray").T
    same = labels[first] == labels[second]
    links = coo_array((np.ones(same.sum()), (first[same], second[same])), shape=(len(labels),) * 2)
    return np.asarray(connected_components(links, directed=False)[1])


def nearest_samples(offsets: Floats, tree: KDTree) -> Ints:
    return np.asarray(tree.query(offsets)[1])
