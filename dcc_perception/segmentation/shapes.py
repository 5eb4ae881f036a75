"""Two measures of a set of points, in any number of dimensions."""

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.vectors import lengths


def widths(points: Floats) -> Floats:
    """The sides of the filled box that has the same spread, shortest first."""
    centred = points - points.sum(axis=0) / len(points)
    return np.sqrt(12 * np.linalg.eigvalsh(centred.T @ centred / len(points)).clip(min=0))


def round_fit(points: Floats) -> tuple[Floats, Floats]:
    """The centre of the circle or sphere that fits best, and each point's distance from it."""
    mean = points.sum(axis=0, dtype=float) / len(points)
    centred = points - mean
    # The ridge gives points on a line, or on a plane, an answer too.
    spread = centred.T @ centred + 1e-12 * np.eye(len(mean))
    centre = np.linalg.solve(spread, np.einsum("ij,ij->i", centred, centred) @ centred / 2)
    return centre + mean, lengths(centred - centre)
