"""Labelled RGB-D views of a world."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dcc_perception.arrays import Floats, Ints
from training.shapes.shape import Dice
from training.worlds.agents import wrist_gripper
from training.worlds.colour import photograph
from training.worlds.depth import measure_depth
from training.worlds.rays import Caster
from training.worlds.sight import Sight, draw_intrinsics, draw_pose, look
from training.worlds.world import Body, Kind, World

_ON_A_WRIST = 0.12
_FLAT = 0.015  # metres; so low a thing shows by its colour, and its label goes with that
_LEVEL = 0.9  # the least cosine between a support's normal and up


@dataclass(frozen=True)
class View:
    """Images are `[rows, columns]`. The labels follow the measured depth, and go on through its holes."""

    depth: Floats  # metres, 0 where nothing returned
    colour: Ints  # [rows, columns, 3], RGB, a little out of register with the depth
    instance: Ints  # into `bodies`; -1 where there is nothing
    part: Ints  # into PARTS
    kind: Ints  # a `Kind`
    exact_depth: Floats  # with no fault; infinite where there is nothing
    intrinsics: Floats  # [3, 3]
    pose: Floats  # [4, 4], from the optical frame to the world
    bodies: list[Body]  # the world's, and last the gripper that holds the camera, if one does


def views_of(world: World, dice: Dice, size: tuple[int, int] = (240, 320)) -> Iterator[View]:
    """Without end, each with its own camera, paint and light. `size` is rows and columns."""
    shared = Caster(world.bodies)
    while True:
        intrinsics = draw_intrinsics(dice, size)
        pose = draw_pose(world, shared, intrinsics[0, 0] / size[1], dice)
        bodies, caster = world.bodies, shared
        if dice.chance(_ON_A_WRIST):
            bodies = [*bodies, wrist_gripper(dice, pose)]
            caster = Caster(bodies)
        yield _view(look(caster, intrinsics, pose, size), bodies, caster, dice)


def _view(sight: Sight, bodies: list[Body], caster: Caster, dice: Dice) -> View:
    hits = sight.hits
    depth, source = measure_depth(sight, bodies, dice)
    kind: Ints = np.array([*(body.kind for body in bodies), Kind.SCENERY], np.uint8)[hits.body]
    kind[(kind == Kind.SCENERY) & (hits.normal[:, 2] > _LEVEL)] = Kind.SUPPORT
    pictured = _out_of_register(sight.depth.shape, dice)
    colour = photograph(sight, bodies, caster, dice).reshape(-1, 3)[pictured]
    is_low = np.abs(sight.points[:, 2]) < _FLAT
    source = np.where(is_low[source] & is_low[pictured], pictured, source)
    instance, part, kind = (labels.take(source) for labels in (hits.body, hits.part, kind))
    return View(depth, colour, instance, part, kind, sight.depth, sight.intrinsics, sight.pose, bodies)


def _out_of_register(shape: tuple[int, ...], dice: Dice) -> Ints:
    """For each pixel, the one whose colour it gets."""
    spread = shape[1] * dice.choice([0.001, 0.001, 0.002, 0.005])
    rows, columns = ((np.arange(side) + round(dice.gauss(0, spread))).clip(0, side - 1) for side in shape)
    return rows[:, None] * shape[1] + columns
