"""A site as the gripper sees it on its way in, from each of many orientations.

The gripper comes in a straight line, so a finger can go down as far as the highest point under it.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from math import ceil, cos, hypot, radians

import numpy as np
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.vectors import UP, cross, lengths
from dcc_perception.grasping.gripper import Gripper
from dcc_perception.grasping.site import UNLABELLED, Site

MARGIN = 0.002  # round the gripper
FINGER_ROWS = 3  # along x, a finger and its margins
WALL = 9  # columns of an object that are read, from where a finger meets it
UNIT = 0.0005 / (UNLABELLED + 1)  # of a height, whose lowest bits name the piece that is there
EMPTY = -32000
SIDES = np.array([[-1], [1]])  # of the two fingers, along y
_FINEST_ROW, _FINEST_COLUMN = 0.004, 0.001
_COLUMNS_OPEN = 34  # along y, between the open fingers

_HEADINGS = ((1, 0, 0), (0, 1, 0), (0, -1, 0), (-1, 0, 0))
_TILTS = (45, 82)  # degrees from straight down
_BEHIND = -0.5  # the cosine, to the camera's heading, of an approach that is hardly worth trying
_TURNS_FROM_ABOVE, _TURNS = 16, 6
_DISTINCT = cos(radians(18))


def orientations(site: Site, gripper: Gripper) -> Floats:
    """`[count, 3, 3]`: the rows are the gripper's axes."""
    x, y, _ = site.sight.tolist()
    is_tall = site.floor.heights(site.points.T).max() > gripper.palm_breadth
    sides = tuple(side for side in _HEADINGS if side[0] * x + side[1] * y > _BEHIND * hypot(x, y) - 1e-9)
    frames = [_usual(sides, _TILTS[: 1 + is_tall])]
    # What leans in a pile is taken square to its own faces.
    some = site.points[:, ::4] - site.points.sum(axis=1, keepdims=True) / site.points.shape[1]
    own = np.linalg.eigh(some @ some.T)[1].T[:2]
    for back in (*(own * np.copysign(1, own @ (site.sight / 4 + UP))[:, None]), site.sight):
        if back[2] > 0.1 and all((each[:, 2] @ back).min() > -_DISTINCT for each in frames):
            frames.append(_turned_about(back, _TURNS))
    return np.concatenate(frames)


@cache
def _usual(sides: tuple[tuple[int, int, int], ...], tilts: tuple[int, ...]) -> Floats:
    backs = [
        np.sin(tilt) * np.array(side) + np.cos(tilt) * UP for tilt in np.radians(tilts) for side in sides
    ]
    return np.concatenate([_turned_about(UP, _TURNS_FROM_ABOVE), *(_turned_about(b, _TURNS) for b in backs)])


def _turned_about(back: Floats, count: int) -> Floats:
    """Through half a turn. The gripper comes from `back`."""
    level = np.array([-back[1], back[0] + 1e-6, 0])
    level /= np.sqrt(level @ level)
    return _turns(count) @ np.array([cross(back, level), level, -back])


@cache
def _turns(count: int) -> Floats:
    return Rotation.from_rotvec(np.outer(np.arange(count) * np.pi / count, -UP)).as_matrix()


class HeightMaps:
    """Those of several sites: one for each frame, about its own origin. A height runs against the approach.

    A cell's number counts through all of them. The fingers close along a row.
    """

    def __init__(
        self, sites: Sequence[Site], gripper: Gripper, frames: Sequence[Floats], origins: Sequence[Floats]
    ) -> None:
        """`frames` and `origins` are by site, and in that site's frame."""
        counts = [len(own) for own in frames]
        self.sites, self.site = sites, np.repeat(np.arange(len(sites)), counts)
        self.frames, self.origins = np.concatenate(frames), np.concatenate(origins)
        # A grasp is as good in a mirror, so x and y are made to face the camera.
        self.frames *= np.where(self.along([site.sight for site in sites]) < 0, (-1, -1, 1), 1)[..., None]
        self.sights = self.along([site.sight for site in sites])
        self.floor_normals = self.along([site.floor.normal for site in sites])
        self.above_floor = np.concatenate(
            [s.floor.heights(own) for s, own in zip(sites, origins, strict=True)]
        )
        self.row = max((gripper.finger_breadth + 2 * MARGIN) / FINGER_ROWS, _FINEST_ROW)
        self.column = max(gripper.opening / _COLUMNS_OPEN, _FINEST_COLUMN)
        self.opening = round(gripper.opening / self.column)  # in columns
        self.palm = ceil(gripper.palm_breadth / 2 / self.row - 0.5), ceil(gripper.span / 2 / self.column)

        self.finger = ceil((gripper.finger_thickness + 2 * MARGIN) / self.column)

        # The row and the column of the origin, in maps that hold the site and all that is read beside it.
        radii = np.array([lengths(site.points.T).max() for site in sites], float)[self.site, None]
        beside = max(self.opening + max(self.finger, WALL), self.opening // 2 + self.palm[1])
        self._middles = np.ceil(radii / (self.row, self.column)).astype(int)
        self._middles += max(self.palm[0], 2) + 2, beside + 3
        rows, self.strides = (2 * self._middles + 1).T
        self._starts = np.append(0, np.cumsum(rows * self.strides))
        self._centres = self._starts[:-1] + self._middles[:, 0] * self.strides + self._middles[:, 1]
        scaled = self.frames / np.array([self.row, self.column, -UNIT])[:, None]
        shifts = 0.5 - scaled @ self.origins[..., None]
        shifts[:, :2, 0] += self._middles
        self._matrices = np.concatenate([scaled, shifts], axis=2).astype(np.float32)

        self.own, self.others, self.every = np.empty((3, self._starts[-1]), np.int16)
        for site, first, turns, places in zip(sites, accumulate([0, *counts]), frames, origins, strict=False):
            approaches, blunt = [first + own for own in _approaches(turns, places)], ~site.sharp
            cells = slice(self._starts[first], self._starts[first + len(turns)])
            self.own[cells] = self.others[cells] = EMPTY
            self._draw(self.own, approaches, site.points[:, blunt], site.pieces[blunt])
            self._draw(self.others, approaches, np.hstack([site.points[:, site.sharp], site.others]), 0)
            np.maximum(self.own[cells], self.others[cells], out=self.every[cells])

    def along(self, vectors: Sequence[Floats]) -> Floats:
        """`[maps, 3]`: a vector of each site, in the frame of each of its maps."""
        return np.einsum("ijk,ik->ij", self.frames, np.array(vectors)[self.site])

    def cells(self, maps: Ints, x: Floats, y: Floats) -> Ints:
        row, column = np.rint(x / self.row).astype(int), np.rint(y / self.column).astype(int)
        return self._centres[maps] + row * self.strides[maps] + column

    def highest(self, layer: Ints, maps: Ints, starts: Ints, rows: int, columns: int) -> Ints:
        """`[starts, columns]`: from each start along its row, the highest within so many rows either way."""
        # As sliding_window_view, whose checks take longer than the reading.
        runs = np.ndarray((len(layer) - columns + 1, columns), layer.dtype, layer, 0, layer.strides * 2)
        return runs[starts + self.strides[maps] * np.arange(-rows, rows + 1)[:, None]].max(axis=0)

    def _draw(self, layer: Ints, approaches: Sequence[Ints], points: Floats, pieces: Ints | int) -> None:
        points = np.vstack([points, np.ones_like(points[:1])])
        # Maps of one approach share their heights. The last write to a cell stays, so they go lowest first.
        for maps in approaches if points.size else ():
            first, matrices = maps[0, 0], self._matrices[maps]
            heights = (matrices[:, 0, 2] @ points).clip(EMPTY, -EMPTY).astype(np.int16) & ~UNLABELLED | pieces
            order = np.argsort(heights, axis=1, kind="stable")
            rising = points.take(order, axis=1).transpose(1, 0, 2)
            # What falls outside lands on the border, which nothing reads.
            row, column = (
                (matrices[:, :, axis] @ rising).clip(0, 2 * middle).astype(np.int32)
                for axis, middle in enumerate(self._middles[first].tolist())
            )
            row *= int(self.strides[first])
            row += column
            layer[row + self._starts[maps][..., None]] = np.sort(heights, axis=1, kind="stable")[:, None]


def _approaches(frames: Floats, origins: Floats) -> list[Ints]:
    """The maps of each approach, `[approaches, maps]`, in one array for each count of them."""
    changes = (frames[1:, 2] != frames[:-1, 2]).any(axis=1) | origins[1:].any(axis=1)
    firsts = np.flatnonzero(np.append(True, changes))
    counts = np.diff(firsts, append=len(frames))
    return [firsts[counts == count, None] + np.arange(count) for count in {*counts.tolist()}]
