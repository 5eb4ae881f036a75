"""Finds what lies too flat for depth to outline, such as a knife or a pen, by its colour against the table.

Colour alone would also find shadows, stains and print. So a patch must show in depth too: averaged over
its cells, it stands a little above the table around it, or else it gives fewer readings, as steel does.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.segmentation.height_map import HeightMap, blurred, enlarged
from dcc_perception.segmentation.organised import OrganisedCloud
from dcc_perception.segmentation.shapes import widths
from dcc_perception.segmentation.surfaces import beside

_STEP, _BLUR, _ROUNDS = 4, 2.5, 3  # the table's colour: cells between samples, samples, and refits
_BLACK = 16.0  # added before the logarithm, which would otherwise magnify the noise in dark pixels
# Brightness, red against green, and yellow against blue. Shade moves only the first.
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [0.5, -0.5, 0], [0.25, 0.25, -0.5]], np.float32)
_MIN_SPREAD = np.array([0.035, 0.012, 0.016], np.float32).reshape(3, 1, 1)
_OUTLIER, _WEAK, _STRONG = 2.5, 4.0, 7.0  # in spreads
_STRONG_SHARE = 0.45
_MIN_CELLS, _MAX_PATCHES = 24, 64
_MAX_HEIGHT, _LOW_SHARE, _LOW_CELLS = 0.028, 0.9, 500
_LENGTHS, _SLENDER = (0.05, 0.45), 2.5  # metres; length over width
_LEVEL_AROUND, _ALONE, _CROWDED = 0.6, 0.05, 0.25  # shares of the cells round a patch
_EDGE = 0.015  # colour and depth never quite agree on where the table ends
_MIN_RISE = 0.0007
_SURE = 1.4  # times the clearance, over the root of the cells: two standard errors, as noise comes in blobs
_DROPOUTS = (0.1, 0.6)  # more than round it; in all


class Layers(NamedTuple):
    """Each is `[height, width]`, for the whole picture or a window of it."""

    heights: Floats
    clearance: Floats
    tall: Mask

    def window(self, rows: slice, columns: slice) -> "Layers":
        return Layers(self.heights[rows, columns], self.clearance[rows, columns], self.tall[rows, columns])


def add_flat_things(objects: Ints, picture: OrganisedCloud, colours: Floats, height_map: HeightMap) -> None:
    """Numbers them in `objects`, after the others. Each takes over what depth had found of it."""
    heights, standing = height_map.heights, objects > 0
    layers = Layers(heights, height_map.clearance, _tall(objects, heights))
    contrast = _contrast(colours, (np.abs(heights) < height_map.clearance) & ~standing)
    contrast[np.isnan(heights) & (colours[1] == 0)] = 0  # a cloud has no colour where it has no point
    off_the_table = (heights > _MAX_HEIGHT) | (heights < -1.5 * height_map.clearance)
    odd = ((contrast > _WEAK**2) & ~off_the_table | standing) & ~layers.tall
    # A faint cell counts only beside a clear one, or a seam in the table would trail from what lies on it.
    clear = (contrast > _STRONG**2) | (heights > height_map.clearance / 2)
    odd &= beside(odd & clear)
    patches = ndimage.label(beside(odd) & ~layers.tall)[0]
    cells = np.flatnonzero(odd & np.isfinite(heights))
    own = patches.take(cells)
    sizes, strong = np.bincount(own), np.bincount(own, contrast.take(cells) > _STRONG**2)
    likely = np.flatnonzero((sizes >= _MIN_CELLS) & (strong > _STRONG_SHARE * sizes))
    first = int(objects.max()) + 1
    for rank, number in enumerate(likely[np.argsort(-sizes[likely], kind="stable")][:_MAX_PATCHES]):
        members = cells[own == number]
        places = height_map.outline.axes[:2] @ picture.points.reshape(3, -1).take(members, axis=1)
        width, length = widths(places.T)
        on_the_edge = height_map.outline.overhang(places.mean(axis=1, keepdims=True))[0] > -_EDGE
        if on_the_edge or not _LENGTHS[0] < length < _LENGTHS[1]:
            continue
        rows, columns = (slice(max(at.min() - 4, 0), at.max() + 5) for at in np.divmod(members, odd.shape[1]))
        patch = patches[rows, columns] == number
        if _is_solid(patch, odd[rows, columns], layers.window(rows, columns), length > _SLENDER * width):
            objects.ravel()[members] = first + rank


def _tall(objects: Ints, heights: Floats) -> Mask:
    """The objects that depth outlines well. Of small, low ones it may have found only a piece."""
    cells = np.flatnonzero(objects > 0)
    own = objects.take(cells)
    sizes, low = np.bincount(own), np.bincount(own, heights.take(cells) < _MAX_HEIGHT)
    tall = np.zeros(objects.shape, bool)
    tall.ravel()[cells] = ((low < _LOW_SHARE * sizes) | (sizes > _LOW_CELLS))[own]
    return tall


def _contrast(colours: Floats, table: Mask) -> Floats:
    """Each cell's squared distance from the table's colour there, in units of the table's own texture."""
    image = (_OPPONENTS @ np.log(colours + np.float32(_BLACK)).reshape(3, -1)).reshape(colours.shape)
    samples, seen = np.ascontiguousarray(image[:, ::_STEP, ::_STEP]), table[::_STEP, ::_STEP]
    weights = seen.astype(np.float32)

    def local_mean(values: Floats, radius: float) -> Floats:
        return blurred(values * weights, radius) / (blurred(weights, radius) + 1e-12)

    for _ in range(_ROUNDS):
        usual = local_mean(samples, _BLUR)
        errors = np.abs(samples - usual)
        # A normal distribution's deviation is 1.25 times its mean absolute error.
        variance = np.square(1.25 * local_mean(errors, 2 * _BLUR)) + _MIN_SPREAD**2
        weights = seen / (1 + np.square((errors * errors / variance).sum(axis=0) / _OUTLIER**2))
    image -= enlarged(usual, table.shape, _STEP)
    image *= enlarged(1 / np.sqrt(variance), table.shape, _STEP)
    image *= image
    return image[0] + image[1] + image[2]


def _is_solid(patch: Mask, odd: Mask, layers: Layers, slender: bool) -> bool:
    around = beside(beside(patch)) & ~patch
    inside, outside = layers.heights[patch & odd], layers.heights[around]
    level = np.abs(outside) < layers.clearance[around]
    crowding = layers.tall[around].mean()
    # Beside something tall, a patch is likely its shadow or a part of it.
    if not level.mean() > _LEVEL_AROUND or crowding > (_CROWDED if slender else _ALONE):
        return False
    readings = inside[np.isfinite(inside)]
    rise = readings.mean() - outside[level].mean()
    enough = max(_MIN_RISE, _SURE * layers.clearance[around][level].mean() / len(readings) ** 0.5)
    if crowding > _ALONE or not slender:
        return bool(rise > 2 * enough)
    dropouts = 1 - len(readings) / len(inside)
    return bool(rise > enough or _DROPOUTS[0] + np.isnan(outside).mean() < dropouts < _DROPOUTS[1])
