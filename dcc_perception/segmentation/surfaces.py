"""Splits what a camera sees at depth jumps and concave creases, which is where objects meet."""

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.vectors import cross

PIXEL = 0.0036  # radians
JUMP = 0.012  # of the range, between neighbouring pixels
CREASE_DEGREES = 40
CREASE_PIXELS = 2
_MAX_TANGENT = 1.8


def find_surfaces(points: Floats, up: Floats) -> tuple[Floats, Ints, Ints]:
    """One point a pixel, each one's surface (0 on a border), and each input point's pixel.

    The camera is at the origin. The image is rebuilt, so the cloud need not be organised.
    """
    forward = points.mean(axis=0) / np.linalg.norm(points.mean(axis=0))
    right = cross(forward, up + 1e-3 * np.array([0.3, 0.5, 0.8]))
    right /= np.linalg.norm(right)
    seen = np.array([right, cross(forward, right), forward]) @ points.T
    tangents = (seen[:2] / seen[2].clip(min=1e-3)).clip(-_MAX_TANGENT, _MAX_TANGENT)
    tangents -= tangents.min(axis=1, keepdims=True)
    # A sparse cloud needs larger pixels, or its image would be all holes.
    for pixel in PIXEL * 1.4 ** np.arange(8):
        columns, rows = (tangents / pixel).astype(int)
        shape = (rows.max() + 1, columns.max() + 1)
        flat = rows * (columns.max() + 1) + columns
        counts = np.bincount(flat, minlength=shape[0] * shape[1])
        if len(points) >= 2 * np.count_nonzero(counts):
            break
    filled = np.flatnonzero(counts)
    image = np.full((3, len(counts)), np.nan)
    for axis in range(3):
        image[axis, filled] = np.bincount(flat, points[:, axis], len(counts))[filled] / counts[filled]

    grid = image.reshape(3, *shape)
    border = _borders(grid, pixel) | _borders(grid.swapaxes(1, 2), pixel).T
    surfaces = ndimage.label(np.isfinite(grid[0]) & ~border)[0].ravel()
    return image[:, filled].T, surfaces[filled], (np.cumsum(counts > 0) - 1)[flat]


def _borders(grid: Floats, pixel: float) -> Mask:
    """Jumps and creases met on the way down each column."""
    ranges, span = np.sqrt(np.square(grid).sum(axis=0)), CREASE_PIXELS
    border = np.zeros(ranges.shape, bool)
    border[1:] = np.abs(np.diff(ranges, axis=0)) > ranges[1:] * JUMP * pixel / PIXEL
    if len(ranges) > 2 * span:
        steps = grid[:, span:] - grid[:, :-span]
        steps /= np.sqrt(np.square(steps).sum(axis=0)) + 1e-12
        before, after = steps[:, :-span], steps[:, span:]
        towards_camera = ((after - before) * grid[:, span:-span]).sum(axis=0) < 0
        sharp = (before * after).sum(axis=0) < np.cos(np.radians(CREASE_DEGREES))
        border[span:-span] |= towards_camera & sharp
    return border
