"""Tells a camera's whole picture from one object cut out of it."""

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.recognition.preprocessing.points import valid_rows
from dcc_perception.vectors import lengths

_MIN_POINTS = 3000
_MIN_IMAGE = 160 * 120
# Depth cameras see at least 57 by 43 degrees; a scene fills most of that.
_FIELD = np.tan(np.radians([32, 45]) / 2) * 2
_GRID = 8
WHOLE_SCENE = "this is a whole scene, not one object; launch with segment:=true, or replay with --segment"


def is_whole_scene(points: Floats, viewpoint: Floats | None, *, organised: bool = False) -> bool:
    """With no viewpoint, the camera is taken to be at the origin."""
    if len(points) < _MIN_POINTS:
        return False
    probes = points[np.random.default_rng(0).integers(len(points), size=1024)]
    valid = valid_rows(probes)
    if valid.sum() < 200:
        return False
    rays = probes[valid].astype(float).clip(-1e9, 1e9) - (0 if viewpoint is None else viewpoint)
    size = np.sqrt(rays.var(axis=0).sum())
    if size < 0.15:
        return False
    if organised and len(points) >= _MIN_IMAGE and valid.mean() > 0.6 and size > 0.2:
        return True
    ranges = lengths(rays) + 1e-9
    rays /= ranges[:, None]
    local = rays @ np.linalg.eigh(rays.T @ rays)[1]
    if np.abs(np.sign(local[:, 2]).mean()) < 1 or np.abs(local[:, 2]).min() < 0.3:
        return False
    image = local[:, :2] / local[:, 2:]
    low, high = np.percentile(image, (1, 99), axis=0)
    if (np.sort(high - low) < _FIELD).any():
        return False
    cells = np.histogram2d(image[:, 0], image[:, 1], _GRID, np.stack([low, high], axis=1))[0]
    near, far = np.percentile(ranges, (3, 97))
    return bool((cells > 0).mean() > 0.7 and far > 1.5 * near)
