"""Triangle meshes and the primitives that every generated object is made of.

Metres and degrees. x is width, y is depth with the front at -y, and z is up.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from dcc_perception.arrays import Floats, Ints


@dataclass(frozen=True)
class Mesh:
    vertices: Floats
    faces: Ints

    def __add__(self, other: Mesh) -> Mesh:
        return merge([self, other])

    def at(self, x: float = 0, y: float = 0, z: float = 0) -> Mesh:
        return Mesh(self.vertices + np.array([x, y, z]), self.faces)

    def scaled(self, x: float = 1, y: float = 1, z: float = 1) -> Mesh:
        return Mesh(self.vertices * (x, y, z), self.faces)

    def turned(self, axis: str, degrees: float, about: ArrayLike = (0, 0, 0)) -> Mesh:
        pivot = np.asarray(about)
        return Mesh((self.vertices - pivot) @ rotation(axis, degrees).T + pivot, self.faces)


def rotation(axis: str, degrees: float) -> Floats:
    first, second = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.eye(3)
    matrix[[first, first, second, second], [first, second, first, second]] = cos, -sin, sin, cos
    return matrix


def merge(meshes: list[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]),
    )


@cache
def _loft_faces(rings: int, sides: int) -> Ints:
    corner = np.arange(rings * sides).reshape(rings, sides)
    after = np.roll(corner, -1, axis=1)
    lower = np.stack([corner[:-1], after[:-1], after[1:]], axis=-1)
    upper = np.stack([corner[:-1], after[1:], corner[1:]], axis=-1)
    return np.concatenate([lower, upper]).reshape(-1, 3)


def loft(rings: Floats) -> Mesh:
    """A skin over closed rings, `[rings, sides, 3]`."""
    return Mesh(rings.reshape(-1, 3), _loft_faces(*rings.shape[:2]))


@cache
def _section(sides: int, power: float) -> Floats:
    """A unit superellipse: round at power 2, square as the power grows."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.sign(circle) * np.abs(circle) ** (2 / power)


def sweep(outline: Floats, profile: ArrayLike) -> Mesh:
    """An xy outline, scaled and raised to each `(scale, z)` of the profile."""
    scale, z = np.asarray(profile, dtype=float).T
    rings = np.empty((len(z), len(outline), 3))
    rings[..., :2] = scale[:, None, None] * outline
    rings[..., 2] = z[:, None]
    return loft(rings)


def lathe(profile: ArrayLike, power: float = 2, sides: int = 24) -> Mesh:
    """A `(radius, z)` profile turned about z."""
    return sweep(_section(sides, round(power, 1)), profile)


def plate(outline: ArrayLike, thickness: float) -> Mesh:
    corners = np.asarray(outline, dtype=float)
    middle = corners.mean(axis=0)
    profile = [(0, 0), (1, 0), (1, thickness), (0, thickness)]
    return sweep(corners - middle, profile).at(*middle)


_CUBE = Mesh(
    np.array([(x, y, z) for z in (0, 1) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]) * (0.5, 0.5, 1),
    np.concatenate([_loft_faces(2, 4), [(0, 2, 1), (0, 3, 2), (4, 5, 6), (4, 6, 7)]]),
)


def box(width: float, depth: float, height: float) -> Mesh:
    """Centred on z, standing on z = 0, like every solid below."""
    return _CUBE.scaled(width, depth, height)


def cylinder(radius: float, height: float, top: float | None = None, power: float = 2) -> Mesh:
    top = radius if top is None else top
    return lathe([(0, 0), (radius, 0), (top, height), (0, height)], power, sides=16)


def slab(width: float, depth: float, height: float, power: float) -> Mesh:
    """A prism with an oval to rounded-rectangular outline."""
    return lathe([(0, 0), (1, 0), (1, 1), (0, 1)], power).scaled(width / 2, depth / 2, height)


def cushion(width: float, depth: float, height: float, power: float = 2) -> Mesh:
    """An ellipsoid at power 2, and a box with soft edges as the power grows."""
    angles = np.linspace(-np.pi / 2, np.pi / 2, 10)
    radius = np.abs(np.cos(angles)) ** (2 / power)
    radius[[0, -1]] = 0
    z = np.sign(angles) * np.abs(np.sin(angles)) ** (2 / power)
    unit = lathe(np.stack([radius, z + 1], axis=1), power, sides=20)
    return unit.scaled(width / 2, depth / 2, height / 2)


def tube(path: ArrayLike, radius: ArrayLike, wide: float = 1, power: float = 2) -> Mesh:
    """A capped tube along a path, `wide` times broader across the path's plane."""
    points = np.asarray(path, dtype=float)
    tangent = np.gradient(points, axis=0)
    tangent /= np.linalg.norm(tangent, axis=1, keepdims=True) + 1e-12
    candidates = np.eye(3)[[1, 0, 2]]
    across = candidates[np.abs(tangent @ candidates.T).max(axis=0).argmin()]
    across = across - tangent * (tangent @ across)[:, None]
    across /= np.linalg.norm(across, axis=1, keepdims=True) + 1e-12
    section = _section(8, power)
    offsets = section[:, :1] * np.cross(tangent, across)[:, None]
    offsets += section[:, 1:] * across[:, None] * wide
    rings = points[:, None] + offsets * np.reshape(radius, (-1, 1, 1))
    caps = np.repeat(points[[0, -1], None], len(section), axis=1)
    return loft(np.concatenate([caps[:1], rings, caps[1:]]))


def smooth(corners: ArrayLike, rounds: int = 2) -> Floats:
    """A polyline with its corners cut (Chaikin), keeping both ends."""
    points = np.asarray(corners, dtype=float)
    for _ in range(rounds):
        step = np.diff(points, axis=0)
        cuts = np.stack([points[:-1] + step / 4, points[1:] - step / 4], axis=1)
        points = np.concatenate([points[:1], cuts.reshape(-1, points.shape[1])[1:-1], points[-1:]])
    return points


def arc(x_radius: float, z_radius: float, start: float, end: float, power: float = 2) -> Floats:
    """A path in the xz plane, with angles from +x towards +z."""
    angles = np.radians(np.linspace(start, end, 14))
    circle = np.stack([np.cos(angles), 0 * angles, np.sin(angles)], axis=1)
    return np.sign(circle) * np.abs(circle) ** (2 / power) * (x_radius, 0, z_radius)


def corners(width: float, depth: float) -> list[tuple[float, float]]:
    return [(x * width / 2, y * depth / 2) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
