"""From the winning hypothesis to pieces that a robot can reach for."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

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


class Choice(NamedTuple):
    """What one object's samples may be labelled with."""

    sample: Sample
    tree: KDTree
    probabilities: Floats  # [samples, parts]
    allowed: Sequence[int]
    whole: Sequence[int] = ()  # parts known to be one piece, though a scan may show them in fragments
    scanned: bool = True  # only a scan has background: a CAD shape has no mask to bleed


def split_into_pieces(choices: Sequence[Choice]) -> list[Pieces]:
    """Labels each object's samples with its allowed parts, and groups them into connected pieces."""
    labels, certainty = map(np.array, zip(*map(_best_parts, choices), strict=True))  # [objects, samples]
    (objects, samples), parts = labels.shape, choices[0].probabilities.shape[1]
    links = [
        own.tree.query_pairs(_LINK_SPACINGS * own.sample.spacing, output_type="ndarray") + number * samples
        for number, own in enumerate(choices)
    ]
    fragments = _connected(np.concatenate(links), labels.ravel()).reshape(labels.shape)
    # From here on, each object's parts have numbers of their own.
    firsts = parts * np.arange(objects + 1)
    named, is_whole = labels + firsts[:-1, None], np.zeros(objects * parts, bool)
    is_whole[[number * parts + part for number, own in enumerate(choices) for part in own.whole]] = True
    speck_scores = np.array([[_SCANNED_SPECK_SCORE if own.scanned else _SPECK_SCORE] for own in choices])
    on_object = labels != BACKGROUND
    trusted = _trusted(named, on_object, certainty, fragments, is_whole, speck_scores)

    # A piece is a part and a fragment, except that a whole part's fragments all share number 0.
    stride = labels.size + 1
    keys = named * stride + np.where(is_whole[named], 0, fragments + 1)
    unique, numbers = np.unique(keys[trusted], return_inverse=True)
    scores = np.bincount(numbers, certainty[trusted]) / np.bincount(numbers)
    starts, of_sample = unique.searchsorted(firsts * stride), np.zeros_like(labels)
    of_sample[trusted] = numbers
    of_sample, doubtful = np.where(trusted, of_sample - starts[:-1, None], DROPPED), on_object & ~trusted
    for row in np.flatnonzero(doubtful.any(axis=1)).tolist():
        points, own = choices[row].sample.points, of_sample[row]
        nearest = squared_distances(points[doubtful[row]], points[trusted[row]]).argmin(axis=1)
        own[doubtful[row]] = own[trusted[row]][nearest]
    return [
        Pieces(own, unique[rows] // stride % parts, scores[rows], choice.sample.spacing)
        for choice, own, rows in zip(choices, of_sample, map(slice, starts, starts[1:]), strict=True)
    ]


def _best_parts(choice: Choice) -> tuple[Ints, Floats]:
    """Each sample's best allowed part, or the background; and how sure that is among the allowed."""
    own = choice.probabilities.T[list(choice.allowed)]
    labels = np.array(choice.allowed)[own.argmax(axis=0)]
    is_background = choice.probabilities[:, BACKGROUND] >= BACKGROUND_THRESHOLD
    if choice.scanned and np.count_nonzero(is_background) <= (1 - _MIN_OBJECT_SHARE) * len(labels):
        labels[is_background] = BACKGROUND
    return labels, own.max(axis=0) / (own.sum(axis=0) + _DOUBT)


def _trusted(
    parts: Ints, on_object: Mask, certainty: Floats, fragments: Ints, is_whole: Mask, speck_scores: Floats
) -> Mask:
    """The samples whose fragments are no noise."""
    evidence, sizes = (
        np.bincount(fragments.ravel(), own.ravel())[fragments] for own in (certainty, on_object)
    )
    likely, totals = evidence >= MIN_SCORE * sizes, on_object.sum(axis=1, keepdims=True)
    sure = (sizes >= _SPECK_SHARE * totals) | (evidence >= speck_scores * sizes)
    main = sizes >= np.minimum(_MAIN_SHARE * totals, sizes.max(axis=1, keepdims=True))
    trusted = (likely & sure & (evidence >= MIN_EVIDENCE)) | main
    is_found = np.zeros_like(is_whole)
    is_found[parts[trusted]] = True
    # A thin handle breaks into specks, which count once the rest of it is found.
    return (trusted | (likely & (is_whole & is_found)[parts])) & on_object


def _connected(links: Ints, labels: Ints) -> Ints:
    """Each sample's fragment, named by its first member. scipy's graph set-up alone takes longer."""
    first, second = links.T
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
