"""Rigid motions, as 4x4 matrices and x, y, z, w quaternions. scipy's Rotation is slow on one at a time."""

from collections.abc import Sequence
from math import acos, hypot, sin

import numpy as np

from dcc_perception.arrays import Floats

Quaternion = Sequence[float]


def matrix_of(shift: Sequence[float], turn: Quaternion) -> Floats:
    x, y, z, w = _unit(turn)
    return np.array(
        [
            (1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), shift[0]),
            (2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), shift[1]),
            (2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), shift[2]),
            (0, 0, 0, 1),
        ]
    )


def inverse(motion: Floats) -> Floats:
    back = np.eye(4)
    back[:3, :3] = motion[:3, :3].T
    back[:3, 3] = -motion[:3, 3] @ motion[:3, :3]
    return back


def moved(points: Floats, motion: Floats) -> Floats:
    return points @ motion[:3, :3].T + motion[:3, 3]


def product(second: Quaternion, first: Quaternion) -> tuple[float, ...]:
    (a, b, c, d), (x, y, z, w) = second, first
    return (
        d * x + a * w + b * z - c * y,
        d * y - a * z + b * w + c * x,
        d * z + a * y - b * x + c * w,
        d * w - a * x - b * y - c * z,
    )


def slerp(start: Quaternion, end: Quaternion, share: float) -> Quaternion:
    """That share of the shorter way from one turn to the other. It is not of unit length."""
    pairs = list(zip(_unit(start), _unit(end), strict=True))
    cosine = sum(a * b for a, b in pairs)
    angle = max(acos(min(abs(cosine), 1)), 1e-9)
    early, late = sin((1 - share) * angle), sin(share * angle) * (1 if cosine >= 0 else -1)
    return [early * a + late * b for a, b in pairs]


def _unit(turn: Quaternion) -> Quaternion:
    length = hypot(*turn)
    return [value / length for value in turn]


def quaternion_of(rotation: Floats) -> tuple[float, ...]:
    """scipy's conversion takes longer than the rest of the box."""
    (a, b, c), (d, e, f), (g, h, i) = rotation.tolist()
    # Each row is the quaternion times one of its own components; the largest is the safest.
    rows = [
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    ]
    best = max(range(4), key=lambda row: rows[row][row])
    return tuple(value / (2 * rows[best][best] ** 0.5) for value in rows[best])
