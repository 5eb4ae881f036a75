"""Cuts the objects' pixels into pieces, along whatever may be a border. No piece should span two objects."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.model.perceptron import logistic
from dcc_perception.model.segmenter_maps import (
    AGENT,
    BACKDROP_STRIDE,
    CUES,
    DOUBT_UNIT,
    VOTE_UNIT,
    Prediction,
)
from dcc_perception.segmentation.features import Features

_MIN_OBJECT, _MAX_BORDER, _MIN_STRAY = -1.0, -2.3, 1.0  # logits: of a core's pixels; of one far from any
_MIN_CORE, _MAX_PIECES, _GROWTH = 4, 300, 2  # pixels; pieces; pixels
_MAX_STRAY_DISCORD = 6.0

# The rows of a piece's sums.
VOTE = slice(CUES)  # the centre's column, row and range, the log of its doubt, and the tags
PLACE, MOMENTS, COLOUR = (slice(CUES + start, CUES + start + 3) for start in (0, 3, 6))
SURENESS, BORDER, ON_AGENT, SIZE = range(CUES + 9, CUES + 13)


class Pieces(NamedTuple):
    ids: Ints  # [rows, columns], from 1
    sums: Floats  # [quantities, pieces], over the pixels that have depth
    contacts: Floats  # [quantities, pieces, pieces]: see `_contacts`


def cut(prediction: Prediction, features: Features) -> Pieces | None:
    objectness, border = prediction.masks
    on_object = objectness > _MIN_OBJECT
    at = np.flatnonzero(on_object)
    measured = features.valid.take(at)
    piece, count = _cores(on_object & (border < _MAX_BORDER), at, measured)
    if not count:
        return None
    ids = np.zeros(on_object.shape, np.uint16)
    ids.reshape(-1)[at] = piece

    quantities = _quantities(prediction, features, at)
    cores = _summed(quantities, piece * measured, count)
    loose = np.flatnonzero(piece == 0)
    quantities = quantities.take(loose, axis=0)
    at, measured = at[loose], measured[loose]
    misfit = discord(quantities.T[VOTE], cores[VOTE] / cores[SIZE])
    _grow(ids, at, misfit, measured, objectness.take(at) > _MIN_STRAY)
    sums = cores + _summed(quantities, ids.take(at) * measured, count)
    return Pieces(ids, sums, _contacts(ids, border, features, count))


def discord(first: Floats, second: Floats) -> Floats:
    """Minus the log of the chance that two votes are for one object, for each pair of columns."""

    def squared_distances(rows: slice) -> Floats:
        # As one matrix product, which is several times quicker than broadcasting.
        a, b = first[rows], second[rows]
        left = np.vstack([a, np.square(a).sum(axis=0), np.ones_like(a[0])])
        return left.T @ np.vstack([-2 * b, np.ones_like(b[0]), np.square(b).sum(axis=0)])

    total = squared_distances(slice(3))
    total /= np.add.outer(*(np.square(DOUBT_UNIT * np.exp(votes[3])) for votes in (first, second)))
    total += squared_distances(slice(4, None))
    return total


def _cores(inner: Mask, at: Ints, measured: Mask) -> tuple[Ints, int]:
    """The piece of each pixel in `at`, from 1 or else 0, and how many pieces there are."""
    labels, count = ndimage.label(inner)
    label = labels.take(at)
    sizes = np.bincount(label * measured, minlength=count + 1)
    sizes[0] = 0
    largest = np.argsort(-sizes, kind="stable")[: min((sizes >= _MIN_CORE).sum(), _MAX_PIECES)]
    numbers = np.zeros(count + 1, np.int32)
    numbers[largest] = np.arange(1, len(largest) + 1)
    return numbers[label], len(largest)


def _quantities(prediction: Prediction, features: Features, at: Ints) -> Floats:
    """`[pixels, quantities]`: what a piece sums."""
    width = features.ranges.shape[1]
    rows = at // width
    columns = at - rows * width
    table = np.empty((SIZE + 1, len(at)), np.float32)
    table[PLACE] = columns, rows, features.ranges.take(at)
    cells = (rows >> 1) * (width >> 1) + (columns >> 1)
    prediction.cues.reshape(CUES, -1).take(cells, axis=1, out=table[VOTE], mode="clip")
    table[:3] *= VOTE_UNIT
    table[:3] += table[PLACE]
    x, y, _ = table[PLACE]
    table[MOMENTS] = x * x, x * y, y * y
    features.pixels[3:6].reshape(3, -1).take(at, axis=1, out=table[COLOUR], mode="clip")
    table[[SURENESS, BORDER]] = logistic(prediction.masks.reshape(2, -1).take(at, axis=1))
    odds = np.exp(prediction.backdrop - prediction.backdrop.max(axis=0))
    cells = rows // BACKDROP_STRIDE * odds.shape[2] + columns // BACKDROP_STRIDE
    table[ON_AGENT] = (odds[AGENT] / odds.sum(axis=0)).take(cells)
    table[SIZE] = 1
    return np.ascontiguousarray(table.T)


def _summed(quantities: Floats, piece: Ints, count: int) -> Floats:
    starts = np.arange(len(piece) + 1, dtype=np.int32)
    owners = sparse.csc_array((np.ones(len(piece), np.float32), piece, starts), (count + 1, len(piece)))
    return (owners @ quantities)[1:].T


def _grow(pieces: Ints, loose: Ints, misfit: Floats, measured: Mask, sure: Mask) -> None:
    """Gives each loose pixel to the piece that its vote suits best: one beside it, or failing that any.

    `misfit` is their `[loose, pieces]` discord. A pixel with no depth has no vote, and goes to any beside it.
    """
    around = np.array([[1], [-1], [pieces.shape[1]], [-pieces.shape[1]]])
    flat, left = pieces.reshape(-1), np.arange(len(loose))
    for _ in range(_GROWTH):
        offers = flat.take(loose[left] + around, mode="clip")
        costs = np.where(offers > 0, misfit[left, offers.astype(int) - 1] * measured[left], np.inf)
        best = offers[costs.argmin(axis=0), np.arange(len(left))] * (costs.min(axis=0) < _MAX_STRAY_DISCORD)
        flat[loose[left]] = best
        left = left[best == 0]
    left = left[measured[left] & sure[left]]
    nearest = misfit[left].argmin(axis=1)
    flat[loose[left]] = (nearest + 1) * (misfit[left, nearest] < _MAX_STRAY_DISCORD)


def _contacts(pieces: Ints, border: Floats, features: Features, count: int) -> Floats:
    """Sums along each contact: 1, the border's logit and chance, validity, and steps in depth and colour."""
    flat, ends = pieces.ravel(), []
    for step in (1, pieces.shape[1]):
        first, second = flat[:-step], flat[step:]
        ends.append(np.flatnonzero((first != second) & (first > 0) & (second > 0)) + np.array([[0], [step]]))
    at = np.hstack(ends)
    logits, measured = border.take(at).max(axis=0), features.valid.take(at).all(axis=0)
    jumps = np.log1p(np.abs(np.subtract(*features.ranges.take(at)))) * measured
    values = None, logits, logistic(logits), measured, jumps, features.pixels[6].take(at[1])
    one, other = flat[at].astype(int) - 1
    totals = np.array([np.bincount(one * count + other, row, count * count) for row in values], np.float32)
    totals = totals.reshape(-1, count, count)
    return totals + totals.transpose(0, 2, 1)
