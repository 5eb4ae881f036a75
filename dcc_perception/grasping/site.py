"""An object and what lies near it, thinned and levelled: z is up, and x faces the camera's side."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.points import spread, subsample
from dcc_perception.geometry.regions import Plane
from dcc_perception.geometry.vectors import UP, cross
from dcc_perception.geometry.voxels import one_per_cell
from dcc_perception.grasping.obstacles import Clearance

UNLABELLED = 7  # among the pieces, of which there are fewer
LARGEST = 0.32  # metres from its middle
_DENSE, _OWN, _FINEST = 6000, 1000, 0.003  # points; points; metres
_NEAR, _FAR, _COARSE = 0.05, 0.2, 0.018  # metres: from the object, twice; between far points
_SHADOW, _MOST_OTHERS = 0.16, 1500
_SPREAD = spread(_MOST_OTHERS).astype(np.float32)
_ON_THE_FLOOR = 0.003
_SHARP_POINTS = 300


@dataclass(frozen=True, eq=False)
class Site:
    axes: Floats  # [3, 3]: the rows are this frame's axes in the input's
    origin: Floats  # the middle of the box
    sides: Floats  # of that box, along these axes
    dense: Floats  # [3, N]: more of the object's points
    points: Floats  # [3, K]: evenly spaced ones
    pieces: Ints  # [K]
    sharp: Mask  # [K]
    spacing: float
    neighbours: Callable[[], Floats]  # [3, M]; a thing that is all blade never asks
    floor: Plane  # a support, or else a plane under the lowest points
    table_known: bool
    upright: bool  # if not, z is a stand-in
    camera: Floats  # zero if that is not known

    @cached_property
    def distance(self) -> float:
        return float(np.sqrt(self.camera @ self.camera))

    @cached_property
    def sight(self) -> Floats:
        """Towards the camera; zero if that is not known."""
        return self.camera / max(self.distance, 1e-9)

    @cached_property
    def others(self) -> Floats:
        """`[3, M]`: what may not be touched, and some of the space that it hides."""
        return _others(self.neighbours(), self.sides, self.floor, self.camera)

    @cached_property
    def edge(self) -> Floats:
        """`[N, 3]`: some of the sharp points."""
        return subsample(self.points.T[self.sharp], _SHARP_POINTS)

    def alone(self) -> "Site":
        return replace(self, neighbours=lambda: self.points[:, :0])


def site_of(
    points: Floats, pieces: Ints, sharp: Mask, box: Box, clearance: Clearance, table: Plane | None
) -> Site | None:
    """Of the object, or of the piece of it, that `box` holds. `points` are `[N, 3]`, and valid."""
    obstacles, origin = clearance.obstacles, np.array(box.center)
    radius = min(float(np.linalg.norm(box.size)) / 2 + _NEAR * 2, LARGEST)
    offsets = np.subtract(points.T, origin[:, None], order="C").clip(-9, 9).astype(np.float32)
    rows = subsample(np.flatnonzero(np.einsum("ij,ij->j", offsets, offsets) < radius**2), _DENSE)
    if not len(rows):
        return None
    up = obstacles.up if obstacles.up is not None or table is None else table.normal
    camera = np.zeros(3) if obstacles.viewpoint is None else obstacles.viewpoint - origin
    axes = _axes(box, up, camera)
    turn = axes.astype(np.float32)
    dense, camera = turn @ offsets.take(rows, axis=1), axes @ camera

    spacing, kept = _FINEST, one_per_cell(dense, _FINEST)
    while len(kept) > _OWN * 1.2:
        spacing *= (len(kept) / _OWN) ** 0.55
        kept = one_per_cell(dense, spacing)
    if table is not None and table.normal @ axes[2] > 0.5:
        floor, known = Plane(axes @ table.normal, float(table.heights(origin))), True
    else:
        heights = np.sort(axes[2] @ subsample(offsets.T, 1024).T)
        floor, known = Plane(UP, -float(heights[len(heights) // 100])), False
    return Site(
        axes=axes,
        origin=origin,
        sides=np.abs(axes @ box.axes.T) @ box.size,
        dense=dense,
        points=dense.take(kept, axis=1),
        pieces=pieces[rows[kept]],
        sharp=sharp[rows[kept]],
        spacing=spacing,
        neighbours=lambda: turn @ clearance.neighbours(origin, radius + _FAR),
        floor=floor,
        table_known=known,
        upright=up is not None,
        camera=camera,
    )


def _others(points: Floats, sides: Floats, floor: Plane, camera: Floats) -> Floats:
    """Only the fingers go close by the object, so what lies farther off is thinned more."""
    half = sides.astype(np.float32)[:, None] / 2

    def thinned(some: Floats) -> Floats:
        beyond = (np.abs(some) - half).max(axis=0)
        wanted = (floor.heights(some.T) > _ON_THE_FLOOR) & (beyond < _FAR)
        near, far = (some.compress(wanted & flags, axis=1) for flags in (beyond < _NEAR, beyond >= _NEAR))
        return subsample(np.hstack([near, far.take(one_per_cell(far, _COARSE), axis=1)]).T, _MOST_OTHERS).T

    seen = thinned(points)
    if not (camera.any() and seen.size):
        return seen
    rays = seen - camera.astype(np.float32)[:, None]
    lengths = (
        _SHADOW * np.square(_SPREAD[: seen.shape[1]]) / np.sqrt(np.einsum("ij,ij->j", rays, rays) + 1e-9)
    )
    return np.hstack([seen, thinned(seen + rays * lengths)])


def _axes(box: Box, up: Floats | None, camera: Floats) -> Floats:
    own, size = box.axes, np.array(box.size)
    if up is None:
        # A flat thing lies on its broad side; of anything else, only the camera's side is known to be free.
        thinnest, is_flat = own[size.argmin()], size.min() < 0.2 * size.max()
        up = np.copysign(1, thinnest @ camera) * thinnest if is_flat or not camera.any() else camera
    z = up / np.sqrt(up @ up)
    level = own[np.argsort(np.abs(own @ z))[:2]]
    x = level[np.abs(level @ camera).argmax()]
    x = np.copysign(1, x @ camera) * (x - z * (x @ z))
    x /= np.sqrt(x @ x)
    return np.array([x, cross(z, x), z])
