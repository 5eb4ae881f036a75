"""Checks and thins points."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dcc_perception.arrays import Floats, Mask
from dcc_perception.errors import DccError

MIN_POINTS = 32
MAX_POINTS = 20_000_000
TOO_FEW_POINTS = f"too few valid points to judge; an object needs {MIN_POINTS}"
_QUERIES = 48
Rows = TypeVar("Rows", bound=NDArray[Any])
_GOLDEN = (5**0.5 - 1) / 2


def as_points(cloud: ArrayLike) -> Floats:
    try:
        points = np.asarray(cloud)
        if points.dtype not in (np.float32, np.float64):
            points = points.astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise DccError("points must be an [N, 3] array of numbers") from error
    if points.size == 0:
        return points.reshape(0, 3)
    if points.ndim != 2 or points.shape[1] != 3:
        raise DccError(f"points must be [N, 3], not {list(points.shape)}; pass x, y and z only")
    if len(points) > MAX_POINTS:
        raise DccError(f"{len(points):,} points; the limit is {MAX_POINTS:,}, so subsample them")
    return points


def as_vector(value: ArrayLike | None, name: str) -> Floats | None:
    if value is None:
        return None
    try:
        vector = np.asarray(value, dtype=np.float64).reshape(3)
    except (TypeError, ValueError) as error:
        raise DccError(f"{name} must be three numbers, x, y and z") from error
    if np.isnan(vector).all():
        return None
    if not (np.abs(vector) < 1e12).all() or (name == "up" and np.abs(vector).max() < 1e-5):
        raise DccError(f"{name} cannot be {vector.tolist()}; leave it out when it is not known")
    return vector


def valid_rows(points: Floats) -> Mask:
    """Depth cameras mark a missing reading as NaN, as infinity or as the origin."""
    x, y, z = points.T
    return np.isfinite(x) & np.isfinite(y) & np.isfinite(z) & ((x != 0) | (y != 0) | (z != 0))


def subsample(rows: Rows, most: int) -> Rows:
    """At most that many, at even steps."""
    return cast(Rows, rows[:: 1 + len(rows) // most])


def spread(count: int) -> Floats:
    """Shares of 1, of which every prefix is even, yet in no rhythm that an image's rows could share."""
    return np.arange(count) * _GOLDEN % 1


def squared_distances(few: Floats, points: Floats) -> Floats:
    """`[few, points]`. Rounding may take one a hair under zero."""
    return np.square(few).sum(axis=1)[:, None] - 2 * few @ points.T + np.einsum("ij,ij->i", points, points)


def surface_distance(points: Floats, surface: Floats) -> float:
    """The mean distance of the first few points from the nearest of the others."""
    return float(np.sqrt(np.abs(squared_distances(points[:_QUERIES], surface).min(axis=1))).mean())
