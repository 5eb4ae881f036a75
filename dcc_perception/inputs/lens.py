"""The ray of each pixel of a raw image, by CameraInfo's distortion models."""

from functools import lru_cache

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError

_FISHEYES = ("equidistant", "fisheye", "kannala_brandt")
_PINHOLES = ("plumb_bob", "rational_polynomial", "brown_conrady", "radtan", "")
_RADII = np.tan(np.linspace(0, np.radians(80), 2048))
_ROUNDS = 3


@lru_cache(8)
def pixel_rays(
    intrinsics: tuple[float, ...], model: str, coefficients: tuple[float, ...], shape: tuple[int, ...]
) -> Floats:
    """`[2, pixels]`: x and y at a depth of 1. NaN beyond the field that the calibration describes."""
    if model.lower() not in _FISHEYES + _PINHOLES or not np.isfinite(coefficients).all():
        raise DccError(f"camera_info's distortion ({model[:40]!r}) cannot be undone; use the rectified depth")
    k1, k2, p1, p2, k3, k4, k5, k6 = (*coefficients, *[0.0] * 8)[:8]
    if model.lower() in _FISHEYES:
        angles = np.arctan(_RADII)
        distorted, p1, p2 = angles * np.polyval([p2, p1, k2, k1, 1], angles**2), 0, 0
    else:
        distorted = _RADII * np.polyval([k3, k2, k1, 1], _RADII**2) / np.polyval([k6, k5, k4, 1], _RADII**2)
    # A fitted polynomial turns back on itself outside the image that it was fitted to.
    valid = np.logical_and.accumulate(np.diff(distorted, prepend=-1) > 0)

    fx, _, cx, _, fy, cy = intrinsics[:6]
    down, across = np.indices(shape, np.float32).reshape(2, -1)
    seen = np.array([(across - cx) / fx, (down - cy) / fy])
    rays = np.zeros_like(seen)
    for _ in range(_ROUNDS if p1 or p2 else 1):
        (x, y), squares = rays, (rays * rays).sum(axis=0)
        tangential = [
            2 * p1 * x * y + p2 * (squares + 2 * x * x),
            2 * p2 * x * y + p1 * (squares + 2 * y * y),
        ]
        radial = seen - tangential
        radii = np.hypot(*radial).clip(min=1e-9)
        rays = radial * (np.interp(radii, distorted[valid], _RADII[valid], right=np.nan) / radii)
    return rays.astype(np.float32)
