"""How high each cell of a picture lies above the table, and how much of that may be noise.

A depth camera bends a flat table by up to two centimetres, which is more than a keyboard is high.
But the bend is gradual, and an object begins with a step. So the table is followed up to the steps.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Floats, Mask
from dcc_perception.geometry.regions import Plane
from dcc_perception.segmentation.organised import OrganisedCloud
from dcc_perception.segmentation.planes import BAND, Patch, Support

_SPACING, _STEPS = 0.016, (3, 8)  # between samples: metres, and the fewest and most cells
_MAX_WARP = 0.03
_MIN_SAMPLES = 20
_MIN_STEP, _STEP_MARGIN = 0.004, 2.0  # metres; times the median difference across a sample
_LARGE_PIECE = 0.6  # of the largest
_SAME_LEVEL, _LEVEL_SHARE = 0.005, 0.22
_BLUR = 2.5  # samples
_PLANE_WEIGHT = 0.02  # where little table is seen, the warp fades to the plane
_MIN_CLEARANCE, _NOISE_MARGIN = 0.005, 4.0


class HeightMap(NamedTuple):
    heights: Floats  # [height, width], metres
    clearance: Floats  # the same shape: what is higher than this is not the table
    table: Plane  # through the bare table alone
    outline: Patch  # reaching as far as the bare table


def height_map_of(picture: OrganisedCloud, support: Support) -> HeightMap:
    shape, plane = picture.ranges.shape, support.table
    cell = picture.pitch * float(picture.ranges.take(support.cells).mean())
    step = min(max(round(_SPACING / cell), _STEPS[0]), _STEPS[1])
    ranges = picture.ranges[::step, ::step]
    points = picture.points[:, ::step, ::step].reshape(3, -1)
    known = np.zeros(ranges.shape, bool)
    known[support.cells // shape[1] // step, support.cells % shape[1] // step] = True
    bare = _bare_table(plane.heights(points).reshape(ranges.shape), known, points)
    table = plane.plane
    if np.count_nonzero(bare) >= _MIN_SAMPLES:
        own = points.compress(bare.ravel(), axis=1)
        table, plane = Plane.through(own), plane.reaching(own)
    heights = (table.normal @ picture.points.reshape(3, -1) + table.offset).reshape(shape)
    sampled = np.where(bare, heights[::step, ::step], 0)
    warp = blurred(sampled, _BLUR) / (blurred(bare.astype(np.float32), _BLUR) + _PLANE_WEIGHT)
    heights -= enlarged(warp, shape, step)
    # Along a ray, noise grows with the square of the range, but a table is seen ever more aslant.
    noise = _noise((heights[::step, ::step] / ranges)[bare if bare.any() else known])
    return HeightMap(
        heights, np.maximum(picture.ranges * (_NOISE_MARGIN * noise), _MIN_CLEARANCE), table, plane
    )


def _noise(errors: Floats) -> float:
    """About one standard deviation, from the low side alone, since nothing lies under a table's top."""
    errors = np.sort(errors[np.isfinite(errors)])
    return -float(errors[len(errors) // 7]) if len(errors) else 0


def _bare_table(heights: Floats, known: Mask, points: Floats) -> Mask:
    """The lowest large piece that has no step in it, and the pieces that are level with that."""
    steps = np.zeros_like(heights)
    steps[1:-1] = np.abs(heights[2:] - heights[:-2])
    steps[:, 1:-1] = np.maximum(steps[:, 1:-1], np.abs(heights[:, 2:] - heights[:, :-2]))
    usual = np.sort(steps[known & (steps >= 0)])
    if not len(usual):
        return np.zeros_like(known)
    limit = max(_MIN_STEP, _STEP_MARGIN * usual[len(usual) // 2])
    pieces = ndimage.label((steps < limit) & (np.abs(heights) < _MAX_WARP))[0]
    sizes = np.bincount(pieces.ravel())
    sizes[np.bincount(pieces[known], minlength=len(sizes)) == 0] = sizes[0] = 0
    votes = np.bincount(pieces[np.abs(heights) < BAND], minlength=len(sizes)) * (sizes > 0)
    if votes.max() < _MIN_SAMPLES:
        return np.zeros_like(known)

    def heights_above(piece: int) -> Floats:
        plane = Plane.through(points.compress(pieces.ravel() == piece, axis=1))
        return plane.normal @ points + plane.offset

    def means(values: Floats | Mask) -> Floats:
        return np.bincount(pieces.ravel(), values) / sizes

    above = heights_above(int(votes.argmax()))
    levels = means(above)
    lowest = int(np.where(votes >= _LARGE_PIECE * votes.max(), levels, np.inf).argmin())
    if levels[lowest] < -_SAME_LEVEL:
        above = heights_above(lowest)
    # A bent table is level with itself only where its pieces meet.
    return ((means(np.abs(above) < _SAME_LEVEL) > _LEVEL_SHARE) & (sizes > 0))[pieces]


def blurred(image: Floats, radius: float) -> Floats:
    """A Gaussian blur of the last two axes. On a small image, two matrix products are the quickest way."""
    return _blur(image.shape[-2], radius) @ image @ _blur(image.shape[-1], radius)


def enlarged(samples: Floats, shape: tuple[int, ...], step: int) -> Floats:
    """Interpolates the last two axes, whose samples lie `step` cells apart."""
    return _interpolation(shape[0], step) @ (samples @ _interpolation(shape[1], step).T)


@lru_cache(32)
def _blur(size: int, radius: float) -> Floats:
    places = np.arange(size) / radius
    # The floor keeps products clear of subnormal numbers, which are slow.
    weights = np.exp(-0.5 * np.square(places[:, None] - places)).clip(min=1e-7)
    return (weights / (radius * (2 * np.pi) ** 0.5)).astype(np.float32)


@lru_cache(32)
def _interpolation(cells: int, step: int) -> Floats:
    samples = np.arange(-(-cells // step))
    places = (np.arange(cells) / step).clip(max=samples[-1])
    return (1 - np.abs(places[:, None] - samples)).clip(min=0).astype(np.float32)
