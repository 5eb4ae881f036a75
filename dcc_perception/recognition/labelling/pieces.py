"""From the winning hypothesis to pieces that a robot can reach for."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.geometry.points import squared_distances
from dcc_perception.geometry.voxels import VoxelGrid
from dcc_perception.model.output import BACKGROUND
from dcc_perception.recognition.preprocessing.sampling import Sample
from dcc_perception.results import DROPPED

# A thin handle melts into the table, so its rim may well be either. Such points stay with the object.
BACKGROUND_THRESHOLD = 0.97
_MIN_OBJECT_SHARE = 0.25  # with less, the network has taken the object itself for background
# A piece needs this mean score, and this much score in all, or it is taken for noise.
MIN_SCORE = 0.55
MIN_EVIDENCE = 3.0
# A piece under this share must be surer, and more so in a scan, where flying pixels pass for a handle.
_SPECK_SHARE, _SPECK_SCORE, _SCANNED_SPECK_SCORE = 0.04, 0.8, 0.9
# Keeps a part that the network barely considers from winning for want of a rival.
_DOUBT = 0.001
_MAIN_SHARE = 0.2  # a piece this large stays whatever its score: it is no noise
_LINK_SPACINGS = 2.4
_CELL_SPACINGS = 1.8
_MAX_CELLS = 100  # a side
_MARGIN = 2  # cells around the samples: their neighbours, and then one that holds every point beyond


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
    labels, certainty = _best_parts(probabilities, allowed, scanned=scanned)
    fragments = _connected(tree, labels, _LINK_SPACINGS * sample.spacing)
    is_whole = np.zeros(probabilities.shape[1], bool)
    is_whole[whole] = True
    trusted = _trusted(
        labels, certainty, fragments, is_whole, _SCANNED_SPECK_SCORE if scanned else _SPECK_SCORE
    )

    # A piece is a part and a fragment, except that a whole part's fragments all share number 0.
    stride = len(labels) + 1
    keys = labels * stride + np.where(is_whole[labels], 0, fragments + 1)
    unique, numbers = np.unique(keys[trusted], return_inverse=True)
    of_sample = np.full(len(labels), DROPPED)
    of_sample[trusted] = numbers
    doubtful = (labels != BACKGROUND) & ~trusted
    if doubtful.any():
        of_sample[doubtful] = numbers[
            squared_distances(sample.points[doubtful], sample.points[trusted]).argmin(axis=1)
        ]
    scores = np.bincount(numbers, certainty[trusted]) / np.bincount(numbers)
    return Pieces(of_sample, unique // stride, scores, sample.spacing)


def _best_parts(probabilities: Floats, allowed: Sequence[int], *, scanned: bool) -> tuple[Ints, Floats]:
    """Each sample's best allowed part, or the background; and how sure that is among the allowed."""
    own = probabilities[:, allowed]
    labels = np.asarray(allowed)[own.argmax(axis=1)]
    on_object = probabilities[:, BACKGROUND] < BACKGROUND_THRESHOLD
    if scanned and on_object.mean() >= _MIN_OBJECT_SHARE:
        labels[~on_object] = BACKGROUND
    return labels, own.max(axis=1) / (own.sum(axis=1) + _DOUBT)


def _trusted(labels: Ints, certainty: Floats, fragments: Ints, is_whole: Mask, speck_score: float) -> Mask:
    """The samples whose fragments are no noise."""
    on_object = labels != BACKGROUND
    evidence, sizes = (np.bincount(fragments, weights)[fragments] for weights in (certainty, on_object))
    likely = evidence >= MIN_SCORE * sizes
    sure = (sizes >= _SPECK_SHARE * on_object.sum()) | (evidence >= speck_score * sizes)
    main = sizes >= min(_MAIN_SHARE * on_object.sum(), sizes.max())
    trusted = (likely & sure & (evidence >= MIN_EVIDENCE)) | main
    is_found = np.zeros_like(is_whole)
    is_found[labels[trusted]] = True
    # A thin handle breaks into specks, which count once the rest of it is found.
    return (trusted | (likely & (is_whole & is_found)[labels])) & on_object


def _connected(tree: KDTree, labels: Ints, link: float) -> Ints:
    """Each sample's fragment, named by its first member. scipy's graph set-up alone takes longer."""
    first, second = tree.query_pairs(link, output_type="ndarray").T
    same = labels[first] == labels[second]
    first = first[same]
    second = second[same]
    roots = np.arange(len(labels))
    while len(first):
        # Each link hangs its later end under its earlier one; then every sample climbs to its root.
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
    low = tree.mins[:, None] - (_MARGIN + 0.5) * cell
    shape = (((tree.maxes - low[:, 0]) / cell).astype(int) + _MARGIN + 1).tolist()
    grid = VoxelGrid.of(shape)

    # Each sample writes its piece into the 27 cells around it, once in rising order and once in falling.
    order = np.argsort(pieces.of_sample)
    around = grid.cells((tree.data.T - low) * (1 / cell))[order, None] + grid.neighbours
    labels = np.repeat(pieces.of_sample[order], around.shape[1]).astype(np.int16)
    highest, lowest = np.full((2, prod(shape)), DROPPED, np.int16)
    # Where a cell is written several times, the last write stays.
    highest[around.ravel()], lowest[around.ravel()[::-1].copy()] = labels, labels[::-1].copy()

    cells = grid.cells((columns - low) * (1 / cell))
    piece_of = highest[cells]
    disputed = np.flatnonzero(piece_of != lowest[cells])
    if len(disputed):
        piece_of[disputed] = pieces.of_sample[tree.query(columns.take(disputed, axis=1).T)[1]]
    return piece_of
