"""An object, thinned and levelled: z is up, and x points at the camera."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.geometry.points import spread, subsample
from dcc_perception.geometry.regions import Plane
from dcc_perception.geometry.vectors import UP, cross, lengths
from dcc_perception.results import Part

RIMMED = ("container", "dish")
_LARGE, _BEHIND_A_HANDLE = 0.35, 0.09
_RIM_HEIGHT = 0.035
_POINTS_OF_LARGEST, _POINTS_OF_OTHERS = 448, 192
_SPREAD = spread(_POINTS_OF_LARGEST)


@dataclass(frozen=True)
class LevelView:
    axes: Floats  # [3, 3]: the rows are this frame's axes in the input's
    origin: Floats
    points: Floats  # [3, K]
    rows: Ints  # of the input
    owners: Ints  # [K]: each point's part
    sharp: Mask  # [K]
    pieces: list[Floats]  # each part's points, [3, k]
    floor: Plane  # the table, or else a plane under the lowest points
    table_known: bool
    upright: bool  # if not, z is a stand-in that points at the camera
    sight: Floats  # towards the camera; zero if that is not known
    distance: float  # to the camera; 0 if that is not known

    @property
    def up(self) -> Floats | None:
        """In the input's frame."""
        return self.axes[2] if self.upright else None

    def floor_under(self, x: float, y: float) -> float:
        (a, b, c), offset = self.floor
        return float(-(offset + a * x + b * y) / c)

    def avoiding(self, sharp: Mask) -> "LevelView":
        """With these rows of the input as sharp as a blade."""
        return replace(self, sharp=self.sharp | sharp[self.rows])


def level_view(
    points: Floats,
    parts: Sequence[Part],
    up: Floats | None,
    viewpoint: Floats | None,
    table: Plane | None,
) -> LevelView:
    """`parts` come largest first."""
    counts = [_POINTS_OF_LARGEST] + [_POINTS_OF_OTHERS] * (len(parts) - 1)
    rows = [part.rows[_spread(len(part.rows), count)] for part, count in zip(parts, counts, strict=True)]
    if up is None and table is not None:
        up = table.normal
    if up is not None and parts[0].name in RIMMED and len(parts[0].rows) > _POINTS_OF_LARGEST:
        rows[0] = np.concatenate([rows[0], _rim_rows(points, parts[0].rows, up)])
    if parts[0].box.size[0] > _LARGE:
        rows[0] = np.concatenate([rows[0], _rows_behind_handles(points, parts)])
    taken = np.concatenate(rows)
    own = points.take(taken, axis=0).astype(float)
    origin = own.sum(axis=0) / len(own)
    own -= origin
    camera = np.zeros(3) if viewpoint is None else viewpoint - origin
    axes = _axes(own, up, camera)
    own = axes @ own.T

    sizes = [len(each) for each in rows]
    owners = np.repeat(np.arange(len(parts)), sizes)
    sharp = np.array([part.cuts for part in parts])

    if table is not None and table.normal @ axes[2] > 0.5:
        floor, known = Plane(axes @ table.normal, float(table.heights(origin))), True
    else:
        lowest = len(own[2]) // 100
        floor, known = Plane(UP, -float(np.partition(own[2], lowest)[lowest])), False
    distance = float(np.sqrt(camera @ camera))
    return LevelView(
        axes=axes,
        origin=origin,
        points=own.astype(np.float32),
        rows=taken,
        owners=owners,
        sharp=sharp[owners],
        pieces=np.split(own, np.cumsum(sizes[:-1], dtype=int), axis=1),
        floor=floor,
        table_known=known,
        upright=up is not None,
        sight=axes @ camera / max(distance, 1e-9),
        distance=distance,
    )


def _spread(total: int, count: int) -> Ints:
    if total <= count:
        return np.arange(total)
    return ((np.arange(count) + _SPREAD[:count]) * (total / count)).astype(np.intp)


def _rim_rows(points: Floats, rows: Ints, up: Floats) -> Ints:
    """More of a large vessel's rim, which an even sample covers too thinly for a finger."""
    rows = subsample(rows, 4096)
    heights = points.take(rows, axis=0) @ (up / np.sqrt(up @ up))
    rank = len(rows) * 98 // 100
    rim = rows[heights > np.partition(heights, rank)[rank] - _RIM_HEIGHT]
    return rim[_spread(len(rim), _POINTS_OF_OTHERS + 128)] if len(rim) < len(rows) / 3 else rim[:0]


def _rows_behind_handles(points: Floats, parts: Sequence[Part]) -> Ints:
    """More of a door or a bag where the fingers will come near it."""
    rows = subsample(parts[0].rows, 8192)
    large, near = points.take(rows, axis=0), np.zeros(len(rows), bool)
    for part in parts[1:]:
        if "grasp" in part.affordances:
            near |= lengths(large - part.centroid) < _BEHIND_A_HANDLE + part.box.size[0] / 4
    return rows[near][_spread(int(near.sum()), _POINTS_OF_LARGEST)]


def _axes(offsets: Floats, up: Floats | None, camera: Floats) -> Floats:
    if up is None:
        # A flat thing lies on its broad side; of anything else, only the camera's side is known to be free.
        spreads, directions = np.linalg.eigh(offsets.T @ offsets)
        flat = spreads[0] < 0.02 * spreads[2] or not camera.any()
        up = directions[:, 0] * (-1 if directions[:, 0] @ camera < 0 else 1) if flat else camera
    z = up / np.sqrt(up @ up)
    x = camera - z * (camera @ z)
    if x @ x < 1e-6:
        x = cross(z, np.eye(3)[np.abs(z).argmin()])
    x /= np.sqrt(x @ x)
    return np.array([x, cross(z, x), z])
