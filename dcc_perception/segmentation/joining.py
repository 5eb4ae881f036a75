"""Joins pieces into objects. A tiny network judges each pair, since votes alone cut handles and stems off."""

from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.segmentation.pieces import (
    BORDER,
    COLOUR,
    MOMENTS,
    PLACE,
    SIZE,
    SURENESS,
    VOTE,
    Pieces,
    discord,
)

MIN_CHANCE = 0.5
_MAX_DISCORD = 10.0  # of pieces that do not touch, if they are to be judged at all
_SHORT_CONTACT = 2.0  # pixels that give a contact half a say


class Pairs(NamedTuple):
    larger: Ints
    smaller: Ints
    features: Floats  # [pairs, features]


def pairs_of(pieces: Pieces) -> Pairs:
    """Those that could be of one object."""
    sizes, lengths = pieces.sums[SIZE], pieces.contacts[0]
    means = pieces.sums / sizes
    misfit = discord(means[VOTE], means[VOTE])
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    near = (lengths > 0) | (misfit < _MAX_DISCORD)
    both = np.array(np.nonzero(near & (ranks[:, None] < ranks)))
    larger, smaller = both

    xx, xy, yy = _moments(means)
    spread, outline = _spread(means), lengths.sum(axis=1)
    own = np.array([*_traits(means, sizes), np.log1p(near.sum(axis=1))])

    way = means[PLACE][:, smaller] - means[PLACE][:, larger]
    apart = np.hypot(way[0], way[1]) + 0.1
    dx, dy, dz = way / apart
    reach = np.sqrt((xx[both] * dx * dx + 2 * xy[both] * dx * dy + yy[both] * dy * dy).clip(min=0) + 0.25)
    lean_x, lean_y, lean_z = (means[VOTE][:3] - means[PLACE])[:, both] / apart
    between = means[:, smaller] - means[:, larger]
    length, *along = pieces.contacts[:, larger, smaller]
    features = np.vstack(
        [
            own[:, both].reshape(2 * len(own), len(larger)),
            reach * reach / spread[both],  # 1 if it points at the other, as a handle or a stem does
            np.tanh(lean_x * dx + lean_y * dy),  # how far towards the other it votes
            np.tanh(np.abs(lean_x * dy - lean_y * dx)),
            np.tanh(lean_z),
            np.log1p((outline[both] - length) / np.sqrt(sizes[both])),  # how hemmed in it is by others
            np.array(along) / (length + _SHORT_CONTACT),
            np.log1p(length),
            np.log(apart / reach.sum(axis=0) + 0.1),
            np.arctan(dz),
            np.log(misfit[larger, smaller].clip(min=0) + 0.05),
            np.log(np.square(between[VOTE][4:]).sum(axis=0) + 0.02),
            np.log1p(np.abs(between[COLOUR]).sum(axis=0)),
            np.abs(means[COLOUR]).sum(axis=0)[larger] > 0,
        ]
    )
    return Pairs(larger, smaller, features.T.astype(np.float32))


def wholeness_features(pieces: Pieces) -> Floats:
    """`[pieces, features]`: what tells a whole object from a scrap of one, or from two as one."""
    sizes = pieces.sums[SIZE]
    means = pieces.sums / sizes
    column, row, depth = (means[VOTE][:3] - means[PLACE]) / np.sqrt(_spread(means))
    alike = np.exp(-discord(means[VOTE], means[VOTE]).clip(min=0) / 2) * (1 - np.eye(len(sizes)))
    features = [
        *_traits(means, sizes),
        np.log(np.hypot(column, row) + 0.03),  # a scrap votes for a centre outside itself
        np.arctan(depth),
        np.log(alike @ sizes / sizes + 0.01),  # how much else votes as it does
        np.log1p(pieces.contacts[0].sum(axis=1) / np.sqrt(sizes)),
    ]
    return np.array(features, np.float32).T


def _traits(means: Floats, sizes: Floats) -> list[Floats]:
    (xx, xy, yy), spread = _moments(means), _spread(means)
    slenderness = np.hypot(xx - yy, 2 * xy) / spread  # 1 for a line
    return [np.log(sizes), np.log(spread / sizes), slenderness, means[VOTE][3], *means[[SURENESS, BORDER]]]


def _moments(means: Floats) -> Floats:
    x, y, _ = means[PLACE]
    return means[MOMENTS] - (x * x, x * y, y * y)


def _spread(means: Floats) -> Floats:
    xx, _, yy = _moments(means)
    return (xx + yy).clip(min=0) + 0.5


def owners(count: int, pairs: Pairs, chances: Floats) -> Ints:
    """Numbers what is left when each piece goes to the larger one that suits it best, if any does."""
    owner, order = np.arange(count), np.argsort(chances)
    order = order[chances[order] > MIN_CHANCE]
    owner[pairs.smaller[order]] = pairs.larger[order]  # the last one stays
    while (owner != owner[owner]).any():
        owner = owner[owner]
    return (np.cumsum(owner == np.arange(count)) - 1)[owner]


def merged(pieces: Pieces, owner: Ints) -> Pieces:
    """`ids` stays as it was, so that pixels are renumbered only once."""
    members = np.eye(owner.max() + 1, dtype=np.float32)[owner]
    contacts = members.T @ pieces.contacts @ members * (1 - np.eye(members.shape[1], dtype=np.float32))
    return Pieces(pieces.ids, pieces.sums @ members, contacts)
