"""From the winning hypothesis to pieces that a robot can reach for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats, Ints
from dcc_perception.model.networks.part_model import BACKGROUND
from dcc_perception.recognition.preprocessing.sampling import Sample
from dcc_perception.recognition.result import DROPPED

BACKGROUND_THRESHOLD = 0.5
# A piece needs this mean score, and this much score in all, or it is taken for noise.
MIN_SCORE = 0.55
MIN_EVIDENCE = 3.0
# Mask bleed passes for a small piece most easily, so one under this share must be surer.
_SPECK_SHARE, _SPECK_SCORE = 0.05, 0.8
# Keeps a part that the network barely considers from winning for want of a rival.
_DOUBT = 0.001
_MAIN_SHARE = 0.2  # a piece this large stays whatever its score: it is no noise
_LINK_SPACINGS = 2.4
_CELL_SPACINGS = 1.8
_MAX_CELLS = 100  # a side
_NEIGHBOURS = np.indices((3, 3, 3)).reshape(3, -1).T - 1


@dataclass(frozen=True)
class Pieces:
    of_sample: Ints  # each sample's piece, or DROPPED
    parts: Ints  # each piece's part
    scores: Floats
    spacing: float


def split_into_pieces(
    sample: Sample,
    tree: KDTree,
    probabilities: Floats,
    allowed: Sequence[int],
    whole: list[int],
    *,
    scanned: bool = True,
) -> Pieces:
    """Labels the samples with the `allowed` parts, and groups them into connected pieces.

    A part in `whole` is known to be one piece, though the scan may show it in fragments.
    Only what was `scanned` has background: a CAD shape has no mask to bleed.
    """
    own = probabilities[:, allowed]
    labels = np.asarray(allowed)[own.argmax(axis=1)]
    certainty = own.max(axis=1) / (own.sum(axis=1) + _DOUBT)
    on_object = probabilities[:, BACKGROUND] < BACKGROUND_THRESHOLD
    if not scanned or on_object.mean() < 0.25:
        on_object[:] = True
    labels[~on_object] = BACKGROUND

    fragments = _connected(tree, labels, _LINK_SPACINGS * sample.spacing)
    evidence, sizes = (np.bincount(fragments, weights)[fragments] for weights in (certainty, on_object))
    likely = evidence >= MIN_SCORE * sizes
    sure = (sizes >= _SPECK_SHARE * on_object.sum()) | (evidence >= _SPECK_SCORE * sizes)
    main = sizes >= min(_MAIN_SHARE * on_object.sum(), sizes.max())
    trusted = (likely & sure & (evidence >= MIN_EVIDENCE)) | main
    is_whole, is_found = np.zeros((2, probabilities.shape[1]), bool)
    is_whole[whole], is_found[labels[trusted]] = True, True
    # A thin handle breaks into specks, which count once the rest of it is found.
    trusted = (trusted | (likely & (is_whole & is_found)[labels])) & on_object
    keys = labels * (len(labels) + 1) + np.where(is_whole[labels], 0, fragments + 1)
    unique, numbers = np.unique(keys[trusted], return_inverse=True)

    of_sample = np.full(len(labels), DROPPED)
    of_sample[trusted] = numbers
    doubtful = on_object & ~trusted
    if doubtful.any():
        of_sample[doubtful] = numbers[KDTree(sample.points[trusted]).query(sample.points[doubtful])[1]]
    scores = np.bincount(numbers, certainty[trusted]) / np.bincount(numbers)
    return Pieces(of_sample, unique // (len(labels) + 1), scores, sample.spacing)


def _connected(tree: KDTree, labels: Ints, link: float) -> Ints:
    """Each sample's fragment, named by its first member. scipy's graph set-up alone takes longer."""
    first, second = tree.query_pairs(link, output_type="ndarray").T
    same = labels[first] == labels[second]
    first = first[same]
    second = second[same]
    roots = np.arange(len(labels))
    while len(first):
        roots[np.maximum(first, second)] = np.minimum(first, second)
        while ((higher := roots[roots]) != roots).any():
            roots = higher
        first, second = roots[first], roots[second]
        apart = first != second
        first, second = first[apart], second[apart]
    return roots


def piece_of_points(columns: Floats, tree: KDTree, pieces: Pieces) -> Ints:
    """Each point of `columns`, `[3, N]`, takes its nearest sample's piece. A stray is dropped.

    A coarse grid settles the points whose nearby samples all agree, so few need a search.
    """
    cell = max(_CELL_SPACINGS * pieces.spacing, float((tree.maxes - tree.mins).max()) / _MAX_CELLS)
    # Two cells of margin: the outer one holds every point that lies beyond.
    low = tree.mins[:, None] - 2.5 * cell
    last = ((tree.maxes[:, None] - low) / cell).astype(int) + 2
    x, y, z = (last[:, 0] + 1).tolist()

    def cells_of(points: Floats) -> Ints:
        steps = np.minimum(np.maximum((points - low) * (1 / cell), 0), last).astype(np.int32)
        return (steps[0] * y + steps[1]) * z + steps[2]

    order = np.argsort(pieces.of_sample)
    around = (cells_of(tree.data.T)[order, None] + _NEIGHBOURS @ (y * z, z, 1)).ravel()
    labels = np.repeat(pieces.of_sample[order], len(_NEIGHBOURS)).astype(np.int16)
    highest, lowest = np.full((2, x * y * z), DROPPED, np.int16)
    # Where a cell is written several times, the last write stays.
    highest[around], lowest[around[::-1].copy()] = labels, labels[::-1].copy()

    cells = cells_of(columns)
    piece_of = highest[cells]
    disputed = np.flatnonzero(piece_of != lowest[cells])
    if len(disputed):
        piece_of[disputed] = pieces.of_sample[tree.query(columns.take(disputed, axis=1).T)[1]]
    return piece_of
