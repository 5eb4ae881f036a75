"""Splits what a camera sees at depth jumps and concave creases, which is where objects meet."""

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.segmentation.organised import OrganisedCloud

_JUMP = 3.3  # in range, over the cells' width: a slope of 73 degrees
_CREASE = np.tan(np.radians(40))
_CREASE_CELLS = 2
_MIN_CELLS, _MAX_SURFACES = 4, 300
_GROWTH_STEPS, _GROWTH_REACH = 5, 0.02


def find_surfaces(picture: OrganisedCloud, raised: Mask) -> tuple[Ints, Mask]:
    """Each raised cell's surface, from 1, and whether it lies inside it rather than on its border."""
    # Differences of this are slopes, against the plane that faces the camera.
    depths = np.log(picture.ranges) / np.float32(picture.pitch)
    depths[~raised] = np.nan
    width = raised.shape[1]
    border = _borders(depths.ravel(), 1) | _borders(depths.ravel(), width)
    pieces = ndimage.label(raised & ~border.reshape(raised.shape))[0]
    cells = np.flatnonzero(raised)
    own = pieces.take(cells)
    sizes = np.bincount(own, minlength=1)
    sizes[0] = 0
    kept = np.argsort(-sizes, kind="stable")[: min(_MAX_SURFACES, np.count_nonzero(sizes >= _MIN_CELLS))]
    numbers = np.zeros(len(sizes), np.int32)
    numbers[kept] = np.arange(len(kept)) + 1
    pieces.ravel()[cells] = own = numbers.take(own)
    inner = pieces > 0
    _grow(pieces, picture.ranges, cells[own == 0])
    return pieces, inner


def beside(mask: Mask) -> Mask:
    """The mask, and its four neighbours."""
    wider = mask.copy()
    wider[1:] |= mask[:-1]
    wider[:-1] |= mask[1:]
    wider[:, 1:] |= mask[:, :-1]
    wider[:, :-1] |= mask[:, 1:]
    return wider


def neighbour_steps(width: int) -> Ints:
    """From a cell of a flat picture to its eight neighbours."""
    return np.array([-1, 1, -width, width, -width - 1, -width + 1, width - 1, width + 1])


def touching(surfaces: Ints) -> set[tuple[int, int]]:
    """The surfaces that meet, either way round."""
    flat, pairs = surfaces.ravel(), set()
    for stride in (1, surfaces.shape[1]):
        first, second = flat[:-stride], flat[stride:]
        meet = np.flatnonzero((first != second) & (first > 0) & (second > 0))
        pairs |= set(zip(first[meet].tolist(), second[meet].tolist(), strict=True))
    return pairs | {pair[::-1] for pair in pairs}


def _borders(depths: Floats, stride: int) -> Mask:
    """Jumps and creases between the cells of a flat picture that lie `stride` apart."""
    border = np.zeros(len(depths), bool)
    border[stride:] = np.abs(depths[stride:] - depths[:-stride]) > _JUMP
    span = _CREASE_CELLS * stride
    slopes = (depths[span:] - depths[:-span]) / _CREASE_CELLS
    before, after = slopes[:-span], slopes[span:]
    # The tangent of the angle between the two slopes, with no division.
    border[span:-span] |= (before > after) & (before - after > _CREASE * (1 + before * after))
    return border


def _grow(objects: Ints, ranges: Floats, cells: Ints) -> None:
    """Gives each of the flat `cells` to the neighbouring object whose range is most like its own."""
    flat = objects.ravel()
    neighbours = (cells + neighbour_steps(objects.shape[1])[:, None]).clip(0, len(flat) - 1)
    gaps = np.abs(ranges.take(neighbours) - ranges.take(cells))
    closeness = np.where(gaps < _GROWTH_REACH, _GROWTH_REACH - gaps, 0)
    # Closeness in the high bits and the object in the low ones: one maximum finds both.
    closeness = (closeness * (2**14 / _GROWTH_REACH)).astype(np.int32) << 16
    for _ in range(_GROWTH_STEPS):
        owners = flat.take(neighbours)
        best = ((closeness + owners) * (owners > 0)).max(axis=0, initial=0)
        taken = best >= 2**16
        if not taken.any():
            break
        flat[cells[taken]] = best[taken] & (2**16 - 1)
        cells, neighbours, closeness = (own.compress(~taken, -1) for own in (cells, neighbours, closeness))
