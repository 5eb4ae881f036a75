"""Everything that a camera sees, and whether a gripper can reach a grasp through it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.frame import BACKGROUND
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.poses import matrix_of
from dcc_perception.geometry.regions import Plane
from dcc_perception.geometry.voxels import one_per_cell
from dcc_perception.grasping.gripper import Gripper
from dcc_perception.results import Grasp

WAY_IN = 0.1  # metres of straight approach that must be clear
_MARGIN = 0.002
_FRINGE = 0.006  # a mask leaves out this much of its object's outline
_SOLID = 0.5  # how far a thing may go on behind the surface that is seen of it
_TABLE = 0.004  # lower points are the table's noise; the planner keeps the gripper above its plane
_STRAYS = 2  # so few points in the way are noise
_THINNED = 0.007  # metres between the points that the search is given
MOST_POINTS = 110_000  # every third of 640x480
_CORNERS = np.array(list(product((False, True), repeat=3)))


@dataclass(frozen=True, eq=False)
class Obstacles:
    points: Floats  # [3, N], all valid
    owners: Ints  # [N]: each point's object, or BACKGROUND
    viewpoint: Floats | None = None  # without it, nothing is known to be hidden
    up: Floats | None = None
    is_dense: bool = False  # a whole frame; otherwise another object may be few points, and each counts

    def without_table(self, table: Plane) -> "Obstacles":
        heights = table.normal.astype(self.points.dtype) @ self.points + table.offset
        kept = np.flatnonzero((heights > _TABLE) | (self.owners != BACKGROUND))
        return replace(self, points=self.points.take(kept, axis=1), owners=self.owners.take(kept))

    def near(self, corners: Floats) -> Ints:
        """The rows that may lie among these points or hide them."""
        centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
        radius = float(np.linalg.norm(corners - centre, axis=1).max())
        if self.viewpoint is None:
            return np.flatnonzero((np.abs(self.points - centre[:, None]) < radius).all(axis=0))
        sight = centre - self.viewpoint
        grazing = np.sqrt(sight @ sight - radius**2) if sight @ sight > radius**2 else -np.inf
        near = sight.astype(np.float32) @ self.rays > float(grazing)
        if self.up is not None and (lowest := float(((corners - self.viewpoint) @ self.up).min())) < 0:
            near &= self._heights > lowest
        return np.flatnonzero(near)

    @cached_property
    def thinned(self) -> tuple[Ints, Floats]:
        """Rows, and their points."""
        rows = one_per_cell((self.points - self.points[:, :1]).clip(-99, 99), _THINNED)
        return rows, self.points.take(rows, axis=1)

    @cached_property
    def rays(self) -> Floats:
        """Unit vectors from the camera, `[3, N]`."""
        return self._offsets / np.sqrt(np.einsum("ij,ij->j", self._offsets, self._offsets) + 1e-12)

    @cached_property
    def _offsets(self) -> Floats:
        assert self.viewpoint is not None
        offsets = self.points - self.viewpoint[:, None] if self.viewpoint.any() else self.points
        return offsets.astype(np.float32, copy=False)

    @cached_property
    def _heights(self) -> Floats:
        assert self.up is not None
        return self.up.astype(np.float32) @ self._offsets


class Clearance(NamedTuple):
    """The obstacles as they stand to one object."""

    obstacles: Obstacles
    owner: int
    box: Box | None  # round what is seen of it

    def neighbours(self, origin: Floats, radius: float) -> Floats:
        """Some of the points of other things that lie so near, as `[3, N]` from the origin."""
        rows, points = self.obstacles.thinned
        offsets = (points - origin[:, None]).clip(-9, 9).astype(np.float32)
        near = np.flatnonzero(np.einsum("ij,ij->j", offsets, offsets) < radius**2)
        offsets = offsets.take(near, axis=1)
        return offsets.compress(self._is_foreign(rows[near], offsets, origin), axis=1)

    def allows(self, grasps: Sequence[Grasp], gripper: Gripper) -> Mask:
        """Which grasps touch nothing on their way in, and close on nothing but the object.

        Another thing's point stands for the solid behind it too, since a carton may show only its front.
        """
        if not grasps or not len(self.obstacles.owners):
            return np.ones(len(grasps), bool)
        poses = np.array([matrix_of(grasp.position, grasp.quaternion) for grasp in grasps])
        blocks = gripper.blocks(np.array([grasp.width for grasp in grasps]), _MARGIN, WAY_IN)
        low, high = blocks[:, :, 0].min(axis=1), blocks[:, :, 1].max(axis=1)
        axes, origin = poses[:, :3, :3].transpose(0, 2, 1), poses[0, :3, 3]
        corners = np.where(_CORNERS, high[:, None], low[:, None]) @ axes + poses[:, None, :3, 3]
        rows = self.obstacles.near(corners.reshape(-1, 3))
        offsets = (self.obstacles.points.take(rows, axis=1) - origin[:, None]).astype(np.float32)
        foreign = self._is_foreign(rows, offsets, origin)

        # In each gripper's frame, [grasps, 3, rows].
        turns = axes.astype(np.float32)
        starts = turns @ offsets - (axes @ (poses[:, :3, 3] - origin)[..., None]).astype(np.float32)
        ends = starts
        if self.obstacles.viewpoint is not None:
            ends = starts + turns @ (self.obstacles.rays.take(rows, axis=1) * foreign * np.float32(_SOLID))
        low, high = low.astype(np.float32), high.astype(np.float32)
        within = (np.maximum(starts, ends) > low[..., None]) & (np.minimum(starts, ends) < high[..., None])
        grasp, row = np.divmod(np.flatnonzero(within[:, 0] & within[:, 1] & within[:, 2]), len(rows))
        places = (grasp * 3 + np.arange(3)[:, None]) * len(rows) + row
        bounds = blocks.astype(np.float32).transpose(2, 3, 1, 0).take(grasp, axis=3)
        crossed = _crosses(starts.take(places), ends.take(places), bounds)
        hits = crossed[:-1].any(axis=0) | (crossed[-1] & foreign[row])
        weights = 1 + _STRAYS * foreign[row[hits]] * (not self.obstacles.is_dense)
        return np.bincount(grasp[hits], weights, len(grasps)) <= _STRAYS

    def _is_foreign(self, rows: Ints, offsets: Floats, origin: Floats) -> Mask:
        owners = self.obstacles.owners.take(rows)
        foreign = owners != self.owner
        if self.box:
            pose = matrix_of((self.box.center - origin).tolist(), self.box.quaternion).astype(np.float32)
            inside = (
                np.abs(pose[:3, :3].T @ (offsets - pose[:3, 3:]))
                < np.array(self.box.size)[:, None] / 2 + _FRINGE
            )
            foreign &= (owners != BACKGROUND) | ~inside.all(axis=0)
        return foreign


def _crosses(starts: Floats, ends: Floats, bounds: Floats) -> Mask:
    """Whether each line meets each of its own blocks. Lines are `[3, N]`, and bounds `[2, 3, blocks, N]`."""
    steps = ends - starts
    shares = (bounds - starts[:, None]) * (1 / np.where(steps == 0, np.float32(1e-12), steps))[:, None]
    first, last = np.minimum(*shares), np.maximum(*shares)
    return first.max(axis=0, initial=0) <= last.min(axis=0, initial=1)
