"""Finds the things on a table that depth alone shows."""

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Floats, Ints
from dcc_perception.segmentation.fragments import Scene, Surface, join_surfaces
from dcc_perception.segmentation.pictures import Picture
from dcc_perception.segmentation.planes import MAX_WIDTH, Plane, Support
from dcc_perception.segmentation.relief import Relief
from dcc_perception.segmentation.surfaces import beside, find_surfaces, grow, touching

MAX_HEIGHT = 0.6
_MIN_HEIGHT = 0.018
_MIN_CELLS = 16
_WALL_THICKNESS = 0.024
_OVERHANG = 0.04
_SKIRT = 0.5  # of the clearance: beside an object, this much is enough to be part of it
_MIN_VESSEL_CELLS, _MIN_FLOOR, _MAX_FLOOR = 120, 0.002, 0.03


def standing_things(picture: Picture, support: Support, relief: Relief) -> Ints:
    """Each cell's object, from 1 and from the object with the largest surface."""
    points = picture.points.reshape(3, -1)
    # What is cut off a little higher is still seen to be too tall.
    raised = (relief.heights > relief.clearance) & (relief.heights < MAX_HEIGHT + 0.05)
    for wall in support.walls:
        raised &= (np.abs(wall.heights(points)) > _WALL_THICKNESS).reshape(raised.shape)
    numbers, inner = find_surfaces(picture, raised)
    cells = np.flatnonzero(numbers > 0)
    if not len(cells):
        return numbers
    cells = cells[np.argsort(numbers.take(cells).astype(np.uint16), kind="stable")]
    members = np.split(cells, np.flatnonzero(np.diff(numbers.take(cells))) + 1)
    cells = cells[inner.take(cells)]
    local = support.table.axes @ points.take(cells, axis=1)
    local[2] = relief.heights.take(cells)
    surfaces, boxes = _described(cells, numbers.take(cells), local)
    found = []
    for pieces in join_surfaces(surfaces, boxes, Scene(picture.ranges, raised, touching(numbers))):
        parts = [members[surface.number - 1] for surface in pieces]
        if sum(map(len, parts)) >= _MIN_CELLS and _is_object(pieces, relief.outline):
            found.append(np.concatenate(parts))
    objects = np.zeros(raised.shape, np.int32)
    for number, own in enumerate(found, 1):
        objects.ravel()[own] = number
    for number, own in enumerate(found, 1):
        if len(own) >= _MIN_VESSEL_CELLS:
            _add_floor(objects, number, own, relief)
    skirts = (relief.heights > _SKIRT * relief.clearance) & ~raised & beside(objects > 0)
    grow(objects, picture.ranges, np.flatnonzero(skirts), steps=1)
    return objects


def _add_floor(objects: Ints, number: int, cells: Ints, relief: Relief) -> None:
    """The middle of a plate or a bowl is hardly higher than the table, but its walls go all round it."""
    rows, columns = np.divmod(cells, objects.shape[1])
    window = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    own, heights = objects[window], relief.heights[window]
    gaps = (own != number) & np.isfinite(heights)
    height, width = gaps.shape
    middle = np.s_[height // 3 : height - height // 4, width // 3 : width - width // 3]
    if np.count_nonzero(gaps[middle]) < _MIN_CELLS:
        return
    holes = ndimage.label(gaps)[0]
    largest = np.bincount(holes[middle][gaps[middle]]).argmax()
    floor = holes == largest
    if floor[[0, -1]].any() or floor[:, [0, -1]].any() or heights[floor].max() > _MAX_FLOOR:
        return
    if heights[floor].mean() > _MIN_FLOOR:  # the table itself shows through a handle, or a roll of tape
        own[floor] = number


def _described(cells: Ints, numbers: Ints, local: Floats) -> tuple[list[Surface], Floats]:
    """The surfaces, largest first, and their bounds. `numbers` ascends."""
    starts = np.flatnonzero(np.diff(numbers, prepend=0))
    ends = np.append(starts[1:], len(cells))
    order = np.argsort(starts - ends, kind="stable")
    boxes = np.stack([end.reduceat(local, starts, axis=1).T for end in (np.minimum, np.maximum)], axis=1)[
        order
    ]
    spans = zip(starts[order].tolist(), ends[order].tolist(), boxes[:, :, 2].tolist(), strict=True)
    return [Surface(int(numbers[a]), cells[a:b], local[:, a:b].T, *heights) for a, b, heights in spans], boxes


def _is_object(pieces: list[Surface], table: Plane) -> bool:
    if not _MIN_HEIGHT < max(surface.peak for surface in pieces) < MAX_HEIGHT:
        return False
    places = np.concatenate([surface.sketch for surface in pieces])[:, :2].T
    return bool(np.ptp(places, axis=1).max() < MAX_WIDTH and table.overhang(places).min() < _OVERHANG)
