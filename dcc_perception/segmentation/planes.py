"""Finds a range image's largest planes, and what rests on them. The camera is at the origin."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.geometry.regions import Plane
from dcc_perception.geometry.vectors import cross
from dcc_perception.segmentation.range_image import NEAREST, RangeImage

MAX_RANGE = 2.5  # metres, of an object or a plane
_MAX_WIDTH = 0.8  # of an object
_SAMPLES, _GUESSES, _PLANES = 2200, 32, 4
_MIN_SHARE, _MIN_SAMPLES = 0.04, 20
_THICKNESS = 0.02
# Each fit takes the samples up to this far above the last, so that it sinks through books and keyboards.
_CEILINGS = (0.002, 0.003, 0.005)
_BAND = 0.012
_FACING = np.cos(np.radians(30))  # a sample's normal with its plane's
_PATCH = 0.04  # metres; a table is one piece at this grain
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_COMPASS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).astype(np.float32)
_AREA_POWER = 1.5
_FEET = (0.015, 0.08)  # heights at which objects show that they rest on a plane


class Patch(NamedTuple):
    """The part of a plane that a picture shows."""

    axes: Floats  # [3, 3], as rows; the last is the normal, towards the camera
    plane: Plane
    members: Mask  # of the samples; the plane's largest piece only
    reach: Floats  # of that piece, in each direction of the compass
    span: float  # of the part of it that faces the same way

    def heights(self, points: Floats) -> Floats:
        """`points` is `[3, count]`, here and below."""
        return self.plane.heights(points.T)

    def overhang(self, places: Floats) -> Floats:
        """How far `[2, count]` places along the first two axes lie beyond the outline; negative within it."""
        return (_COMPASS @ places - self.reach[:, None]).max(axis=0)


def standing_out(points: Floats, planes: list[Patch]) -> Mask:
    """The points that are on no plane too wide for an object."""
    loose = np.ones(points.shape[1], bool)
    for plane in planes:
        if plane.span > _MAX_WIDTH:
            loose &= np.abs(plane.heights(points)) > _FEET[0]
    return loose


def feet_on(plane: Patch, things: Floats) -> int:
    """How many of the points lie just above the plane."""
    heights = plane.heights(things)
    low = things.compress((heights > _FEET[0]) & (heights < _FEET[1]), axis=1)
    return int(np.count_nonzero(plane.overhang(plane.axes[:2] @ low) < 0))


def merit(plane: Patch, things: Floats) -> float:
    return float((feet_on(plane, things) + 1) * np.count_nonzero(plane.members) ** _AREA_POWER)


def sample(image: RangeImage) -> tuple[Ints, Floats, Floats]:
    """A few thousand flat cells, with their points and their normals (0 where neighbours are missing)."""
    height, width = image.depth.shape
    step = max(1, round((height * width / _SAMPLES) ** 0.5))
    cells = np.arange(0, height, step)[:, None] * width + np.arange(0, width, step)
    grid = image.points(cells)
    ranges = np.sqrt((grid * grid).sum(axis=0))
    grid[:, ~((image.depth.take(cells) > 0) & (ranges > NEAREST) & (ranges < MAX_RANGE))] = np.nan
    across, down = np.zeros((2, *grid.shape), np.float32)
    across[:, :, 1:-1] = grid[:, :, 2:] - grid[:, :, :-2]
    down[:, 1:-1] = grid[:, 2:] - grid[:, :-2]
    valid = np.flatnonzero(np.isfinite(grid[0]))
    points, (ax, ay, az), (dx, dy, dz) = (own.reshape(3, -1).take(valid, 1) for own in (grid, across, down))
    normals = np.array([ay * dz - az * dy, az * dx - ax * dz, ax * dy - ay * dx])
    normals /= np.sqrt((normals * normals).sum(axis=0)) * -np.sign((normals * points).sum(axis=0))
    normals[:, ~np.isfinite(normals).all(axis=0)] = 0
    return cells.ravel()[valid], points, normals


def largest_planes(points: Floats, normals: Floats) -> list[Patch]:
    """Each guess is the plane that touches one sample. The guess with most samples on it is refined."""
    free = np.asarray(normals.any(axis=0))
    enough = max(_MIN_SAMPLES, _MIN_SHARE * np.count_nonzero(free))
    planes = []
    for _ in range(_PLANES):
        rows = np.flatnonzero(free)
        if len(rows) < enough:
            break
        own, facing = points.take(rows, axis=1), normals.take(rows, axis=1)
        seeds = (2 * np.arange(_GUESSES) + 1) * len(rows) // (2 * _GUESSES)
        guesses = facing[:, seeds].T
        heights = guesses @ own - (guesses * own[:, seeds].T).sum(axis=1, keepdims=True)
        alike = guesses @ facing > _FACING
        on_guess = (np.abs(heights) < _THICKNESS) & alike
        counts = on_guess.sum(axis=1, dtype=np.int32)
        best = counts.argmax()
        if counts[best] < enough / 2:
            break
        fitted = _lowest_fit(own.compress(alike[best], axis=1), on_guess[best, alike[best]])
        plane = _outlined(fitted, points, free & (fitted.normal @ normals > _FACING))
        free[rows[on_guess[best]]] = False
        free &= np.abs(fitted.normal @ points + fitted.offset) > _THICKNESS
        if plane is not None and np.count_nonzero(plane.members) >= enough:
            planes.append(plane)
    return planes


def _lowest_fit(points: Floats, on_plane: Mask) -> Plane:
    for ceiling in _CEILINGS:
        fitted = Plane.through(points.compress(on_plane, axis=1))
        heights = fitted.normal @ points + fitted.offset
        on_plane = (heights < ceiling) & (heights > -_THICKNESS)
        if np.count_nonzero(on_plane) < _MIN_SAMPLES:
            break
    return fitted


def _outlined(fitted: Plane, points: Floats, facing: Mask) -> Patch | None:
    normal, offset = fitted
    members = np.abs(normal @ points + offset) < _BAND
    if not members.any():
        return None
    along = cross(normal, np.eye(3)[np.abs(normal).argmin()])
    along /= np.linalg.norm(along)
    axes = np.array([along, cross(normal, along), normal], np.float32)
    members[members] = _largest_piece(axes[:2] @ points.compress(members, axis=1))
    along_compass = (_COMPASS @ axes[:2]) @ points.compress(members, axis=1)
    if not facing[members].any():
        return None
    span = np.ptp(along_compass[: len(_COMPASS) // 2].compress(facing[members], axis=1), axis=1).max()
    return Patch(axes, Plane(axes[2], offset), members & facing, along_compass.max(axis=1), float(span))


def _largest_piece(places: Floats) -> Mask:
    """Whatever else a plane happens to cut through is no part of it."""
    rows, columns = ((places - places.min(axis=1, keepdims=True)) / _PATCH).astype(int)
    covered = np.zeros((rows.max() + 2, columns.max() + 2), bool)
    covered[rows, columns] = covered[rows + 1, columns] = covered[rows, columns + 1] = True
    pieces = ndimage.label(covered, np.ones((3, 3), bool))[0][rows, columns]
    return pieces == np.bincount(pieces).argmax()
