"""Invented classes of two boards that meet along an edge, an arrangement that the grammar's joints lack."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from training.shapes.grammar import LENT, RULES, draw_builder
from training.shapes.invented import InventedClass, Joint, Piece, draw_joint, sides_of
from training.shapes.mesh import rotation
from training.shapes.shape import Dice

_ANY_PART = next(rule for rule in RULES if rule.part == LENT)
_THIN, _BROAD = 0.13, 0.25  # a board's least side and its next, against its longest


def hinged(dice: Dice, classes: Sequence[str]) -> InventedClass:
    """Each board is a part of one of `classes`, and lies or stands as it does there."""
    lying, standing = (_board(dice, classes, thin_axis) for thin_axis in (2, 1))
    lying = replace(lying, sides=np.array([1, dice(0.45, 1), lying.sides[2]]))
    standing = replace(
        standing, sides=np.array([dice.choice([1, dice(0.6, 1)]), standing.sides[1], dice(0.4, 1)])
    )
    hinge = Joint(standing, [np.eye(3)], (0, 0.97), rotation("x", -dice.triangular(-30, 60, 5)), False, 1)
    more = [draw_joint(dice, lying, "on_solid", classes, 2) for _ in range(dice.choice([0, 0, 1]))]
    return InventedClass(
        replace(lying, joints=(hinge, *more)), dice.log(0.12, 1.2), dice.log(0.03, 0.2), 0.2, None, 0.03
    )


def _board(dice: Dice, classes: Sequence[str], thin_axis: int) -> Piece:
    while True:
        build, seed = draw_builder(dice, _ANY_PART, classes), dice.getrandbits(64)
        sides = sides_of(build(Dice(seed)))
        sides /= sides.max()
        if sides[thin_axis] < _THIN and np.median(sides) > _BROAD:
            return Piece(build, seed, sides)
