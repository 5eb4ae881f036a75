"""Oriented boxes."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from dcc_perception.arrays import Floats, Mask
from dcc_perception.geometry.points import subsample
from dcc_perception.geometry.poses import matrix_of, quaternion_of
from dcc_perception.geometry.regions import Plane
from dcc_perception.geometry.vectors import cross

_YAWS = np.radians(np.arange(0, 180, 3))
HEADINGS = np.stack([np.cos(_YAWS), np.sin(_YAWS)], axis=1)
QUARTER_TURN = len(_YAWS) // 2
_SAMPLES = 256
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


def fit_box(offsets: Floats, origin: Floats, up: Floats | None = None) -> Box:
    """A tight box round points, `[3, N]` from the origin. x is long, and z is `up` or else thinnest."""
    some = subsample(offsets.T, _SAMPLES).T
    some = some - some.sum(axis=1, keepdims=True) / some.shape[1]
    z, headings = headings_about(some, up)
    along = headings @ some
    sides = (along.max(axis=1) - along.min(axis=1)).reshape(2, -1)
    turn = int((sides[0] * sides[1]).argmin())
    x = headings[turn + QUARTER_TURN * int(sides[:, turn].argmax())]
    return Box.around(offsets, origin, np.array([x, cross(z, x), z]))


def wall_distances(along: Floats) -> Floats:
    """For each of HEADINGS, the mean distance of the points from the nearest side of their rectangle.

    `along` is `HEADINGS @ plan`. Two walls of a carton fit its own rectangle and the one along their
    diagonal equally tightly, so area cannot tell those apart. This can.
    """
    inside = np.minimum(along - along.min(axis=1, keepdims=True), along.max(axis=1, keepdims=True) - along)
    distances = np.minimum(inside[:QUARTER_TURN], inside[QUARTER_TURN:]).sum(axis=1) / along.shape[1]
    return np.concatenate([distances, distances])


def headings_about(offsets: Floats, up: Floats | None) -> tuple[Floats, Floats]:
    """`up`, or else the points' thinnest direction; and HEADINGS in the plane across it."""
    z = np.linalg.eigh(offsets @ offsets.T)[1][:, 0] if up is None else up / np.sqrt(up @ up)
    first = cross(z, np.eye(3)[np.abs(z).argmin()])
    first /= np.sqrt(first @ first)
    return z, HEADINGS @ np.array([first, cross(z, first)])
