"""The box round a whole object, hidden side included."""

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.boxes import QUARTER_TURN, Box, headings_about, wall_distances
from dcc_perception.geometry.points import subsample
from dcc_perception.geometry.vectors import cross

_TRIMMED, _LEAST = 1.035, 0.85  # times the extent of the points without their strays
_DOUBT, _HIDDEN_DOUBT, _NOISE = 0.05, 0.15, 0.0022  # shares of a side; metres for each metre of distance
_ROOM, _MOST_ERROR = 0.3, 0.25  # of a level side's error; a planner is better served by too much
_STRAYS = 0.01  # the share of the points, at each end of each side, that the whole box may leave out
_HEADING_SAMPLES = 128
_OVERHANG_COST, _WALL_COST = 2, 8  # against the cost of a side that looks shorter than its estimate
_FACING_SLOPE = 4  # how soon a side that turns towards the camera is taken to hide all its growth
_DOWNWARDS = 0.7  # the foot is what segmenters cut off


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
    z, headings = headings_about(offsets, up)

    along = (headings @ subsample(offsets.T, _HEADING_SAMPLES).T).astype(np.float32)
    seen, hidden = along.max(axis=1) - along.min(axis=1), np.abs(headings @ sight)
    # A side may be longer than it looks only as far as it runs away from the camera.
    long, short = (
        np.maximum(_OVERHANG_COST * (seen - side), (side - seen) * (1 - hidden)) for side in sides[:2]
    )
    x = headings[(long + np.roll(short, QUARTER_TURN) + _WALL_COST * wall_distances(along)).argmin()]

    axes = np.array([x, cross(z, x), z])
    strays = int(len(points) * _STRAYS)
    low, high = np.sort(axes @ offsets, axis=1)[:, [strays, -1 - strays]].T
    measured, facing = np.maximum(high - low, 1e-6) * _TRIMMED, axes @ sight
    # What was seen is a second estimate, poor where a side runs away from the camera, or is thin.
    doubt = _DOUBT + _HIDDEN_DOUBT * (sides > measured) * (facing**2 if distance else 1)
    doubt = doubt + _NOISE * distance / measured
    trust = doubt**2 / (doubt**2 + errors**2)
    size = np.maximum(sides**trust * measured ** (1 - trust), _LEAST * measured)
    size[:2] *= 1 + _ROOM * np.minimum(errors[:2], _MOST_ERROR)
    towards = np.tanh(_FACING_SLOPE * facing)
    if up is not None and viewpoint is not None:
        towards[2] = _DOWNWARDS
    centre = (low + high - (size - (high - low)) * towards) / 2
    return Box.of(centre @ axes + mean, axes, size)
