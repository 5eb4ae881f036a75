"""A frame as a small pinhole camera would have seen it, whatever form it came in."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.camera import DepthImage
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import spread

CELLS = 240 * 320  # about as many as the network trained on
NEAREST, FURTHEST = 0.02, 20.0  # metres
_SUBSAMPLE = 512
_SAME_SURFACE = 5.0  # a pixel may be this many cells' widths nearer or farther than its cell


class RangeImage(NamedTuple):
    depth: Floats  # [height, width] cells; metres, 0 where there is none
    intrinsics: Floats  # [3, 3]
    colour: Ints | None  # [height, width, 3], RGB from 0 to 255
    points: Callable[[Ints], Floats]  # of flat cells: `[3, *cells]` from the camera, along the input's axes
    rows: Callable[
        [Ints], tuple[Ints, Ints]
    ]  # of flat cells: the input's rows, and each one's place among them


def from_depth(
    depth: Floats | Ints, intrinsics: Floats, scale: float, colour: Ints | None
) -> RangeImage | None:
    def depth_of(rows: Ints) -> Floats:
        return np.multiply(depth.take(rows), scale, dtype=np.float32)

    def points_of(rows: Ints) -> Floats:
        points = DepthImage(depth, intrinsics[:3, :3], scale).points(rows.ravel())
        return np.ascontiguousarray(points.T).reshape(3, *rows.shape)

    if not has_readings(depth_of(some_rows(depth.size))):
        return None
    step = cell_size(depth.size)
    corners = np.multiply(in_each_cell(depth, step, 0), scale, dtype=np.float32)
    return from_grid(corners, depth.shape, intrinsics[:3, :3], colour, depth_of, points_of)


def from_grid(
    corners: Floats,
    shape: tuple[int, ...],
    intrinsics: Floats,
    colour: Ints | None,
    depth_of: Callable[[Ints], Floats],
    points_of: Callable[[Ints], Floats],
) -> RangeImage | None:
    """`corners` is the depth of each cell's first pixel. The functions take rows of the flattened input.

    Depth is picked and not averaged, which would put points between an object and what lies behind.
    """
    step, width = cell_size(shape[0] * shape[1]), corners.shape[1]
    if not corners.size:
        return None
    within_cell = (np.arange(step)[:, None] * shape[1] + np.arange(step)).reshape(-1, 1)

    def first_rows(cells: Ints) -> Ints:
        return (cells + cells // width * (shape[1] - width)) * step

    depth, holes = corners.ravel(), np.flatnonzero(~is_reading(corners))
    middles = depth_of(first_rows(holes) + step // 2 * (shape[1] + 1))
    depth[holes] = np.where(is_reading(middles), middles, 0)

    def rows(cells: Ints) -> tuple[Ints, Ints]:
        own = first_rows(cells) + within_cell
        kept = np.flatnonzero(same_surface(depth_of(own), depth.take(cells), intrinsics[0, 0] / step))
        return own.take(kept), kept % len(cells)

    if colour is not None:
        planes = colour.reshape(*shape, 3).transpose(2, 0, 1)
        both = (in_each_cell(planes, step, start).astype(np.int16, order="C") for start in (0, step // 2))
        colour = (np.add(*both) >> 1).transpose(1, 2, 0)
    small = intrinsics / np.array([[step], [step], [1]])
    return RangeImage(
        depth.reshape(corners.shape), small, colour, lambda cells: points_of(first_rows(cells)), rows
    )


def cell_size(pixels: float) -> int:
    return max(1, round((pixels / CELLS) ** 0.5))


def in_each_cell(image: NDArray[Any], step: int, offset: int) -> NDArray[Any]:
    """One pixel of each whole cell, along the last two axes."""
    height, width = (side // step * step for side in image.shape[-2:])
    return image[..., offset:height:step, offset:width:step]


def is_reading(depth: Floats) -> Mask:
    return (depth > NEAREST) & (depth < FURTHEST)


def same_surface(depth: Floats, of_cell: Floats, focal: float) -> Mask:
    return np.abs(depth - of_cell) < of_cell * min(_SAME_SURFACE / float(focal), 0.5)


def some_rows(count: int) -> Ints:
    return (spread(_SUBSAMPLE if count else 0) * count).astype(int)


def has_readings(distances: Floats) -> bool:
    """Raises if they cannot be metres."""
    distances = np.sort(distances[np.isfinite(distances) & (distances > 0)])
    if not len(distances):
        return False
    near, middle = float(distances[len(distances) // 10]), float(distances[len(distances) // 2])
    if middle < NEAREST / 2 or near > FURTHEST:
        raise DccError(
            f"a scene {middle:.3g} m from the camera is implausible; if the points are not in metres, "
            "set `scale` (0.001 for millimetres), and if they are in a map's frame, set `sensor_frame`"
        )
    return True
