"""The range image of a cloud, which has lost its camera's intrinsics and perhaps its rows and columns."""

from collections.abc import Callable

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.vectors import cross, lengths
from dcc_perception.segmentation.range_image import (
    CELLS,
    RangeImage,
    cell_size,
    from_grid,
    has_readings,
    in_each_cell,
    is_reading,
    same_surface,
    some_rows,
)

_FEWEST_RAYS = 16
_MAX_MISFIT = 0.03  # of the image's side: a lens may distort this much
_MAX_ASPECT = 1.5  # of a pixel; a lidar's rows are further apart, and are no picture
_MAX_TANGENT = 1.8  # of a ray's angle with the camera's axis
_OPTICAL_COSINES = (0.8, 0.5)  # of an optical frame's rays with z: the median, and the least
_ONE_WAY = 0.3  # the length of the rays' mean, at least
_FINEST, _COARSER, _POINTS_A_CELL = 1 / 500, 1.25, 1.8  # radians a cell; a factor; on average


def from_cloud(cloud: Floats, camera: Floats, colour: Ints | None = None) -> RangeImage | None:
    points = cloud.reshape(-1, 3)
    origin = camera.astype(points.dtype)

    def points_of(rows: Ints) -> Floats:
        """Drivers write a missing reading as NaN or as zeros."""
        own = np.ascontiguousarray(points.take(rows.ravel(), axis=0).T)
        if origin.any():
            own[0, ~own.any(axis=0)] = np.nan
            own -= origin[:, None]
        return own.astype(np.float32, copy=False).reshape(3, *rows.shape)

    rows = some_rows(len(points))
    rays = points_of(rows).astype(float)
    ranges = lengths(rays.T)
    if not has_readings(ranges):
        return None
    rows, rays = rows[is_reading(ranges)], (rays / ranges)[:, is_reading(ranges)]
    if cloud.ndim == 3 and (pinhole := _pinhole(rows, rays, cloud.shape[:2])):
        intrinsics, forward = pinhole

        def depth_of(rows: Ints) -> Floats:
            return (forward @ points_of(rows.ravel())).reshape(rows.shape)

        every = np.arange(len(points), dtype=np.int32).reshape(cloud.shape[:2])
        corners = depth_of(in_each_cell(every, cell_size(len(points)), 0))
        return from_grid(corners, cloud.shape[:2], intrinsics, colour, depth_of, points_of)
    axes = _camera_axes(rays) if len(rows) else None
    if axes is None:
        return None
    local = axes.astype(points.dtype) @ (points - origin if origin.any() else points).T
    if origin.any():
        local[2, ~points.any(axis=1)] = 0
    return _projected(local.astype(np.float32, copy=False), colour, points_of)


def _pinhole(rows: Ints, rays: Floats, shape: tuple[int, ...]) -> tuple[Floats, Floats] | None:
    """The intrinsics and the axis of the camera whose pixels these rays are, if any is."""
    if len(rows) < _FEWEST_RAYS:
        return None
    pixels = np.array(np.divmod(rows, shape[1])[::-1]) / max(shape)
    # The direct linear transform: each ray gives two equations for the projection's nine entries.
    equations = np.zeros((2, 3, 3, len(rows)))
    equations[0, 0] = equations[1, 1] = rays
    equations[:, 2] = -pixels[:, None] * rays
    first, second = equations.reshape(2, 9, -1)
    projection = np.linalg.eigh(first @ first.T + second @ second.T)[1][:, 0].reshape(3, 3)
    projection /= np.linalg.norm(projection[2]) * np.sign(projection[2] @ rays[:, 0])
    forward, seen = projection[2], projection @ rays
    centre = projection[:2] @ forward
    fx, fy = lengths(projection[:2] - np.outer(centre, forward)) * max(shape)
    misfit = np.abs(seen[:2] / seen[2] - pixels).mean()
    if not (misfit < _MAX_MISFIT and seen[2].min() > 0 and 1 / _MAX_ASPECT < fx / fy < _MAX_ASPECT):
        return None
    cx, cy = centre * max(shape)
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), forward.astype(np.float32)


def _camera_axes(directions: Floats) -> Floats | None:
    """Right, down and forward, as rows. None if the rays go all round, as no camera's do."""
    if np.median(directions[2]) > _OPTICAL_COSINES[0] and directions[2].min() > _OPTICAL_COSINES[1]:
        return np.eye(3)
    forward = directions.mean(axis=1, dtype=float)
    if np.linalg.norm(forward) < _ONE_WAY:
        return None
    # Most frames that are not optical have z up, and most of the training views are upright.
    right = cross(forward, np.eye(3)[2 if abs(forward[2]) < 0.95 * np.linalg.norm(forward) else 0])
    axes = np.array([right, cross(forward, right), forward])
    return axes / lengths(axes)[:, None]


def _projected(local: Floats, colour: Ints | None, points_of: Callable[[Ints], Floats]) -> RangeImage | None:
    """`local` is `[3, points]`, in the camera's axes."""
    across, down, depth = local
    across /= depth
    down /= depth
    rows = np.flatnonzero(is_reading(depth) & (np.abs(across) < _MAX_TANGENT) & (np.abs(down) < _MAX_TANGENT))
    if len(rows) < _FEWEST_RAYS:
        return None
    if len(rows) < len(depth):
        across, down, depth = across[rows], down[rows], depth[rows]
    left, top = float(across.min()), float(down.min())
    field = float(across.max()) - left, float(down.max()) - top
    pitch = max((field[0] * field[1] / CELLS) ** 0.5, _FINEST)
    if pixel := _pixel_width(across):
        pitch, left, top = pixel * max(1, round(pitch / pixel)), left - pixel / 2, top - pixel / 2
    # A sparse cloud needs larger cells, or its picture would be all holes.
    while True:
        y, x = (
            ((own - start) / np.float32(pitch)).astype(np.int32)
            for own, start in ((down, top), (across, left))
        )
        height, width = int(y.max()) + 1, int(x.max()) + 1
        cell_of = (y * width + x).astype(np.intp)
        shown = np.full(height * width, -1)
        shown[cell_of] = np.arange(len(rows))
        filled = np.count_nonzero(shown >= 0)
        if pixel or len(rows) >= _POINTS_A_CELL * filled or filled == 1:
            break
        pitch *= _COARSER
    # Where two surfaces share a cell, the nearer one shows.
    of_cell = depth.take(shown).take(cell_of)
    in_front = np.flatnonzero((depth < of_cell) & ~same_surface(depth, of_cell, 1 / pitch))
    shown[cell_of[in_front]] = in_front
    image = depth.take(shown) * (shown >= 0)
    is_shown = same_surface(depth, image.take(cell_of), 1 / pitch)
    if not pixel:
        # One point lies anywhere in its cell, which on a slope looks like noise.
        sums, counts = (np.bincount(cell_of, own, len(image)) for own in (depth * is_shown, is_shown))
        image = (sums / counts.clip(1)).astype(np.float32)

    def rows_of(cells: Ints) -> tuple[Ints, Ints]:
        places = np.full(len(image), -1, np.int32)
        places[cells] = np.arange(len(cells))
        places = places.take(cell_of)
        own = np.flatnonzero((places >= 0) & is_shown)
        return rows[own], places[own]

    if colour is not None:
        colour = colour.reshape(-1, 3).take(rows.take(_filled(shown.reshape(height, width))), axis=0)
    intrinsics = np.array([[1, 0, -left], [0, 1, -top], [0, 0, pitch]]) / pitch
    return RangeImage(
        image.reshape(height, width), intrinsics, colour, lambda cells: points_of(rows[shown[cells]]), rows_of
    )


def _pixel_width(across: Floats) -> float:
    """As a tangent, if the points still come in their pixels' order; otherwise 0."""
    rows = some_rows(len(across) - 1)
    steps = np.sort(across[rows + 1] - across[rows])
    low, middle, high = steps[np.arange(1, 4) * len(steps) // 4].tolist()
    return middle if high - low < 0.01 * middle else 0.0


def _filled(shown: Ints) -> Ints:
    """A cell with no point takes the last one's in its row, or each hole would be an edge in colour."""
    cells = np.where(shown >= 0, np.arange(shown.size).reshape(shown.shape), 0)
    return shown.take(np.maximum.accumulate(cells.ravel())).reshape(shown.shape)
