"""The box round a whole object, hidden side included."""

from collections.abc import Sequence

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.boxes import (
    QUARTER_TURN,
    Box,
    Cloud,
    axes_of,
    headings_about,
    stacked,
    wall_distances,
)
from dcc_perception.geometry.vectors import lengths

_TRIMMED, _LEAST = 1.035, 0.85  # times the extent of the points without their strays
_DOUBT, _HIDDEN_DOUBT, _NOISE = 0.05, 0.15, 0.0022  # shares of a side; metres for each metre of distance
_ROOM, _MOST_ERROR = 0.3, 0.25  # of a level side's error; a planner is better served by too much
_SAMPLES, _HEADING_STEP = 1536, 16  # with fewer, boxes are noisier and fewer grasps are found
_STRAYS = 15  # of those, at each end of each side, that the whole box may leave out
_ACROSS = np.roll(np.arange(2 * QUARTER_TURN), QUARTER_TURN)
_OVERHANG_COST, _WALL_COST = 2, 8  # against the cost of a side that looks shorter than its estimate
_FACING_SLOPE = 4  # how soon a side that turns towards the camera is taken to hide all its growth
_DOWNWARDS = 0.7  # the foot is what segmenters cut off


def whole_boxes(
    clouds: Sequence[Cloud], extents: Floats, errors: Floats, viewpoints: Sequence[Floats | None]
) -> list[Box]:
    """Places the network's estimates of whole objects' long, short and vertical sides on what was seen.

    `extents` and their `errors`, as shares, are `[clouds, 3]`. A box grows away from the camera, and down.
    """
    offsets, means = stacked(clouds, _SAMPLES)
    sights = (
        np.array([own if eye is None else eye for own, eye in zip(means, viewpoints, strict=True)]) - means
    )
    distances, is_upright = lengths(sights)[:, None], np.array([[cloud.up is not None] for cloud in clouds])
    sights = (sights / np.maximum(distances, 1e-9))[..., None]
    rows, order = np.arange(len(clouds)), np.where(is_upright, np.arange(3), np.argsort(-extents))
    sides, errors = extents[rows[:, None], order], errors[rows[:, None], order]
    z, headings = headings_about(offsets, clouds)

    along = headings.astype(np.float32) @ offsets[..., ::_HEADING_STEP].astype(np.float32)
    seen, hidden = along.max(axis=2) - along.min(axis=2), np.abs(headings @ sights)[..., 0]
    # A side may be longer than it looks only as far as it runs away from the camera.
    missing = sides.T[:2, :, None] - seen
    long, short = np.maximum(-_OVERHANG_COST * missing, missing * (1 - hidden))
    costs = long + short[:, _ACROSS] + _WALL_COST * wall_distances(along)
    axes = axes_of(headings[rows, costs.argmin(axis=1)], z)

    along = np.sort(axes @ offsets)
    low, high = along[..., _STRAYS], along[..., -1 - _STRAYS]
    measured, facing = np.maximum(high - low, 1e-6) * _TRIMMED, (axes @ sights)[..., 0]
    # What was seen is a second estimate, poor where a side runs away from the camera, or is thin.
    doubt = _DOUBT + _HIDDEN_DOUBT * (sides > measured) * np.where(distances > 0, facing**2, 1)
    doubt = doubt + _NOISE * distances / measured
    trust = doubt**2 / (doubt**2 + errors**2)
    sizes = np.maximum(sides**trust * measured ** (1 - trust), _LEAST * measured)
    sizes[:, :2] *= 1 + _ROOM * np.minimum(errors[:, :2], _MOST_ERROR)
    towards = np.tanh(_FACING_SLOPE * facing)
    towards[(is_upright & (distances > 0))[:, 0], 2] = _DOWNWARDS
    centres = (low + high - (sizes - (high - low)) * towards) / 2
    return [*map(Box.of, (centres[:, None] @ axes)[:, 0] + means, axes, sizes)]
