"""Whether two sightings can be of one object."""

from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.tracking.sighting import Sighting

_QUERIES = 64
_NOISE = 0.003  # metres
_HIDDEN = 0.35  # radii of misfit that a radian of new viewing angle excuses
_PART_OF, _ALIKE = 0.8, 1.2  # misfits
_AGREE, _CLASH = 0.6, 0.3  # overlaps of two beliefs
_RESIZED = 1.3


class Misfit(NamedTuple):
    """How far each sighting's points lie from the other's surface. Noise explains up to 1."""

    least: float  # low if one is a part of the other
    most: float  # low if they show the same


def misfit(earlier: Sighting, later: Sighting) -> Misfit:
    motion = earlier.motion_to(later)
    old, new = (earlier.probes @ motion[:3, :3].T).astype(np.float32), later.probes
    stayed = (motion[:3, :3] @ earlier.centre + motion[:3, 3] - later.centre).astype(np.float32)
    turn = float(np.linalg.norm(earlier.direction - later.direction))
    excused = _NOISE + _HIDDEN * turn * min(earlier.radius, later.radius)
    old_spacing, new_spacing = _spacing(old), _spacing(new)
    options = [
        sorted(
            [
                _distance(new, placed) / (old_spacing * 1.2 + excused),
                _distance(placed, new) / (new_spacing * 1.2 + excused),
            ]
        )
        for placed in (old + stayed, old)
    ]
    return Misfit(min(least for least, _ in options), min(most for _, most in options))


def is_another_object(earlier: Sighting, later: Sighting, agreement: float) -> bool:
    """`agreement`, from 0 to 1, is the overlap between the class beliefs of the two."""
    resized = max(earlier.radius, later.radius) > _RESIZED * min(earlier.radius, later.radius)
    if agreement > _AGREE and not resized:
        return False
    least, most = misfit(earlier, later)
    # A part of the old shape is the old object, half hidden, unless it is plainly something else.
    return least > 1 or (least > _PART_OF and most > _ALIKE and agreement < _CLASH)


def looks_the_same(earlier: Sighting, later: Sighting) -> bool:
    return misfit(earlier, later).most < _ALIKE


def _distance(points: Floats, surface: Floats) -> float:
    queries = points[:_QUERIES]
    squares = ((surface * surface).sum(axis=1) - 2 * queries @ surface.T).min(axis=1) + (
        queries * queries
    ).sum(axis=1)
    return float(np.sqrt(squares.clip(0)).mean())


def _spacing(probes: Floats) -> float:
    held_out = len(probes) // 8
    return _distance(probes[:held_out], probes[held_out:]) if held_out else 0.0
