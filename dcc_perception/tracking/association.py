"""Pairs a frame's segments with those of the tracks."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from dcc_perception.arrays import Floats
from dcc_perception.geometry.poses import moved
from dcc_perception.segment import Segment

_SLACK = 0.02  # metres, besides the radius
_REACH = 1.3  # radii
_SIZE_COST = 0.7
_FARTHEST_SHIFT = 0.5  # metres that the scene may seem to move between two frames
_MOST_VOTERS, _MOST_SHIFTS = 24, 64
_CAMERA_WEIGHT = 0.3
_LIKE_SIZE = 0.35  # between the logs of two radii
_FIT_RADII, _VOTE_REACHES = 0.5, 1.5  # how near a motion must bring an object, and how near earns a vote
_REFINEMENTS, _LEAST_FOLLOWING = 3, 0.3  # the second is a share of the objects


def places_of(segments: Sequence[Segment]) -> Floats:
    return np.array([each.place for each in segments])


def costs(known: Sequence[Segment], seen: Sequence[Segment], expected: Floats) -> Floats:
    """`[known, seen]`, infinite where two do not overlap. `expected` is where the known should be."""
    old, new = (np.array([each.radius for each in side]) for side in (known, seen))
    found = places_of(seen)
    distances = np.minimum(cdist(places_of(known), found), cdist(expected, found))
    apart = distances / (_REACH * np.maximum(old[:, None], new) + _SLACK)
    return np.where(apart < 1, apart + _SIZE_COST * np.abs(np.log(old[:, None] / new)).clip(max=1), np.inf)


def assign(cost: Floats) -> list[tuple[int, int]]:
    """The best pairs first. Pairing as many as possible would give an object's track to a fragment of it."""
    rows, columns = np.nonzero(np.isfinite(cost))
    order = np.argsort(cost[rows, columns], kind="stable")
    pairs: dict[int, int] = {}
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in pairs and column not in pairs.values():
            pairs[row] = column
    return list(pairs.items())


def best_pairs(gains: Floats) -> list[tuple[int, int]]:
    """Those that gain most together."""
    rows, columns = np.nonzero(gains)
    if len({*rows}) < len(rows) or len({*columns}) < len(rows):
        from scipy.optimize import linear_sum_assignment  # A first answer should not wait for it.

        rows, columns = linear_sum_assignment(gains, maximize=True)
    return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if gains[pair]]


def scene_motion(known: Sequence[Segment], seen: Sequence[Segment], camera: Floats) -> Floats | None:
    """How a still scene seems to have moved, when the camera moved and TF did not show it.

    Each pair of like size proposes a shift; the one that most objects follow is refined into a rigid motion.
    """
    known, seen = (sorted(side, key=lambda each: -each.radius)[:_MOST_VOTERS] for side in (known, seen))
    before, after = places_of(known), places_of(seen)
    old, new = (np.array([each.radius for each in side]) for side in (known, seen))
    unlike = np.abs(np.log(old[:, None] / new))
    rows, columns = np.nonzero((unlike < _LIKE_SIZE) & (cdist(before, after) < _FARTHEST_SHIFT))
    if len(rows) < 2:
        return None
    shifts, reach = after[columns] - before[rows], _FIT_RADII * new[columns] + _SLACK
    proposals = np.vstack(
        [np.zeros(3), shifts[np.argsort(unlike[rows, columns], kind="stable")[:_MOST_SHIFTS]]]
    )
    votes = np.maximum(1 - cdist(proposals, shifts) / (_VOTE_REACHES * reach), 0) * (
        1 - 2 * unlike[rows, columns]
    )
    support = votes.sum(axis=1) - np.linalg.norm(proposals, axis=1)
    follows = votes[support.argmax()] > 0
    motion = None
    for _ in range(_REFINEMENTS):
        if len(set(columns[follows].tolist())) < max(2, _LEAST_FOLLOWING * min(len(known), len(seen))):
            break
        motion = _rigid_fit(before[rows[follows]], after[columns[follows]], camera)
        follows = np.linalg.norm(moved(before[rows], motion) - after[columns], axis=1) < reach
    return motion


def _rigid_fit(before: Floats, after: Floats, camera: Floats) -> Floats:
    """Kabsch's. A camera mostly turns about itself, which settles what two objects leave open."""
    weights = np.append(np.ones(len(before)), _CAMERA_WEIGHT)[:, None] / (len(before) + _CAMERA_WEIGHT)
    start, end = np.vstack([before, camera]), np.vstack([after, camera])
    left, _, right = np.linalg.svd(
        ((end - (weights * end).sum(axis=0)) * weights).T @ (start - (weights * start).sum(axis=0))
    )
    motion = np.eye(4)
    motion[:3, :3] = left * (1, 1, np.linalg.det(left @ right)) @ right
    motion[:3, 3] = after.mean(axis=0) - motion[:3, :3] @ before.mean(axis=0)
    return motion
