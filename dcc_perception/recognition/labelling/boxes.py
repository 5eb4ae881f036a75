"""Oriented bounding boxes."""

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.recognition.result import Box
from dcc_perception.vectors import cross

_YAWS = np.radians(np.arange(0, 180, 3))
_HEADINGS = np.stack([np.cos(_YAWS), np.sin(_YAWS)], axis=1)
_PROBES = 256


def fit_box(points: Floats, up: Floats | None = None) -> Box:
    """A tight box whose z is `up`, or else the points' thinnest direction, and whose x is long."""
    probes = points[:: 1 + len(points) // _PROBES].T
    probes = probes - probes.sum(axis=1, keepdims=True) / probes.shape[1]
    z = np.linalg.eigh(probes @ probes.T)[1][:, 0] if up is None else up / np.sqrt(up @ up)
    first = cross(z, np.eye(3)[np.abs(z).argmin()])
    first /= np.sqrt(first @ first)
    headings = _HEADINGS @ np.array([first, cross(z, first)])
    along = headings @ probes
    sides = (along.max(axis=1) - along.min(axis=1)).reshape(2, -1)
    turn = int((sides[0] * sides[1]).argmin())
    x = headings[turn + sides.shape[1] * int(sides[:, turn].argmax())]
    axes = np.array([x, cross(z, x), z])
    local = axes @ points.T
    low, high = local.min(axis=1), local.max(axis=1)
    return Box(tuple(((low + high) / 2 @ axes).tolist()), _quaternion(axes.T), tuple((high - low).tolist()))


def _quaternion(rotation: Floats) -> tuple[float, ...]:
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
