"""What the network sees of a frame. It needs no gravity, and colour only where there is some."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.model.segmenter_maps import CONTEXT_STRIDE, PIXEL_CHANNELS

_MULTIPLE = 16  # of the network's input, on each side
_STEEP, _JUMP = 2.0, 25.0  # pixel widths of depth that a slope channel resolves: of a face, and of a jump
_VIVID = 120.0  # levels, summed over the three colours


class Features(NamedTuple):
    """The images are padded below and to the right."""

    pixels: Floats  # [PIXEL_CHANNELS, rows, columns]: two slopes, validity, RGB, edges, contrast
    context: Floats  # [CONTEXT_CHANNELS, rows / 8, columns / 8]: the ray, the scale, and if there is colour
    ranges: Floats  # [rows, columns]: log depth, in units of one pixel's width
    valid: Mask  # [rows, columns]: where there is depth


def features_of(metres: Floats, intrinsics: Floats, colour: Ints | Floats | None = None) -> Features:
    """The arguments are those of a `RangeImage`."""
    rows, columns = metres.shape
    padded = (rows + -rows % _MULTIPLE, columns + -columns % _MULTIPLE)
    (fx, _, cx), (_, fy, cy), _ = intrinsics.tolist()
    depth = np.zeros(padded, np.float32)
    depth[:rows, :columns] = metres
    valid = depth > 0
    log_depth = np.log(depth + ~valid)
    ranges = log_depth * fx

    pixels = np.zeros((PIXEL_CHANNELS, *padded), np.float32)
    _add_slopes(ranges.T, valid.T, pixels[0].T)
    _add_slopes(ranges, valid, pixels[1])
    pixels[2] = valid
    if colour is not None:
        _add_colour(colour, pixels[3:, :rows, :columns])

    log_depth = log_depth[::CONTEXT_STRIDE, ::CONTEXT_STRIDE]
    down, across = np.indices(log_depth.shape) * CONTEXT_STRIDE
    context = (
        (across - cx) / fx * 2,
        (down - cy) / fy * 2,
        log_depth,
        np.log(fx / 280) * 2,
        colour is not None,
    )
    return Features(pixels, np.array(np.broadcast_arrays(*context), np.float32), ranges, valid)


def _add_slopes(ranges: Floats, valid: Mask, channel: Floats) -> None:
    """Along each row, from the last valid pixel to this one.

    Reaching over holes keeps the jump at an object's edge, which most often lies in the projector's shadow.
    """
    channel[:, 1:] = _squashed((ranges[:, 1:] - ranges[:, :-1]) * (valid[:, 1:] & valid[:, :-1]), 1)
    # Of two changes of validity in a row, the first may start a hole, which the second then ends.
    rows, columns = np.divmod(np.flatnonzero(valid[:, 1:] != valid[:, :-1]), valid.shape[1] - 1)
    holes = np.flatnonzero((rows[1:] == rows[:-1]) & valid[rows[:-1], columns[:-1]])
    row, before, after = rows[holes], columns[holes], columns[holes + 1] + 1
    channel[row, after] = _squashed(ranges[row, after] - ranges[row, before], after - before)


def _squashed(step: Floats, gap: Ints | int) -> Floats:
    size = np.abs(step)
    return step * (2.5 / (size + _STEEP * gap) + 2.5 / (size + _JUMP))


def _add_colour(colour: Ints | Floats, channels: Floats) -> None:
    """RGB, and what a small network is slow to find: edges, and contrast with the surroundings."""
    planes = np.ascontiguousarray(colour.transpose(2, 0, 1), np.int16)
    _, rows, columns = planes.shape
    around = ndimage.uniform_filter(planes[:, ::4, ::4], (1, 7, 7))
    channels[:3] = planes - around.mean(axis=(1, 2), keepdims=True).astype(np.int16)
    channels[:3] *= 1 / 64

    edges = np.zeros((rows, columns), np.int16)
    edges[1:] = _difference(planes[:, 1:], planes[:, :-1])
    edges[:, 1:] += _difference(planes[:, :, 1:], planes[:, :, :-1])
    contrast = _difference(planes, around.repeat(4, 2).repeat(4, 1)[:, :rows, :columns])
    for channel, measure in zip(channels[3:], (edges, contrast), strict=True):
        values = measure.astype(np.float32)
        np.divide(4 * values, values + _VIVID, out=channel)


def _difference(first: Ints, second: Ints) -> Ints:
    red, green, blue = np.abs(first - second)
    return red + green + blue
