"""Finds the upright axis of a round thing, which gives away the side that the camera cannot see."""

from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats

_END = 0.007  # lids and bottoms lie this near the top and the foot, and are no part of the wall
_NOISE = 0.003
_ROUNDS = 3


class Revolution(NamedTuple):
    x: float
    y: float
    misfit: float  # the wall's median distance from the surface, as a share of its radius


def fit_revolution(points: Floats) -> Revolution:
    """`points` are `[3, k]`, in a level scene. The squared radius is a cubic in the height."""
    low, high = points.min(axis=1), points.max(axis=1)
    height = high[2] - low[2]
    wall = points[:, (points[2] > low[2] + _END) & (points[2] < high[2] - _END)]
    x, y, z = wall if height > 4 * _END and wall.shape[1] > 30 else points
    z = (z - low[2]) / max(height, 1e-6) - 0.5
    terms = np.array([2 * x, 2 * y, np.ones_like(z), z, z * z, z * z * z])
    squares, weights = x * x + y * y, np.ones_like(z)

    # Depth cameras flatten a curve, but keep its outline: the fit leans towards what the outline says.
    outlined = np.array([high[0] - (high[1] - low[1]) / 2, (low[1] + high[1]) / 2, 0, 0, 0, 0])
    leaning = np.array([3e-5, 3e-5, 1e-9, 1e-6, 1e-5, 1e-5]) * len(z)
    for _ in range(_ROUNDS):
        weighted = terms * weights
        fit = np.linalg.solve(weighted @ terms.T + np.diag(leaning), weighted @ squares + leaning * outlined)
        radii = np.hypot(x - fit[0], y - fit[1])
        errors = np.abs(squares - fit @ terms) / (2 * radii + _NOISE)
        weights = 1 / (1 + (errors / _NOISE) ** 2)
    return Revolution(float(fit[0]), float(fit[1]), quantile(errors, 0.5) / max(float(radii.mean()), 1e-6))


def quantile(values: Floats, share: float) -> float:
    """numpy's own takes twenty times as long."""
    rank = int(share * (len(values) - 1) + 0.5)
    return float(np.partition(values, rank)[rank])
