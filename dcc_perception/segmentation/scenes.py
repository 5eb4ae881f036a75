"""Tells a camera's whole picture from one object cut out of it."""

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.points import valid_rows
from dcc_perception.geometry.vectors import lengths

WHOLE_SCENE = "this is a whole scene, not one object; launch with segment:=true, or replay with --segment"

_MIN_POINTS = 3000
_SUBSAMPLE, _MIN_VALID = 1024, 200
# Root-mean-square radii, in metres. Past the largest the unit is wrong, and the recognizer says so.
_MIN_RADIUS, _MIN_IMAGE_RADIUS, MAX_RADIUS = 0.15, 0.2, 10.0
_MIN_IMAGE = 160 * 120
_FULL_IMAGE = 0.6  # the share of valid pixels; a masked object leaves fewer
# Depth cameras see at least 57 by 43 degrees; a scene fills most of that.
_FIELD = np.tan(np.radians([32, 45]) / 2) * 2
_WIDEST_COSINE = 0.3  # of a ray with the camera's axis
_GRID, _FULL_GRID = 8, 0.7
_DEEP = 1.5  # far over near
_FARTHEST = 1e9  # so that squares stay finite


def is_whole_scene(points: Floats, viewpoint: Floats | None, *, organised: bool = False) -> bool:
    """With no viewpoint, the camera is taken to be at the origin."""
    if len(points) < _MIN_POINTS:
        return False
    samples = points[np.random.default_rng(0).integers(len(points), size=_SUBSAMPLE)]
    valid = valid_rows(samples)
    if valid.sum() < _MIN_VALID:
        return False
    size = radius(samples[valid])
    if not _MIN_RADIUS < size < MAX_RADIUS:
        return False
    if organised and len(points) >= _MIN_IMAGE and valid.mean() > _FULL_IMAGE and size > _MIN_IMAGE_RADIUS:
        return True
    rays = samples[valid].astype(float).clip(-_FARTHEST, _FARTHEST) - (0 if viewpoint is None else viewpoint)
    ranges = lengths(rays).clip(min=1 / _FARTHEST)
    near, far = np.percentile(ranges, (3, 97))
    return bool(far > _DEEP * near) and _fill_a_picture(rays / ranges[:, None])


def radius(points: Floats) -> float:
    """The root-mean-square distance from the points' mean."""
    return float(np.sqrt(points.astype(float).clip(-_FARTHEST, _FARTHEST).var(axis=0).sum()))


def _fill_a_picture(directions: Floats) -> bool:
    axes = np.linalg.eigh(directions.T @ directions)[1]  # the camera's own axis comes last
    local = directions @ axes
    forward = local[:, 2:] * np.sign(local[0, 2])
    if forward.min() < _WIDEST_COSINE:
        return False
    image = local[:, :2] / forward
    low, high = np.percentile(image, (1, 99), axis=0)
    if (np.sort(high - low) < _FIELD).any():
        return False
    cells = np.histogram2d(image[:, 0], image[:, 1], _GRID, np.stack([low, high], axis=1))[0]
    return bool((cells > 0).mean() > _FULL_GRID)
