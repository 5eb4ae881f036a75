"""Whether two segments can be of one object."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.points import surface_distance
from dcc_perception.segment import Segment

_NOISE = 0.003  # metres
_SAMPLING = 1.2  # spacings of the subsample
_HIDDEN = 0.35  # radii of misfit that a radian of new viewing angle excuses
# Misfits. In real recordings, one of two successive segments lies within 0.9 of the other.
_PART_OF, _ALIKE, _LOOSE_FIT, _ABRUPT = 0.7, 1.2, 1.35, 1.5
_UNANIMOUS, _SAME_NAME, _DOUBTFUL, _CLASH = 0.9, 0.8, 0.75, 0.15  # overlaps of two beliefs
_HALF_SIZE = 0.65  # of a radius
SAME_SIZE = 0.2  # between radii, as a logarithm


class Likeness(IntEnum):
    ANOTHER = 0
    ALTERED = 1  # it may be the same object, but what was believed of it no longer counts
    SAME = 2


class Misfit(NamedTuple):
    """How far each segment's points lie from the other's surface. Noise explains up to 1."""

    least: float  # low if one is a part of the other
    most: float  # low if they show the same


def likeness(earlier: Segment, later: Segment, overlaps: Floats, *, has_left: bool) -> Likeness:
    """`overlaps` are those of the two beliefs, by class and with `unknown` last; they add up to 1 at most.

    `has_left` says that the earlier one's place is seen to be empty, so that none of it is hidden there.
    """
    if has_left and later.radius < _HALF_SIZE * earlier.radius:
        return Likeness.ANOTHER
    least, most = misfit(earlier, later)
    agreement = overlaps.sum()
    if 1 < least < _LOOSE_FIT and agreement > _DOUBTFUL:
        return Likeness.SAME if most < _ALIKE and agreement > _UNANIMOUS else Likeness.ALTERED
    if least > 1:
        # A hand may have turned it, or the camera may have moved unseen.
        is_same_size = abs(np.log(earlier.radius / later.radius)) < SAME_SIZE
        return Likeness.ALTERED if is_same_size and overlaps[:-1].max() > _SAME_NAME else Likeness.ANOTHER
    # A part of the old shape is the old object, half hidden, unless it came at once and is named otherwise.
    if least > _PART_OF and most > _ALIKE and agreement < _CLASH:
        return Likeness.ANOTHER
    return (
        Likeness.ALTERED if least > _PART_OF and most > _ABRUPT and agreement < _DOUBTFUL else Likeness.SAME
    )


def looks_the_same(earlier: Segment, later: Segment) -> bool:
    return misfit(earlier, later).most < _ALIKE


def misfit(earlier: Segment, later: Segment) -> Misfit:
    """The better of two readings: that the object stood still, and that its centre moved with it."""
    motion = earlier.motion_to(later)
    old, new = (earlier.subsample @ motion[:3, :3].T).astype(np.float32), later.subsample
    stayed = (motion[:3, :3] @ earlier.centre + motion[:3, 3] - later.centre).astype(np.float32)
    turn = float(np.linalg.norm(earlier.direction - later.direction))
    excused = _NOISE + _HIDDEN * turn * min(earlier.radius, later.radius)
    old_limit, new_limit = (_SAMPLING * each.spacing + excused for each in (earlier, later))
    readings = []
    for placed in (old + stayed, old):
        readings.append(
            sorted([surface_distance(new, placed) / old_limit, surface_distance(placed, new) / new_limit])
        )
        if readings[-1][1] < _PART_OF:
            break
    return Misfit(min(least for least, _ in readings), min(most for _, most in readings))
