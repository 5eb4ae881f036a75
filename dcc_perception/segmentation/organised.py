"""What the camera saw, on a grid of cells coarser than its pixels. In a grid, neighbours need no search."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import spread
from dcc_perception.geometry.vectors import cross, lengths

MIN_RANGE, MAX_RANGE = 0.02, 2.5
_PITCH = 0.0036  # radians from cell to cell: two pixels of a Kinect
_MAX_PITCH = 4 * _PITCH
_MIN_CELL = 0.0018  # metres; from close by, finer cells would show only noise
_SAME_SURFACE = 5.0  # a pixel may be this many cells' widths nearer or farther than its cell
_SUBSAMPLE = 1024
_PLAUSIBLE_RANGE = (0.01, 20.0)  # of the nearer part of a scene, in metres
_MAX_TANGENT = 1.8  # of a ray's angle with the camera's axis
_MAX_ASPECT = 1.5  # of a pixel; a lidar's rows are further apart, and are no picture
_OPTICAL_COSINES = (0.8, 0.5)  # of an optical frame's rays with z: the median, and the least
_ONE_WAY = 0.3  # the length of the rays' mean, at least
_COARSER, _POINTS_A_CELL = 1.25, 1.8


class OrganisedCloud(NamedTuple):
    points: Floats  # [3, height, width], from the camera; NaN where there is no reading within range
    ranges: Floats  # [height, width]
    pitch: float  # radians from cell to cell
    # From each object's flat cells, ascending, to its rows of the input, ascending.
    rows_of: Callable[[list[Ints]], list[Ints]]
    colours: Callable[[Ints], Floats]  # from the input's colours to [3, height, width]


def from_depth(depth: Floats | Ints, intrinsics: Floats, scale: float) -> OrganisedCloud | None:
    (fx, _, cx), (_, fy, cy) = intrinsics[:2, :3].tolist()
    flat = depth.ravel()
    pitch = _wanted_pitch(flat[_probes(len(flat))] * scale)
    step = max(1, round(pitch * fx))
    if not pitch or min(depth.shape) < step:
        return None
    z = np.multiply(_corners(depth, step), scale, dtype=np.float32)
    points = np.empty((3, *z.shape), np.float32)
    np.multiply(z, (np.arange(z.shape[1], dtype=np.float32) * step - cx) / fx, out=points[0])
    np.multiply(z, (np.arange(z.shape[0], dtype=np.float32)[:, None] * step - cy) / fy, out=points[1])
    points[2] = z
    points[2][z < 0] = np.nan
    return _gridded(points, depth.shape, step, step / fx, flat.take)


def from_cloud(cloud: Floats, camera: Floats) -> OrganisedCloud | None:
    """An organised cloud is sampled; any other is projected, as its camera would have seen it."""
    points = cloud.reshape(-1, 3)
    origin = camera.astype(points.dtype)

    def seen(rows: Ints) -> Floats:
        """`[3, rows]`, from the camera. Drivers write a missing reading as NaN or as zeros."""
        own = np.ascontiguousarray(points.take(rows, axis=0).T)
        if origin.any():
            own[0, ~own.any(axis=0)] = np.nan
            own -= origin[:, None]
        return own.astype(np.float32, copy=False)

    def ranges_of(rows: Ints) -> Floats:
        return _norms(seen(rows.ravel())).reshape(rows.shape)

    probes = seen(_probes(len(points)))
    pitch = _wanted_pitch(_norms(probes))
    if not pitch:
        return None
    pixel = _pixel_angle(seen, cloud.shape[:2]) if cloud.ndim == 3 else 0
    step = max(1, round(pitch / pixel)) if pixel else 0
    if 0 < step <= min(cloud.shape[:2]):
        corners = _corner_rows(cloud.shape[:2], step)
        grid = seen(corners.ravel()).reshape(3, *corners.shape)
        return _gridded(grid, cloud.shape[:2], step, step * pixel, ranges_of)
    return _projected(points, origin, probes, pitch, seen)


def _probes(count: int) -> Ints:
    return (spread(_SUBSAMPLE if count else 0) * count).astype(int)


def _norms(vectors: Floats) -> Floats:
    x, y, z = vectors
    return np.sqrt(x * x + y * y + z * z)


def _wanted_pitch(ranges: Floats) -> float:
    """0 if there are no readings."""
    ranges = np.sort(ranges[np.isfinite(ranges) & (ranges > 0)])
    if not len(ranges):
        return 0
    near, middle = float(ranges[len(ranges) // 10]), float(ranges[len(ranges) // 2])
    if middle < _PLAUSIBLE_RANGE[0] or near > _PLAUSIBLE_RANGE[1]:
        raise DccError(
            f"a scene {middle:.3g} m from the camera is implausible; if the points are not in metres, "
            "set `scale` (0.001 for millimetres), and if they are in a map's frame, set `sensor_frame`"
        )
    return min(max(_PITCH, _MIN_CELL / middle), _MAX_PITCH)


def _pixel_angle(seen: Callable[[Ints], Floats], shape: tuple[int, ...]) -> float:
    """Radians between neighbouring rays; 0 if the rows and columns are not a camera's."""
    height, width = shape
    if min(shape) < 2:
        return 0
    rows = _probes((height - 1) * width - 1)
    here, right, below = (rays / _norms(rays) for rays in map(seen, (rows, rows + 1, rows + width)))
    angles = [_norms(other - here) for other in (right, below)]
    if min(np.count_nonzero(own > 0) for own in angles) == 0:
        return 0
    # Rays crowd together away from the image's centre, so take a high quantile.
    across, down = (float(np.percentile(own[own > 0], 80)) for own in angles)
    return across if 1 / _MAX_ASPECT < across / down < _MAX_ASPECT and across < 2 * _MAX_PITCH else 0


def _corners(image: Floats | Ints, step: int) -> Floats | Ints:
    """The first pixel of each whole cell."""
    return image[: len(image) // step * step : step, : image.shape[1] // step * step : step]


def _corner_rows(shape: tuple[int, ...], step: int) -> Ints:
    return np.arange(shape[0] // step)[:, None] * (step * shape[1]) + np.arange(shape[1] // step) * step


def _within_range(points: Floats) -> Floats:
    """The points' ranges. Those out of range become NaN, in both."""
    ranges = _norms(points)
    missing = ~((ranges > MIN_RANGE) & (ranges < MAX_RANGE))
    ranges[missing] = np.nan
    np.copyto(points, np.nan, where=missing)
    return ranges


def _gridded(
    points: Floats,
    shape: tuple[int, ...],
    step: int,
    pitch: float,
    distances: Callable[[Ints], Floats | Ints],
) -> OrganisedCloud:
    """`distances` gives the depth or the range of any input rows, in any unit."""
    width = points.shape[2]
    within_cell = (np.arange(step)[:, None] * shape[1] + np.arange(step)).reshape(-1, 1)

    def rows_of(objects: list[Ints]) -> list[Ints]:
        found: list[Ints] = []
        for cells in objects:
            rows = (cells + cells // width * (shape[1] - width)) * step + within_cell
            own = distances(rows).astype(np.float32)
            rows = rows[_same_surface(own, own[0], pitch)]
            found.append(np.sort(rows.astype(np.int32)).astype(np.intp))
        return found

    def colours(image: Ints) -> Floats:
        """The mean along each cell's diagonal, so that a line thinner than a cell still shows."""
        planes = image.reshape(*shape, 3).transpose(2, 0, 1)
        total = np.zeros(points.shape, np.float32)
        for offset in range(step):
            total += planes[:, offset::step, offset::step][:, : len(points[0]), :width]
        return total / step

    return OrganisedCloud(points, _within_range(points), pitch, rows_of, colours)


def _same_surface(distances: Floats, of_cell: Floats, pitch: float) -> Mask:
    return np.abs(distances - of_cell) < of_cell * min(_SAME_SURFACE * pitch, 0.5)


def _projected(
    points: Floats, origin: Floats, probes: Floats, pitch: float, seen: Callable[[Ints], Floats]
) -> OrganisedCloud | None:
    probes = probes[:, (_norms(probes) > MIN_RANGE) & (_norms(probes) < MAX_RANGE)]
    axes = _camera_axes(probes / _norms(probes)) if probes.size else None
    if axes is None:
        return None
    local = axes.astype(points.dtype) @ (points - origin if origin.any() else points).T
    across, down, forward = local.astype(np.float32, copy=False)
    across /= forward
    down /= forward
    ahead = (forward > MIN_RANGE) & (forward < MAX_RANGE)
    rows = np.flatnonzero(ahead & (np.abs(across) < _MAX_TANGENT) & (np.abs(down) < _MAX_TANGENT))
    if not len(rows):
        return None
    if len(rows) < len(points):
        across, down, forward = across[rows], down[rows], forward[rows]
    across -= across.min()
    down -= down.min()
    # A sparse cloud needs larger cells, or its picture would be all holes.
    while True:
        height, width = (int(own.max() * np.float32(1 / pitch)) + 1 for own in (down, across))
        cell_of = (down * np.float32(1 / pitch)).astype(np.int32) * width
        cell_of = (cell_of + (across * np.float32(1 / pitch)).astype(np.int32)).astype(np.intp)
        standing_for = np.full(height * width, -1)
        standing_for[cell_of] = np.arange(len(rows))
        filled = np.count_nonzero(standing_for >= 0)
        if len(rows) >= _POINTS_A_CELL * filled or filled == 1:
            break
        pitch *= _COARSER
    # Where two surfaces share a cell, the nearer one shows.
    in_front = np.flatnonzero(
        forward < forward.take(standing_for).take(cell_of) * (1 - _SAME_SURFACE * pitch)
    )
    standing_for[cell_of[in_front]] = in_front
    grid = seen(rows[standing_for])
    grid[0, standing_for < 0] = np.nan
    grid = grid.reshape(3, height, width)

    def rows_of(objects: list[Ints]) -> list[Ints]:
        numbers = np.zeros(height * width, np.uint16)
        for number, cells in enumerate(objects, 1):
            numbers[cells] = number
        own = np.flatnonzero(numbers.take(cell_of) > 0)
        own = own[_same_surface(forward[own], forward[standing_for[cell_of[own]]], pitch)]
        owners = numbers[cell_of[own]]
        ends = np.cumsum(np.bincount(owners, minlength=len(objects) + 1))
        return [*np.split(rows[own[np.argsort(owners, kind="stable")]], ends)[1:-1]]

    def colours(colour: Ints) -> Floats:
        own = colour.reshape(-1, 3).take(rows[standing_for], axis=0)
        own[standing_for < 0] = 0
        return np.ascontiguousarray(own.T, np.float32).reshape(grid.shape)

    return OrganisedCloud(grid, _within_range(grid), pitch, rows_of, colours)


def _camera_axes(directions: Floats) -> Floats | None:
    """Right, down and forward, as rows. None if the rays go all round, as no camera's do."""
    if np.median(directions[2]) > _OPTICAL_COSINES[0] and directions[2].min() > _OPTICAL_COSINES[1]:
        return np.eye(3)
    forward = directions.mean(axis=1, dtype=float)
    if np.linalg.norm(forward) < _ONE_WAY:
        return None
    right = cross(forward, np.eye(3)[np.abs(forward).argmin()])
    axes = np.array([right, cross(forward, right), forward])
    return axes / lengths(axes)[:, None]
