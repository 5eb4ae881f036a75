"""Things whose true shape is known, and a depth camera's view of them. The table is z = 0.

A thing is its signed distance: negative inside, in metres. Nothing here comes from the package or from the
generator that it trained on, so neither can change the truth.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

UP = (0, 0, 1)
_TOUCH = 1e-4


class Thing(NamedTuple):
    distance: Callable  # of points, [N, 3]
    corners: np.ndarray  # of boxes that hold it
    colour: tuple = (60, 60, 70)

    def __or__(self, other):
        corners = np.concatenate([self.corners, other.corners])
        return Thing(lambda points: np.minimum(self.distance(points), other.distance(points)), corners)

    def __sub__(self, other):
        return Thing(lambda points: np.maximum(self.distance(points), -other.distance(points)), self.corners)

    def at(self, x=0, y=0, z=0):
        return Thing(lambda points: self.distance(points - (x, y, z)), self.corners + (x, y, z))

    def turned(self, axis, degrees):
        turn = Rotation.from_euler(axis, degrees, degrees=True).as_matrix()
        return Thing(lambda points: self.distance(points @ turn), self.corners @ turn.T)

    def laid_down(self):
        lying = self.turned("y", 90)
        return lying.at(-lying.bounds[:, 0].mean(), 0, -lying.bounds[0, 2])

    @property
    def bounds(self):
        return np.array([self.corners.min(axis=0), self.corners.max(axis=0)])

    def normals(self, points):
        slopes = [self.distance(points + step) - self.distance(points - step) for step in np.eye(3) * _TOUCH]
        return np.transpose(slopes) / np.linalg.norm(slopes, axis=0).clip(1e-12)[:, None]

    def ranges(self, origins, rays):
        """How many of its own lengths each ray goes before it hits; infinite if it misses."""
        origins, rays = np.broadcast_arrays(origins, rays)
        with np.errstate(divide="ignore", invalid="ignore"):
            ends = ((self.bounds + [[-0.001], [0.001]])[:, None] - origins) / rays
        gone, leave = ends.min(axis=0).max(axis=1).clip(0), ends.max(axis=0).min(axis=1)
        speeds, ranges = np.linalg.norm(rays, axis=1), np.full(len(rays), np.inf)
        live = np.flatnonzero(gone < leave)
        while len(live):
            steps = self.distance(origins[live] + gone[live, None] * rays[live])
            hit = steps < _TOUCH
            ranges[live[hit]] = gone[live[hit]]
            gone[live] += np.maximum(steps, 3 * _TOUCH) / speeds[live]
            live = live[~hit & (gone[live] < leave[live])]
        return ranges


def _standing(excess, width, depth, height):
    """`excess` says how far points, taken from the middle, lie beyond each pair of faces."""

    def distance(points):
        beyond = np.array(excess(*(points - (0, 0, height / 2)).T))
        return np.sqrt(np.square(np.maximum(beyond, 0)).sum(axis=0)) + np.minimum(beyond.max(axis=0), 0)

    corners = np.indices((2, 2, 2)).reshape(3, -1).T - (0.5, 0.5, 0)
    return Thing(distance, corners * (width, depth, height))


def block(width, depth, height):
    """Centred on the z axis and standing on z = 0, like the solids below."""
    return _standing(
        lambda x, y, z: (abs(x) - width / 2, abs(y) - depth / 2, abs(z) - height / 2), width, depth, height
    )


def cylinder(radius, height, top=None):
    top = radius if top is None else top
    slope, width = (top - radius) / height, 2 * max(radius, top)

    def excess(x, y, z):
        return (np.hypot(x, y) - (radius + top) / 2 - slope * z) / np.hypot(1, slope), abs(z) - height / 2

    return _standing(excess, width, width, height)


def ring(radius, thickness):
    """With no radius, a ball."""
    width = 2 * radius + thickness
    return _standing(
        lambda x, y, z: [np.hypot(np.hypot(x, y) - radius, z) - thickness / 2], width, width, thickness
    )


def vessel(radius, height, top=None, wall=0.004):
    top = radius if top is None else top
    return cylinder(radius, height, top) - cylinder(radius - wall, height, top - wall).at(z=wall)


def mug(radius=0.04, height=0.095):
    """Its handle points along x."""
    loop = ring(0.3 * height, 0.011).at(z=-0.0055).turned("x", 90).at(radius + 0.003, 0, height / 2)
    return vessel(radius, height) | (loop - cylinder(radius - 0.002, height))


def can(radius=0.033, height=0.115):
    return cylinder(radius, height) - cylinder(radius - 0.003, 0.01).at(z=height - 0.003)


def bottle(radius=0.033, height=0.22):
    shoulder = cylinder(radius, 0.18 * height, 0.013).at(z=0.65 * height)
    return cylinder(radius, 0.65 * height) | shoulder | cylinder(0.014, height)


def around(degrees, distance=0.55, height=0.4):
    """A place for a camera that looks at the origin."""
    return np.array([distance * np.cos(np.radians(degrees)), distance * np.sin(np.radians(degrees)), height])


def aimed(camera, target=(0, 0, 0.05)):
    """The turn from the optical frame of a camera that looks at the target into the table's frame."""
    forward = np.subtract(target, camera)
    right = np.cross(forward, UP)
    axes = np.array([right, np.cross(forward, right), forward])
    return Rotation.from_matrix(axes.T / np.linalg.norm(axes, axis=1))


def scan(thing, camera, rng, pixel=1 / 260, noise=0.0007):
    """The points that a camera sees of the thing. `pixel` is in radians."""
    axes = aimed(camera, thing.bounds.mean(axis=0)).as_matrix().T
    x, y, z = axes @ (thing.corners - camera).T
    columns, rows = np.meshgrid(*(np.arange(side.min(), side.max(), pixel) for side in (x / z, y / z)))
    rays = np.c_[columns.ravel(), rows.ravel(), np.ones(rows.size)] @ axes
    ranges = thing.ranges(camera, rays)
    hit = np.isfinite(ranges)
    return camera + rays[hit] * rng.normal(ranges[hit], noise)[:, None]


def shown(thing, rng, heights=(0.3, 0.6)):
    """The thing turned at random on its spot, its scan, and the camera's place."""
    thing, camera = thing.turned("z", rng.uniform(0, 360)), around(0, height=rng.uniform(*heights))
    return thing, scan(thing, camera, rng), camera


LENS, PIXELS = np.array([[330.0, 0, 159.5], [0, 330.0, 119.5], [0, 0, 1]]), (240, 320)


def photographed(things, camera, turn, rng, noise=0.0007, table=np.inf):
    """The depth in millimetres, and which thing each pixel shows, from 1. `table` is a square one's side."""
    rows, columns = np.indices(PIXELS).reshape(2, -1)
    rays = turn.apply(np.c_[columns, rows, np.ones(rows.size)] @ np.linalg.inv(LENS).T)
    falls = np.minimum(rays[:, 2], -0.1)
    is_on = np.abs(camera[:2] - rays[:, :2] * (camera[2] / falls)[:, None]).max(axis=1) < table / 2
    ground = np.where(rays[:, 2] < -0.1, -(camera[2] + 0.7 * ~is_on) / falls, np.inf)
    ranges = np.array([ground, *(thing.ranges(camera, rays) for thing in things)])
    depth = np.nan_to_num(ranges.min(axis=0) + rng.normal(0, noise, len(rays)), posinf=0)
    return np.rint(1000 * depth).astype(np.uint16).reshape(PIXELS), ranges.argmin(axis=0).reshape(PIXELS)
