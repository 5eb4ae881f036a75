"""Poses a sample in the network's frame."""

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.vectors import cross
from dcc_perception.model.view import View
from dcc_perception.recognition.preprocessing.sampling import Sample


def canonical_view(sample: Sample, up: Floats | None, viewpoint: Floats | None) -> View:
    """Poses a sample by whatever is known, so that the input's frame does not matter."""
    sight = None if viewpoint is None else _unit(viewpoint - sample.centre)
    z = _unit(up) if up is not None else sight
    if z is None:
        z = _signed(np.linalg.eigh(sample.covariance)[1][:, 0], sample.points)
    x = None if sight is None else _unit(sight - z * (sight @ z))
    if x is None:
        x = _signed(_narrowest_across(z, sample.covariance), sample.points)
    # y may make the frame left-handed: a mirrored object has the same class and parts.
    y = _signed(cross(z, x), sample.points)
    scale = float(np.sqrt(np.trace(sample.covariance)))
    seen_from = (0, 0, 0) if sight is None else (1, sight @ x, sight @ z)
    return View(
        (sample.points @ np.array([x, y, z]).T / scale).astype(np.float32),
        np.array([up is not None, *seen_from], dtype=np.float32),
        scale,
    )


def _unit(vector: Floats) -> Floats | None:
    length = np.sqrt(vector @ vector)
    return vector / length if length > 1e-6 else None


def _narrowest_across(axis: Floats, covariance: Floats) -> Floats:
    along = np.outer(axis, axis)
    across = np.eye(3) - along
    return np.linalg.eigh(across @ covariance @ across + along * (np.trace(covariance) + 1))[1][:, 0]


def _signed(axis: Floats, points: Floats) -> Floats:
    along = points @ axis
    return axis if (along * np.abs(along)).sum() >= 0 else -axis
