"""Every way in which the fingers fit round a thing, whatever it is."""

from math import ceil
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.points import spread
from dcc_perception.grasping.gripper import Gripper
from dcc_perception.grasping.height_maps import FINGER_ROWS, MARGIN, UNIT, HeightMaps
from dcc_perception.grasping.site import Site

_SEEDS = 10  # in each map
_DEPTHS = np.array([0.22, 0.5, 0.9])  # past a seed, in lengths of a finger
_PLAY, _HIDDEN_PLAY = 0.008, 0.022  # between the object and an open finger; and more behind it
_ABOVE_THE_FLOOR, _BELOW_THE_PALM = 0.0015, 0.005
_MOST = 600


class Proposals(NamedTuple):
    """Each lies in one of the height maps, in that map's frame."""

    maps: Ints
    x: Floats
    y: Floats
    level: Floats  # the height of the fingertips
    width: Floats

    def only(self, rows: Ints) -> "Proposals":
        return Proposals(*(field[rows] for field in self))

    def tips(self, maps: HeightMaps) -> Floats:
        """The point between them, in the site's frame."""
        local = np.stack([self.x, self.y, -self.level], axis=1)
        return np.einsum("ij,ijk->ik", local, maps.frames[self.maps]) + maps.origins[self.maps]


def propose(site: Site, gripper: Gripper, maps: HeightMaps, count: int, seeds: Ints) -> Proposals:
    """In the first `count` maps. `seeds` are rows of the site's points, repeated where more are wanted."""
    owner = np.repeat(np.arange(count), _SEEDS)
    chosen = site.points.T[seeds[(spread(len(owner)) * len(seeds)).astype(np.intp)]]
    x, y, z = np.einsum("ijk,ik->ji", maps.frames[owner], chosen)
    x, y = np.rint(x / maps.row) * maps.row, np.rint(y / maps.column) * maps.column
    lowest = _floor_level(site, maps, owner, x, y, 0, 0)
    levels = np.maximum(-z - gripper.reach * _DEPTHS[:, None], lowest + MARGIN / 2)

    # Going out from each seed, both ways: the highest point under a finger that starts there.
    most, thick = (
        round(gripper.opening / maps.column),
        ceil((gripper.finger_thickness + 2 * MARGIN) / maps.column),
    )
    reach = most + thick
    row = maps.highest(maps.every, maps.cells(owner, x, y) - reach, FINGER_ROWS // 2, 2 * reach + 1).T.copy()
    outwards = np.stack([row[reach - 1 :: -1], row[reach + 1 :]], axis=1)
    under = np.maximum.reduce([outwards[step : step + most + 1] for step in range(thick)])
    is_free = under[:, :, None] <= (levels / UNIT).astype(np.int16)
    tight = _leading(~is_free)  # [2 sides, depths, seeds], in columns

    depth, seed = np.nonzero(tight.sum(axis=0) + 1 < most)
    tight, level = tight[:, depth, seed], levels[depth, seed]
    edges = y[seed] + (tight + 0.5) * maps.column * [[-1], [1]]
    same = [
        owner[seed],
        np.rint(x[seed] / maps.row),
        np.rint(edges.sum(axis=0) / 0.015),
        np.rint(level / 0.008),
    ]
    distinct = np.unique((1e9, 1e6, 1e3, 1) @ np.array(same), return_index=True)[1]
    distinct = (
        distinct[(spread(_MOST) * len(distinct)).astype(np.intp)] if len(distinct) > _MOST else distinct
    )
    depth, seed, tight, level, edges = (each[..., distinct] for each in (depth, seed, tight, level, edges))
    owner, x = owner[seed], x[seed]

    room = _leading(is_free[:, :, depth, seed] | (np.arange(most + 1)[:, None, None] < tight)) - tight - 1
    hidden = (maps.frames[owner, 1] @ site.sight if site.distance else 0.4) * np.array(
        [[1], [not site.distance]]
    )
    play = np.minimum(_PLAY + _HIDDEN_PLAY * hidden, MARGIN + 0.6 * room * maps.column)
    play *= np.minimum((gripper.opening - (edges[1] - edges[0])) / play.sum(axis=0), 1)
    y, width = (edges.sum(axis=0) + play[1] - play[0]) / 2, edges[1] - edges[0] + play.sum(axis=0)
    found = Proposals(owner, x, y, level, np.minimum(width, gripper.opening))
    return found._replace(level=np.maximum(level, least_levels(site, gripper, maps, found)))


def least_levels(site: Site, gripper: Gripper, maps: HeightMaps, found: Proposals) -> Floats:
    """How far down the palm, the floor and whatever else lies between the fingers let the tips go."""
    place, cells = (site, maps, found.maps, found.x, found.y), maps.cells(found.maps, found.x, found.y)
    rows, columns = maps.palm
    palm = (
        maps.highest(maps.every, cells - columns, rows, 2 * columns + 1).max(axis=1) * UNIT + _BELOW_THE_PALM
    )
    palm = np.maximum(palm, _floor_level(*place, gripper.palm_breadth / 2, gripper.span / 2))
    tips = _floor_level(*place, gripper.finger_breadth / 2, found.width / 2 + gripper.finger_thickness)
    levels = np.maximum(palm - gripper.reach, tips)
    if maps.others is None:
        return levels
    half = ceil(gripper.opening / 2 / maps.column)
    between = maps.highest(maps.others, cells - half, FINGER_ROWS // 2, 2 * half + 1)
    is_inside = np.abs(np.arange(-half, half + 1)) * maps.column < found.width[:, None] / 2
    return np.maximum(levels, between.max(axis=1, where=is_inside, initial=-(2**15)) * UNIT + MARGIN)


def _floor_level(
    site: Site, maps: HeightMaps, owner: Ints, x: Floats, y: Floats, breadth: float, span: Floats | float
) -> Floats:
    """The level at which a rectangle, so far to either side along x and y, comes down to the floor."""
    along_x, along_y, along_z = (maps.frames @ site.floor.normal)[owner].T
    height = site.floor.heights(maps.origins)[owner] + x * along_x + y * along_y
    height = height - breadth * np.abs(along_x) - span * np.abs(along_y) - _ABOVE_THE_FLOOR
    return (height / np.minimum(along_z, -1e-3)).clip(-1.5, 1.5)


def _leading(flags: Ints) -> Ints:
    """How many are set before the first that is not, along the first axis. argmin is slow on short runs."""
    running, count = flags[0].copy(), flags[0].astype(np.int16)
    for each in flags[1:]:
        running &= each
        count += running
    return count
