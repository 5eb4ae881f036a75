"""Oriented bounding boxes."""

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.recognition.result import Box
from dcc_perception.vectors import cross

_YAWS = np.radians(np.arange(0, 180, 3))
HEADINGS = np.stack([np.cos(_YAWS), np.sin(_YAWS)], axis=1)
_QUARTER = len(_YAWS) // 2
_PROBES = 256
_TRIMMED, _LEAST = 1.035, 0.85  # times the extent of the points without their strays
_DOUBT, _HIDDEN_DOUBT, _NOISE = 0.05, 0.15, 0.0022  # shares of a side; metres for each metre of distance
_STRAYS = 0.01  # the share of the points, at each end of each side, that the whole box may leave out
_HEADING_PROBES = 128
_OVERHANG_COST, _WALL_COST = 2, 8  # against the cost of a side that looks shorter than its estimate
_FACING_SLOPE = 4  # how soon a side that turns towards the camera is taken to hide all its growth
_DOWNWARDS = 0.7  # the foot is what segmenters cut off


def fit_box(points: Floats, up: Floats | None = None) -> Box:
    """A tight box whose z is `up`, or else the points' thinnest direction, and whose x is long."""
    probes = points[:: 1 + len(points) // _PROBES].T
    probes = probes - probes.sum(axis=1, keepdims=True) / probes.shape[1]
    z, headings = _headings(probes, up)
    along = headings @ probes
    sides = (along.max(axis=1) - along.min(axis=1)).reshape(2, -1)
    turn = int((sides[0] * sides[1]).argmin())
    x = headings[turn + sides.shape[1] * int(sides[:, turn].argmax())]
    axes = np.array([x, cross(z, x), z])
    local = axes @ points.T
    low, high = local.min(axis=1), local.max(axis=1)
    return Box(tuple(((low + high) / 2 @ axes).tolist()), quaternion_of(axes.T), tuple((high - low).tolist()))


def whole_box(
    points: Floats, extents: Floats, errors: Floats, up: Floats | None, viewpoint: Floats | None
) -> Box:
    """Places the network's estimate of the whole object's long, short and vertical sides on what was seen.

    `errors` are the estimate's, as shares. The box grows away from the camera, and down.
    """
    mean = points.sum(axis=0) / len(points)
    offsets = (points - mean).T
    sight = np.zeros(3) if viewpoint is None else viewpoint - mean
    distance = np.sqrt(sight @ sight)
    sight = sight / max(distance, 1e-9)
    order = np.arange(3) if up is not None else np.argsort(-extents)
    sides, errors = extents[order], errors[order]
    z, headings = _headings(offsets, up)

    along = (headings @ offsets[:, :: 1 + len(points) // _HEADING_PROBES]).astype(np.float32)
    seen, hidden = along.max(axis=1) - along.min(axis=1), np.abs(headings @ sight)
    # A side may be longer than it looks only as far as it runs away from the camera.
    long, short = (
        np.maximum(_OVERHANG_COST * (seen - side), (side - seen) * (1 - hidden)) for side in sides[:2]
    )
    x = headings[(long + np.roll(short, _QUARTER) + _WALL_COST * wall_distances(along)).argmin()]

    axes = np.array([x, cross(z, x), z])
    strays = int(len(points) * _STRAYS)
    low, high = np.sort(axes @ offsets, axis=1)[:, [strays, -1 - strays]].T
    measured, facing = np.maximum(high - low, 1e-6) * _TRIMMED, axes @ sight
    # What was seen is a second estimate, poor where a side runs away from the camera, or is thin.
    doubt = _DOUBT + _HIDDEN_DOUBT * (sides > measured) * (facing**2 if distance else 1)
    doubt = doubt + _NOISE * distance / measured
    trust = doubt**2 / (doubt**2 + errors**2)
    size = np.maximum(sides**trust * measured ** (1 - trust), _LEAST * measured)
    towards = np.tanh(_FACING_SLOPE * facing)
    if up is not None and viewpoint is not None:
        towards[2] = _DOWNWARDS
    centre = (low + high - (size - (high - low)) * towards) / 2
    return Box(tuple((centre @ axes + mean).tolist()), quaternion_of(axes.T), tuple(size.tolist()))


def wall_distances(along: Floats) -> Floats:
    """For each of HEADINGS, the mean distance of the points from the nearest side of their rectangle.

    `along` is `HEADINGS @ plan`. Two walls of a carton fit its own rectangle and the one along their
    diagonal equally tightly, so area cannot tell those apart. This can.
    """
    inside = np.minimum(along - along.min(axis=1, keepdims=True), along.max(axis=1, keepdims=True) - along)
    distances = np.minimum(inside[:_QUARTER], inside[_QUARTER:]).sum(axis=1) / along.shape[1]
    return np.concatenate([distances, distances])


def _headings(offsets: Floats, up: Floats | None) -> tuple[Floats, Floats]:
    z = np.linalg.eigh(offsets @ offsets.T)[1][:, 0] if up is None else up / np.sqrt(up @ up)
    first = cross(z, np.eye(3)[np.abs(z).argmin()])
    first /= np.sqrt(first @ first)
    return z, HEADINGS @ np.array([first, cross(z, first)])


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
