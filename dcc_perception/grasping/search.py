"""Every way in which the fingers fit round a thing, whatever it is."""

from collections.abc import Sequence
from functools import reduce
from math import ceil
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.geometry.points import spread
from dcc_perception.grasping.gripper import Gripper
from dcc_perception.grasping.height_maps import FINGER_ROWS, MARGIN, SIDES, UNIT, HeightMaps

_SEEDS = 10  # in each map
_DEPTHS = np.array([0.22, 0.5, 0.9])  # past a seed, in lengths of a finger
_PLAY, _HIDDEN_PLAY = 0.008, 0.022  # between the object and an open finger; and more behind it
_ABOVE_THE_FLOOR, _BELOW_THE_PALM = 0.0015, 0.005
_OF_THE_ROOM = 0.6  # up to a neighbour, that a finger may use
_SOME, _APART = np.sort(spread(600)), 0.0078  # the proposals of a site; metres


class Proposals(NamedTuple):
    """Each lies in one of the height maps, in that map's frame."""

    maps: Ints
    x: Floats
    y: Floats
    level: Floats  # the height of the fingertips
    width: Floats

    def with_origins(self, maps: Ints, widths: Floats) -> "Proposals":
        """These, and one more at the origin of each of those maps; all in the order of their maps."""
        if not len(maps):
            return self
        zeros, order = np.zeros(len(maps)), np.argsort(np.append(self.maps, maps), kind="stable")
        more = Proposals(maps, zeros, zeros, zeros, widths)
        return Proposals(*(np.append(*both)[order] for both in zip(self, more, strict=True)))

    def tips(self, maps: HeightMaps) -> Floats:
        """The point between them, in the site's frame."""
        local = np.stack([self.x, self.y, -self.level], axis=1)
        return (local[:, None] @ maps.frames.take(self.maps, 0))[:, 0] + maps.origins.take(self.maps, 0)


def seeds_among(points: Floats, maps: int) -> Floats:
    """`[maps * seeds, 3]`: where to look in each of so many maps."""
    return points[(spread(maps * _SEEDS) * len(points)).astype(np.intp)]


def propose(gripper: Gripper, maps: HeightMaps, searched: Ints, seeds: Sequence[Floats]) -> Proposals:
    """In the `searched` maps, and in their order. `seeds` are each site's, from `seeds_among`."""
    owner = np.repeat(searched, _SEEDS)
    x, y, z = np.einsum("ijk,ik->ji", maps.frames[owner], np.concatenate(seeds))
    x, y = np.rint(x / maps.row) * maps.row, np.rint(y / maps.column) * maps.column
    lowest = _floor_level(maps, owner, x, y, 0, 0) + MARGIN / 2
    levels = np.maximum(-z - gripper.reach * _DEPTHS[:, None], lowest)
    is_free = _under_a_finger(maps, owner, x, y)[:, :, None] <= (levels / UNIT).astype(np.int16)
    taken = _leading(~is_free)  # [2 sides, depths, seeds], in columns
    edges = y + (taken + 0.5) * maps.column * SIDES[..., None]

    depth, seed = np.nonzero(taken.sum(axis=0) + 1 < maps.opening)
    kept = _unlike(
        maps,
        owner[seed],
        x[seed] / maps.row,
        edges.mean(axis=0)[depth, seed] / _APART,
        levels[depth, seed] / _APART,
    )
    depth, seed = depth[kept], seed[kept]
    taken, (left, right) = taken[:, depth, seed], edges[:, depth, seed]
    room = _leading(is_free[:, :, depth, seed] | (np.arange(len(is_free))[:, None, None] < taken)) - taken - 1
    play = np.minimum(_wanted_play(maps)[:, owner[seed]], MARGIN + _OF_THE_ROOM * room * maps.column)
    play *= np.minimum((gripper.opening - (right - left)) / play.sum(axis=0), 1)
    left, right = left - play[0], right + play[1]
    width = np.minimum(right - left, gripper.opening)
    found = Proposals(owner[seed], x[seed], (left + right) / 2, levels[depth, seed], width)
    return found._replace(level=np.maximum(found.level, _least_levels(gripper, maps, found)))


def _under_a_finger(maps: HeightMaps, owner: Ints, x: Floats, y: Floats) -> Ints:
    """`[steps, 2 sides, places]`: the highest point under a finger that starts so far out from each place."""
    reach = maps.opening + maps.finger
    row = maps.highest(
        maps.every, owner, maps.cells(owner, x, y) - reach, FINGER_ROWS // 2, 2 * reach + 1
    ).T.copy()
    outwards = np.stack([row[reach - 1 :: -1], row[reach + 1 :]], axis=1)
    return reduce(np.maximum, (outwards[step : step + maps.opening + 1] for step in range(maps.finger)))


def _unlike(maps: HeightMaps, owner: Ints, *places: Floats) -> Ints:
    """One row for each map and whole place, and no more of a site than can be scored."""
    rows = np.unique((1e9, 1e6, 1e3, 1) @ np.rint([owner, *places]), return_index=True)[1]
    by_site = np.split(rows, np.flatnonzero(np.diff(maps.site[owner[rows]])) + 1)
    return np.concatenate(
        [own[(_SOME * len(own)).astype(np.intp)] if len(own) > len(_SOME) else own for own in by_site]
    )


def _wanted_play(maps: HeightMaps) -> Floats:
    """`[2 sides, maps]`. The first side faces away from the camera, if that is known."""
    return _PLAY + _HIDDEN_PLAY * np.where(maps.sights.any(axis=1), np.outer((1, 0), maps.sights[:, 1]), 0.4)


def _least_levels(gripper: Gripper, maps: HeightMaps, found: Proposals) -> Floats:
    """How far down the palm, the floor and whatever else lies between the fingers let the tips go."""
    place, cells = (maps, found.maps, found.x, found.y), maps.cells(found.maps, found.x, found.y)
    rows, columns = maps.palm
    palm = maps.highest(maps.every, found.maps, cells - columns, rows, 2 * columns + 1).max(axis=1) * UNIT
    palm = np.maximum(
        palm + _BELOW_THE_PALM, _floor_level(*place, gripper.palm_breadth / 2, gripper.span / 2)
    )
    tips = _floor_level(*place, gripper.finger_breadth / 2, found.width / 2 + gripper.finger_thickness)
    levels, half = np.maximum(palm - gripper.reach, tips), ceil(gripper.opening / 2 / maps.column)
    between = maps.highest(maps.others, found.maps, cells - half, FINGER_ROWS // 2, 2 * half + 1)
    is_inside = np.abs(np.arange(-half, half + 1)) * maps.column < found.width[:, None] / 2
    return np.maximum(levels, between.max(axis=1, where=is_inside, initial=-(2**15)) * UNIT + MARGIN)


def _floor_level(
    maps: HeightMaps, owner: Ints, x: Floats, y: Floats, breadth: float, span: Floats | float
) -> Floats:
    """The level at which a rectangle, so far to either side along x and y, comes down to the floor."""
    along_x, along_y, along_z = maps.floor_normals.T[:, owner]
    height = maps.above_floor[owner] + x * along_x + y * along_y
    height = height - breadth * np.abs(along_x) - span * np.abs(along_y) - _ABOVE_THE_FLOOR
    return (height / np.minimum(along_z, -1e-3)).clip(-1.5, 1.5)


def _leading(flags: Mask) -> Ints:
    """How many are set before the first that is not, along the first axis. argmin is slow on short runs."""
    steps = np.arange(len(flags), 0, -1, dtype=np.uint8).reshape(-1, *[1] * (flags.ndim - 1))
    return len(flags) - ((~flags).view(np.uint8) * steps).max(axis=0).astype(np.int16)
