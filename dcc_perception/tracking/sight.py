"""What a frame says of points that were seen before: still there, seen through, or out of sight."""

from collections.abc import Sequence
from functools import cached_property
from math import hypot
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.camera import DepthImage
from dcc_perception.frame import BACKGROUND, Frame
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.poses import inverse, moved
from dcc_perception.geometry.vectors import cross, lengths
from dcc_perception.segment import Segment

_THROUGH, _BEHIND, _OUTSIDE = BACKGROUND - 1, BACKGROUND - 2, BACKGROUND - 3
_SLACK, _NOISE = 0.008, 0.008  # metres; and for each square metre of distance
_FRINGE = 0.004  # radians; a point is seen through only if the rays this near go past it too
_AROUND = np.array([(0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)])[..., None]
_CLOUD_POINTS, _POINTS_A_CELL, _WIDEST = 40_000, 3, 1.8  # the last is a tangent


class Look(NamedTuple):
    owners: Ints  # for each point, the segment whose surface it lies on, BACKGROUND, or less
    slack: float  # metres; depth cannot show that anything thinner has gone

    @property
    def through(self) -> Mask:
        return np.asarray(self.owners == _THROUGH)

    @property
    def bare(self) -> Mask:
        """There is a surface, but no object's."""
        return np.asarray(self.owners == BACKGROUND)

    @property
    def unseen(self) -> Mask:
        return self.owners <= _BEHIND

    @property
    def is_in_view(self) -> bool:
        return bool((self.owners != _OUTSIDE).any())


class _Pinhole(NamedTuple):
    image: DepthImage
    owners: Ints
    from_input: Floats  # [4, 4]


class Sight:
    def __init__(self, frame: Frame, segments: Sequence[Segment]) -> None:
        self.frame, self.segments = frame, segments
        self._looks: dict[int, tuple[Floats, Look]] = {}  # the points are held, so that their id stays theirs

    @cached_property
    def is_whole(self) -> bool:
        """Only a frame with its background can show that a place is empty."""
        return self._pinhole is not None

    def may_show(self, box: Box) -> bool:
        """A quick test, since a robot that roams remembers far more than it sees."""
        if self._pinhole is None:
            return False
        (x, y, z), radius = box.center, hypot(*box.size) / 2
        return all(a * x + b * y + c * z + d > -radius for a, b, c, d in self._sides)

    def look(self, points: Floats) -> Look:
        """`points` are `[N, 3]`, in the fixed frame."""
        return self.looks([points])[0]

    def looks(self, clouds: Sequence[Floats]) -> list[Look]:
        """Several at once take little longer than one."""
        if new := [points for points in clouds if id(points) not in self._looks]:
            ends = np.cumsum([len(points) for points in new]).tolist()
            owners, slacks = self._owners_of(np.concatenate(new))
            for points, own in zip(new, map(slice, [0, *ends], ends), strict=True):
                self._looks[id(points)] = points, Look(owners[own], float(slacks[own].min(initial=1)))
        return [self._looks[id(points)][1] for points in clouds]

    def _owners_of(self, points: Floats) -> tuple[Ints, Floats]:
        """Also each one's slack."""
        if self._pinhole is None:
            return np.full(len(points), _OUTSIDE), np.full(len(points), _SLACK)
        image, owners, _ = self._pinhole
        *place, z = image.intrinsics @ moved(points, self._from_fixed).T
        (height, width), fringe = image.shape, max(round(_FRINGE * image.intrinsics[0, 0]), 1)
        pixels = np.rint((place / np.maximum(z, 1e-3)).clip(-1e6, 1e6)).astype(np.intp) + fringe * _AROUND
        x, y = pixels[:, 0].clip(0, width - 1), pixels[:, 1].clip(0, height - 1)
        rows = y * width + x
        depths = image.depth.take(rows) * float(image.scale)
        gaps = np.where((depths > 0) & np.isfinite(depths), depths - z, -np.inf)
        slack = _SLACK + _NOISE * z * z
        # At an outline, the best of the rays speaks for the point.
        on = np.where(np.abs(gaps) < slack, owners.take(rows), _BEHIND).max(axis=0)
        on[(gaps > slack).all(axis=0)] = _THROUGH
        on[(z <= 0) | (x[0] != pixels[0, 0]) | (y[0] != pixels[0, 1])] = _OUTSIDE
        return on, slack

    @cached_property
    def _sides(self) -> list[list[float]]:
        """The planes round the field of view, in the fixed frame."""
        assert self._pinhole
        image = self._pinhole.image
        (across, down, ahead), (height, width) = image.intrinsics, image.shape
        normals = np.array([across + ahead, down + ahead, width * ahead - across, height * ahead - down])
        return (normals / lengths(normals)[:, None] @ self._from_fixed[:3]).tolist()

    @cached_property
    def _from_fixed(self) -> Floats:
        assert self._pinhole
        return self._pinhole.from_input @ inverse(self.frame.pose.to_fixed)

    @cached_property
    def _pinhole(self) -> _Pinhole | None:
        frame, camera = self.frame, self.frame.pose.camera
        if camera is None or frame.is_one_object:
            return None
        owners = frame.owners(self.segments)
        if isinstance(frame.geometry, DepthImage) and frame.geometry.rays is None:
            return _Pinhole(frame.geometry, owners, np.eye(4))
        rows = frame.with_reading(frame.spread(_CLOUD_POINTS).ravel())
        owners = owners.take(rows)
        return _projected(frame.points(rows), owners, camera) if (owners == BACKGROUND).any() else None


def _projected(points: Floats, owners: Ints, camera: Floats) -> _Pinhole | None:
    """The depth image that a cloud makes."""
    offsets = (points - camera).clip(-1e6, 1e6)
    z = (offsets / np.maximum(lengths(offsets), 1e-6)[:, None]).mean(axis=0) + 1e-9
    x = cross(z, np.eye(3)[np.abs(z).argmin()])
    axes = np.array([x, cross(z, x), z])
    axes /= lengths(axes)[:, None]
    local = axes @ offsets.T
    ahead = np.flatnonzero((np.abs(local[:2]) < _WIDEST * local[2]).all(axis=0))
    if not len(ahead):
        return None
    ahead = ahead[np.argsort(-local[2, ahead])]  # the last write to a cell stays
    depths, tangents = local[2, ahead], local[:2, ahead] / local[2, ahead]
    corner, field = tangents.min(axis=1), np.ptp(tangents, axis=1) + _FRINGE
    pitch = (field.prod() * _POINTS_A_CELL / len(ahead)) ** 0.5
    columns, rows = np.rint((tangents - corner[:, None]) / pitch).astype(np.intp)
    image, ids = (np.zeros((rows.max() + 1, columns.max() + 1), kind) for kind in (float, np.int16))
    image[rows, columns], ids[rows, columns] = depths, owners[ahead]
    intrinsics = np.array([[1, 0, -corner[0]], [0, 1, -corner[1]], [0, 0, pitch]]) / pitch
    from_input = np.vstack([np.c_[axes, -axes @ camera], (0, 0, 0, 1)])
    return _Pinhole(DepthImage(image, intrinsics, 1.0), ids.ravel(), from_input)
