"""Finds the things on a table that depth alone shows."""

from itertools import pairwise

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.points import subsample
from dcc_perception.segmentation.fragments import Scene, join_surfaces
from dcc_perception.segmentation.height_map import HeightMap
from dcc_perception.segmentation.organised import MAX_RANGE, OrganisedCloud
from dcc_perception.segmentation.pairs import Surface
from dcc_perception.segmentation.planes import MAX_WIDTH, Support
from dcc_perception.segmentation.surfaces import find_surfaces, neighbour_steps, touching

_MAX_HEIGHT = 0.6
_CEILING = 0.65  # what is cut off here is still seen to be too tall
_MIN_HEIGHT = 0.018
_MIN_CELLS, _SUBSAMPLE = 16, 100
_SPECK_CELLS, _IN_THE_AIR = 60, 0.12  # so few cells so high up are false readings
_LOW, _CLEAR = 0.025, 1.3  # what is mostly this low must average this many clearances
_HALO_CELLS, _HALO_PEAK, _HALO_SHARE = (4, 8), 0.055, 0.6
_WALL_THICKNESS = 0.024
# A monitor hides the table under it, and so may seem to stand beyond the edge. A chair's back really does.
_OVERHANG, _LOW_OVERHANG, _CHAIR_BACK = 0.06, 0.01, 0.25
_MIN_VESSEL_CELLS, _MIN_FLOOR, _MAX_FLOOR = 120, 0.002, 0.03


def standing_things(picture: OrganisedCloud, support: Support, height_map: HeightMap) -> Ints:
    """Each cell's object, from 1 and from the object with the largest surface."""
    points = picture.points.reshape(3, -1)
    raised = (height_map.heights > height_map.clearance) & (height_map.heights < _CEILING)
    for wall in support.walls:
        raised &= (np.abs(wall.heights(points)) > _WALL_THICKNESS).reshape(raised.shape)
    numbers, inner = find_surfaces(picture, raised)
    cells = np.flatnonzero(numbers > 0)
    if not len(cells):
        return numbers
    cells = cells[np.argsort(numbers.take(cells).astype(np.uint16), kind="stable")]
    members = [cells[start:end] for start, end in pairwise(_starts(numbers.take(cells)))]
    cells = cells[inner.take(cells)]
    local = support.table.axes @ points.take(cells, axis=1)
    local[2] = height_map.heights.take(cells)
    surfaces = _described(cells, numbers.take(cells), local)
    joined = join_surfaces(surfaces, Scene(picture.ranges, raised, touching(numbers)))
    found = [
        np.concatenate([members[surface.number - 1] for surface in pieces])
        for pieces in joined
        if sum(surface.size for surface in pieces) >= _MIN_CELLS and _is_object(pieces, height_map)
    ]
    found = [own for own in found if not _is_scenery(_some(own), picture, support)]
    objects = np.zeros(raised.shape, np.int32)
    for number, own in enumerate(found, 1):
        objects.ravel()[own] = number
    for number, own in enumerate(found, 1):
        if len(own) >= _MIN_VESSEL_CELLS:
            _add_floor(objects, number, own, height_map)
    return objects


def _add_floor(objects: Ints, number: int, cells: Ints, height_map: HeightMap) -> None:
    """The middle of a plate or a bowl is hardly higher than the table, but its walls go all round it."""
    rows, columns = np.divmod(cells, objects.shape[1])
    window = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    own, heights = objects[window], height_map.heights[window]
    height, width = own.shape
    middle = np.s_[height // 3 : height - height // 4, width // 3 : width - width // 3]
    low = heights[middle][(own[middle] != number) & (heights[middle] < _MAX_FLOOR)]
    if len(low) < _MIN_CELLS or low.mean() < _MIN_FLOOR:
        return
    gaps = (own != number) & np.isfinite(heights)
    holes = ndimage.label(gaps)[0]
    largest = np.bincount(holes[middle][gaps[middle]]).argmax()
    floor = holes == largest
    if floor[[0, -1]].any() or floor[:, [0, -1]].any() or heights[floor].max() > _MAX_FLOOR:
        return
    if heights[floor].mean() > _MIN_FLOOR:  # the table itself shows through a handle, or a roll of tape
        own[floor] = number


def _described(cells: Ints, numbers: Ints, local: Floats) -> list[Surface]:
    """`numbers` ascends, and so the surfaces come largest first."""
    starts = _starts(numbers)
    lows, highs = (end.reduceat(local, starts[:-1], axis=1).T.tolist() for end in (np.minimum, np.maximum))
    return [
        Surface(number, cells[start:end], local[:, start:end].T, low, high)
        for number, ((start, end), low, high) in enumerate(zip(pairwise(starts), lows, highs, strict=True), 1)
    ]


def _starts(numbers: Ints) -> list[int]:
    """Where each number from 1 begins, and where the last ends."""
    return np.searchsorted(numbers, np.arange(1, numbers[-1] + 2, dtype=numbers.dtype)).tolist()


def _some(cells: Ints) -> Ints:
    return subsample(cells, _SUBSAMPLE)


def _is_object(pieces: list[Surface], height_map: HeightMap) -> bool:
    peak = max(surface.peak for surface in pieces)
    if not _MIN_HEIGHT < peak < _MAX_HEIGHT:
        return False
    cells = np.concatenate([surface.cells for surface in pieces])
    places = np.concatenate([surface.sketch for surface in pieces])[:, :2].T
    overhang = _OVERHANG if peak > _CHAIR_BACK else _LOW_OVERHANG
    width = max(
        max(own.high[axis] for own in pieces) - min(own.low[axis] for own in pieces) for axis in (0, 1)
    )
    if width > MAX_WIDTH or height_map.outline.overhang(places).min() > overhang:
        return False
    if len(cells) < _SPECK_CELLS and min(surface.bottom for surface in pieces) > _IN_THE_AIR:
        return False
    if peak > _HALO_PEAK:
        return True
    cells = _some(cells)
    heights = height_map.heights.take(cells)
    if np.count_nonzero(heights > _LOW) > len(cells) / 2:
        return True
    return bool(heights.mean() > _CLEAR * height_map.clearance.take(cells).mean()) and not _is_halo(
        cells, height_map
    )


def _is_scenery(cells: Ints, picture: OrganisedCloud, support: Support) -> bool:
    """A skirting board, the noise on a wall, or the near end of something out of range."""
    points = picture.points.reshape(3, -1).take(cells, axis=1)
    on_a_wall = any(np.abs(wall.heights(points)).max() < 2 * _WALL_THICKNESS for wall in support.walls)
    return on_a_wall or bool(picture.ranges.take(cells).max() > MAX_RANGE - _WALL_THICKNESS)


def _is_halo(cells: Ints, height_map: HeightMap) -> bool:
    """A time-of-flight camera lifts the table just behind an object's outline."""
    steps = neighbour_steps(height_map.heights.shape[1])
    around = height_map.heights.take(cells + np.outer(_HALO_CELLS, steps).reshape(-1, 1), mode="clip")
    return bool((around > _HALO_PEAK).any(axis=0).mean() > _HALO_SHARE)
