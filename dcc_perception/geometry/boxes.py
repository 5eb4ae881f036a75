"""Oriented boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Mask
from dcc_perception.geometry.poses import matrix_of, quaternion_of
from dcc_perception.geometry.regions import Plane
from dcc_perception.geometry.vectors import crosses, lengths

_YAWS = np.radians(np.arange(0, 180, 3))
HEADINGS = np.stack([np.cos(_YAWS), np.sin(_YAWS)], axis=1)
QUARTER_TURN = len(_YAWS) // 2
_SAMPLES, _AXES = 192, np.eye(3)
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_LEVEL, _RESTS = 0.99, 0.02  # a cosine; metres


@dataclass(frozen=True)
class Box:
    center: tuple[float, ...]
    quaternion: tuple[float, ...]  # x, y, z, w
    size: tuple[float, ...]  # full extents along the box's own axes

    @classmethod
    def of(cls, centre: Floats, axes: Floats, size: Floats) -> "Box":
        return cls(tuple(centre.tolist()), quaternion_of(axes.T), tuple(size.tolist()))

    @classmethod
    def around(cls, offsets: Floats, origin: Floats, axes: Floats, holding: "Box | None" = None) -> "Box":
        """The least with these axes round points, `[3, N]` from the origin, and a box with the same axes."""
        local = axes.astype(offsets.dtype) @ offsets
        low, high = local.min(axis=1), local.max(axis=1)
        if holding:
            middle, half = axes @ (holding.center - origin), np.array(holding.size) / 2
            low, high = np.minimum(low, middle - half), np.maximum(high, middle + half)
        return cls.of(origin + (low + high) / 2 @ axes, axes, high - low)

    @property
    def axes(self) -> Floats:
        """`[3, 3]`, as rows."""
        return matrix_of((0, 0, 0), self.quaternion)[:3, :3].T

    @property
    def corners(self) -> Floats:
        """`[8, 3]`. The bits of a row's number are its sides along x, y and z."""
        return (_CORNERS * self.size) @ self.axes + self.center

    def holds(self, points: Floats, margin: float = 0.0) -> Mask:
        local = self.axes @ np.subtract(points.T, np.array(self.center)[:, None], order="C")
        return np.asarray((np.abs(local) < np.array(self.size)[:, None] / 2 + margin).all(axis=0))

    def rested_on(self, support: Plane) -> "Box":
        """With its foot on the support, if it ends about there. A segmenter cuts an object's foot off."""
        axes, (length, breadth, height) = self.axes, self.size
        gap = float(support.heights(np.array(self.center))) - height / 2
        if axes[2] @ support.normal < _LEVEL or not -min(_RESTS, height / 2) < gap < _RESTS:
            return self
        return Box.of(self.center - axes[2] * gap / 2, axes, np.array([length, breadth, height + gap]))


class Cloud(NamedTuple):
    offsets: Floats  # [3, N], from the origin
    origin: Floats
    up: Floats | None = None


def fit_box(offsets: Floats, origin: Floats, up: Floats | None = None) -> Box:
    """A tight box round points, `[3, N]` from the origin. x is long, and z is `up` or else thinnest."""
    return fit_boxes([Cloud(offsets, origin, up)])[0]


def fit_boxes(clouds: Sequence[Cloud]) -> list[Box]:
    """Several at once take little longer than one."""
    some, _ = stacked(clouds, _SAMPLES)
    z, headings = headings_about(some, clouds)
    along = headings.astype(np.float32) @ some.astype(np.float32)
    sides = (along.max(axis=2) - along.min(axis=2)).reshape(len(clouds), 2, -1)
    rows, turn = np.arange(len(clouds)), (sides[:, 0] * sides[:, 1]).argmin(axis=1)
    axes = axes_of(headings[rows, turn + QUARTER_TURN * sides[rows, :, turn].argmax(axis=1)], z)
    return [Box.around(cloud.offsets, cloud.origin, own) for cloud, own in zip(clouds, axes, strict=True)]


def stacked(clouds: Sequence[Cloud], count: int) -> tuple[Floats, Floats]:
    """`[clouds, 3, count]`: points of each at even steps, from their mean. Also those means."""
    steps = np.arange(count)
    some = np.array([own.take(steps * own.shape[1] // count, axis=1) for own, _, _ in clouds], float)
    means = some.sum(axis=2) / count
    return some - means[..., None], means + [cloud.origin for cloud in clouds]


def wall_distances(along: Floats) -> Floats:
    """For each of HEADINGS, the mean distance of the points from the nearest side of their rectangle.

    `along` is `[clouds, HEADINGS, points]`. Two walls of a carton fit its own rectangle and the one along
    their diagonal equally tightly, so area cannot tell those apart. This can.
    """
    inside = np.minimum(along - along.min(axis=2, keepdims=True), along.max(axis=2, keepdims=True) - along)
    distances = np.minimum(inside[:, :QUARTER_TURN], inside[:, QUARTER_TURN:]).sum(axis=2) / along.shape[2]
    return np.hstack([distances, distances])


def headings_about(some: Floats, clouds: Sequence[Cloud]) -> tuple[Floats, Floats]:
    """Each one's `up`, or else its thinnest direction; and HEADINGS in the plane across that."""
    thinnest = np.linalg.eigh(some @ some.transpose(0, 2, 1))[1][..., 0]
    z = np.array([own if cloud.up is None else cloud.up for own, cloud in zip(thinnest, clouds, strict=True)])
    z = z / lengths(z)[:, None]
    first = crosses(z, _AXES[np.abs(z).argmin(axis=1)])
    return z, HEADINGS @ axes_of(first / lengths(first)[:, None], z)[:, :2]


def axes_of(x: Floats, z: Floats) -> Floats:
    """`[N, 3, 3]`, as rows."""
    return np.array([x, crosses(z, x), z]).transpose(1, 0, 2)
