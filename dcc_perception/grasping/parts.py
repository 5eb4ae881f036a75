"""What an object's parts have to say of its grasps: which come first, and which there may not be."""

from collections.abc import Sequence
from math import prod

import numpy as np

from dcc_perception.arrays import Floats, Mask
from dcc_perception.grasping.blades import sharp_points
from dcc_perception.grasping.site import UNLABELLED
from dcc_perception.results import UNKNOWN, Part, Recognition

_RIMMED, _ON_THE_AXIS, _LIMB = ("container", "dish"), ("neck", "cap"), "limb"
_ALL_OF_IT, _LARGEST_BODY = 0.8, 0.35
_LONGEST, _BULKIEST = 0.65, 0.05  # of what may be lifted: metres, and cubic metres
_HANDLES_FIRST = 0.8  # how much any other part is liked, beside one that is made to be held
_ENOUGH_LIMB = 0.3  # of the points


def is_liftable(result: Recognition) -> bool:
    assert result.whole_box
    return max(result.whole_box.size) < _LONGEST and prod(result.whole_box.size) < _BULKIEST


def is_hand(result: Recognition) -> bool:
    """Or a thing that came with the hand that holds it."""
    return sum(part.points for part in result.parts if part.name == _LIMB) > _ENOUGH_LIMB * result.points


def forbidden_points(result: Recognition, points: Floats, up: Floats | None) -> Mask:
    """The rows that a gripper must keep away from: what may be a blade, or a hand."""
    forbidden = sharp_points(result, points, up)
    for part in result.parts:
        forbidden[part.rows] |= part.name == _LIMB
    return forbidden


def graspable(result: Recognition) -> list[int]:
    """The parts that list their grasps: vessels and those tagged `grasp`, or else one that is all of it."""
    parts = result.parts
    safe = [row for row, part in enumerate(parts) if not part.cuts]
    if result.label == UNKNOWN:
        return safe if result.has_named_parts else []
    tagged = [row for row in safe if "grasp" in parts[row].affordances or _is_vessel(parts[row])]
    if tagged or len(safe) < len(parts):
        return tagged
    return [row for row in safe[:1] if _is_all_body(parts[row], result)]


def likings(result: Recognition, rows: Sequence[int]) -> Floats:
    """For each piece, of which the first are these parts. At 0 it may not be held."""
    liked = np.full(UNLABELLED + 1, _HANDLES_FIRST * is_liftable(result))
    liked[: len(rows)] = [1 if _is_handle(result.parts[row]) else _HANDLES_FIRST for row in rows]
    return liked


def _is_all_body(part: Part, result: Recognition) -> bool:
    is_most = part.points > _ALL_OF_IT * sum(each.points for each in result.parts)
    return is_most and part.box.size[0] < _LARGEST_BODY and not result.missing_parts


def _is_vessel(part: Part) -> bool:
    """What a spoon holds is no reason to hold the spoon there."""
    return part.name != "scoop" and (
        "contain" in part.affordances or (part.name in _RIMMED and bool(part.affordances))
    )


def _is_handle(part: Part) -> bool:
    return "grasp" in part.affordances and "contain" not in part.affordances and part.name not in _ON_THE_AXIS
