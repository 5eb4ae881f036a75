"""Oriented bounding boxes."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats

_YAWS = np.radians(np.arange(0, 180, 3))
_HEADINGS = np.stack([np.cos(_YAWS), np.sin(_YAWS)], axis=1)


@dataclass(frozen=True)
class Box:
    center: tuple[float, ...]
    quaternion: tuple[float, ...]  # x, y, z, w
    size: tuple[float, ...]  # full extents along the box's own axes


def fit_box(points: Floats, up: Floats | None = None) -> Box:
    """A tight box whose z is `up`, or else the points' thinnest direction, and whose x is long."""
    middle = points.mean(axis=0)
    offsets = (points - middle).T
    z = np.linalg.eigh(offsets @ offsets.T)[1][:, 0] if up is None else up / np.linalg.norm(up)
    across = np.linalg.svd(z[None])[2][1:]
    sides = np.ptp(_HEADINGS @ across @ offsets[:, :: 1 + len(points) // 512], axis=1).reshape(2, -1)
    turn = int(sides.prod(axis=0).argmin())
    x = _HEADINGS[turn + sides.shape[1] * int(sides[:, turn].argmax())] @ across
    axes = np.array([x, np.cross(z, x), z])
    local = axes @ offsets
    low, high = local.min(axis=1), local.max(axis=1)
    return Box(
        tuple((middle + (low + high) / 2 @ axes).tolist()),
        tuple(Rotation.from_matrix(axes.T).as_quat().tolist()),
        tuple((high - low).tolist()),
    )
