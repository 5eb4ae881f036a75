"""Small operations on 3D vectors."""

import numpy as np
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats

UP = np.array([0.0, 0.0, 1.0])
_NEXT = np.array([1, 2, 0])


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def cross(a: Floats, b: Floats) -> Floats:
    """numpy's own takes ten times as long on single vectors."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def crosses(a: Floats, b: Floats) -> Floats:
    """Of the rows of two `[N, 3]`."""
    return (a * b.take(_NEXT, axis=1) - a.take(_NEXT, axis=1) * b).take(_NEXT, axis=1)


def standing(points: Floats, up: Floats) -> Floats:
    """The points turned about the origin, so that `up` becomes z."""
    axis = cross(up, UP) if up[:2].any() else np.array([1.0, 0.0, 0.0])
    angle = np.arctan2(np.hypot(up[0], up[1]), up[2])
    return Rotation.from_rotvec(axis / np.linalg.norm(axis) * angle).apply(points)
