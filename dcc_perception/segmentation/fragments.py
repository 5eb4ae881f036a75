"""When two surfaces on a table are one object. z is the height above the table, in metres."""

import numpy as np
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats
from dcc_perception.recognition.preprocessing.points import MIN_POINTS
from dcc_perception.vectors import lengths

_RIM = 0.01
_OFF_THE_TABLE = 0.015
_FITTING_WIDTH, _FITTING_SHARE = 0.04, 0.2
_FLAT = 0.035


def share_a_rim(part: Floats, body: Floats) -> bool:
    """A vessel's far wall, or a can's sunken top: level with the body's rim, and within its circle."""
    tops = [np.percentile(own[:, 2], 97) for own in (part, body)]
    if len(part) < MIN_POINTS or abs(tops[0] - tops[1]) > 2 * _RIM:
        return False
    far, near = (own[own[:, 2] > top - _RIM, :2] for own, top in zip((part, body), tops, strict=True))
    for rim in (np.concatenate([far, near]), near):
        centre = _circle_centre(rim)
        radii = lengths(rim - centre)
        curved = radii.std() < 0.14 * radii.mean() and radii.mean() < 0.8 * np.ptp(rim, axis=0).max()
        inside = np.percentile(lengths(far - centre), 90) < 1.35 * radii.mean()
        if curved and inside:
            return True
    return False


def _circle_centre(points: Floats) -> Floats:
    terms = np.c_[2 * points, np.ones(len(points))]
    return np.linalg.lstsq(terms, np.square(points).sum(axis=1), rcond=None)[0][:2]


def is_fitting(part: Floats, body: Floats) -> bool:
    """A handle, a cap or a speck: small, narrow and off the table."""
    if part[:, 2].max() < _OFF_THE_TABLE + _RIM:
        return False
    if len(part) < MIN_POINTS:
        return True
    narrow = 12 * np.linalg.eigvalsh(np.cov(part.T))[1] < _FITTING_WIDTH**2
    return bool(narrow and len(part) < _FITTING_SHARE * len(body) and part[:, 2].min() > _OFF_THE_TABLE)


def are_hinged(part: Floats, body: Floats) -> bool:
    """A laptop's two halves: one lies flat, and they touch along most of a side."""
    if len(part) < MIN_POINTS or min(part[:, 2].max(), body[:, 2].max()) > _FLAT:
        return False
    touching = part[np.isfinite(KDTree(body).query(part, distance_upper_bound=0.025)[0])]
    return len(touching) > 0 and bool(np.ptp(touching, axis=0).max() > 0.6 * np.ptp(body, axis=0).max())


RULES = (share_a_rim, is_fitting, are_hinged)
