"""A depth camera's view of boxes and cans. The table is z = 0, and the camera looks along x."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

WOOD = (180, 130, 90)


class Solid(NamedTuple):
    centre: tuple  # of its base
    size: tuple
    colour: tuple = (40, 60, 160)
    turn: float = 0.0
    round: bool = False

    def ranges(self, origin, rays):
        cos, sin = np.cos(self.turn), np.sin(self.turn)
        to_unit = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) * 2 / np.array(self.size)
        start, rays = (origin - self.centre) @ to_unit - (0, 0, 1), rays @ to_unit
        ends = (-1 - start) / rays, (1 - start) / rays
        enter, leave = np.minimum(*ends).max(axis=1), np.maximum(*ends).min(axis=1)
        if self.round:
            a, b = np.square(rays[:, :2]).sum(axis=1), rays[:, :2] @ start[:2]
            root = np.sqrt(b * b - a * (start[:2] @ start[:2] - 1))
            enter, leave = np.maximum(enter, (-b - root) / a), np.minimum(leave, (root - b) / a)
        return np.where((enter < leave) & (enter > 0), enter, np.inf)


TABLE = Solid((0.8, 0, -0.03), (1.0, 1.4, 0.03), WOOD)
FLOOR = Solid((1, 0, -0.8), (8, 8, 0.05), (90, 90, 90))
WALL = Solid((1.35, 0, -0.8), (0.1, 6, 3), (220, 220, 220))


class View(NamedTuple):
    depth: np.ndarray
    intrinsics: np.ndarray
    colour: np.ndarray
    truth: np.ndarray  # each thing's place in the list, from 1
    to_world: np.ndarray

    @property
    def up(self):
        return self.to_world[2, :3]

    @property
    def points(self):
        rows, columns = np.indices(self.depth.shape)
        rays = np.stack([columns, rows, np.ones_like(rows)], axis=-1) @ np.linalg.inv(self.intrinsics).T
        return (rays * self.depth[..., None]).astype(np.float32)

    def overlaps(self, ids):
        """Each thing's best IoU with a segment."""
        things = [(self.truth == number) & (self.depth > 0) for number in range(1, self.truth.max() + 1)]
        segments = [ids == number for number in range(1, ids.max() + 1)]
        return [max([0, *((own & cut).sum() / (own | cut).sum() for cut in segments)]) for own in things]


def view(*things, room=(TABLE, FLOOR, WALL), size=(480, 640), at=(0, 0, 0.6), tilt=0.7, noise=0.001):
    focal = 0.85 * size[1]
    intrinsics = np.array([[focal, 0, size[1] / 2], [0, focal, size[0] / 2], [0, 0, 1]])
    cos, sin = np.cos(tilt), np.sin(tilt)
    to_world = np.array([[0, -sin, cos, at[0]], [-1, 0, 0, at[1]], [0, -cos, -sin, at[2]], [0, 0, 0, 1]])
    rows, columns = np.indices(size).reshape(2, -1)
    rays = np.c_[columns, rows, np.ones_like(rows)] @ (to_world[:3, :3] @ np.linalg.inv(intrinsics)).T
    solids = [*things, *room]
    with np.errstate(all="ignore"):
        ranges = np.array([solid.ranges(np.array(at), np.asfortranarray(rays)) for solid in solids])
    hit, depth = ranges.argmin(axis=0).reshape(size), ranges.min(axis=0).reshape(size)
    depth[np.isinf(depth)] = 0
    rng = np.random.default_rng(0)
    ripple = ndimage.gaussian_filter(rng.normal(size=size), size[1] / 320)
    depth += noise * depth**2 * ripple / ripple.std()
    colour = np.array([solid.colour for solid in solids])[hit] + rng.integers(-3, 4, (*size, 3))
    truth = np.where(hit < len(things), hit + 1, 0)
    return View(depth.astype(np.float32), intrinsics, colour.astype(np.uint8), truth, to_world)
