"""Which object is which, by where it lies. Ids will not do: each segmenter numbers objects its own way."""

from collections.abc import Sequence
from math import dist
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from dcc_perception.scene import Found

# How far a place may be from one that it stands for: a share of the radius, and millimetres more.
_SAME_OBJECT, _UNMOVED, _NOISE = 0.6, 0.15, 3
_FARTHEST = 1e12  # millimetres
_OTHER_ID = 1e-3  # Ids only break ties.


class Place(NamedTuple):
    """The middle of an object's points, and their median distance from it. Millimetres, input frame."""

    x: int
    y: int
    z: int
    radius: int


def place_of(found: Found) -> Place | None:
    if not found.recognition.points:
        return None
    points = (1000 * found.points[found.valid].astype(float)).clip(-_FARTHEST, _FARTHEST)
    middle = np.median(points, axis=0)
    return Place(*map(round, (*middle, np.median(np.linalg.norm(points - middle, axis=1)))))


def is_unmoved(before: Place | None, now: Place | None) -> bool:
    return dist(before, now) <= _UNMOVED * before.radius + _NOISE if before and now else before == now


def pair_by_place(
    true: Sequence[tuple[int, Place]], found: Sequence[tuple[int, Place]]
) -> list[tuple[int, int]]:
    """Each is an id and a place. Returns pairs of indices, one to one."""
    if not true or not found:
        return []
    (true_ids, true_places), (ids, places) = zip(*true, strict=True), zip(*found, strict=True)
    reach = np.array([[_SAME_OBJECT * place.radius + _NOISE] for place in true_places])
    cost = cdist(true_places, places) / reach
    rows, columns = linear_sum_assignment(cost.clip(max=1) + _OTHER_ID * np.not_equal.outer(true_ids, ids))
    return [
        (int(row), int(column)) for row, column in zip(rows, columns, strict=True) if cost[row, column] < 1
    ]
