"""One object in one capture, reduced to what following it needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.recognition.preprocessing.points import valid_rows
from dcc_perception.rigid import inverse

_MOST_POINTS = 8192
_PROBES = np.arange(256) * (5**0.5 - 1) / 2 % 1  # every prefix is spread evenly over the rows
_QUERIES = 48
_VOTERS = 33  # probes whose median stands for that of all the points
_STRAY = 3.5  # median distances from the middle
_SMALLEST_RADIUS = 0.005


class Moment(NamedTuple):
    """When a capture was made, and from where."""

    camera: str
    time: float  # seconds, on that camera's clock
    fixed_frame: str
    to_fixed: Floats  # [4, 4], from the capture's frame
    viewpoint: Floats | None = None


@dataclass(eq=False)
class Sighting:
    moment: Moment
    centre: Floats  # in the capture's frame
    radius: float  # root mean square
    probes: Floats  # [256, 3], from the centre
    to_fixed: Floats  # the moment's, corrected later for camera motion that TF did not show

    @classmethod
    def of(cls, points: Floats, moment: Moment) -> "Sighting | None":
        """None if no point is valid. Strays, such as a loose mask takes from the background, do not count."""
        points = points[:: 1 + len(points) // _MOST_POINTS]
        if not (valid := valid_rows(points)).all():
            points = points[valid]
        if not len(points):
            return None
        rows = (_PROBES * len(points)).astype(np.intp)
        middle = np.sort(points.take(rows[:_VOTERS], axis=0), axis=0)[_VOTERS // 2].clip(-1e9, 1e9)
        columns = (
            np.subtract(points.T, middle[:, None], order="C").clip(-1e6, 1e6).astype(np.float32, copy=False)
        )
        squares = np.einsum("ij,ij->j", columns, columns)
        near = squares <= _STRAY**2 * np.sort(squares.take(rows[:_VOTERS]))[_VOTERS // 2]
        weights = near / np.float32(np.count_nonzero(near))
        mean = columns @ weights
        radius = max(float(squares @ weights - mean @ mean), _SMALLEST_RADIUS**2) ** 0.5
        probes = columns.take(rows[near.take(rows)], axis=1).T - mean
        return cls(moment, middle + mean.astype(float), radius, probes, moment.to_fixed)

    @cached_property
    def place(self) -> Floats:
        """The centre in the fixed frame."""
        return self.to_fixed[:3, :3] @ self.centre + self.to_fixed[:3, 3]

    @cached_property
    def spacing(self) -> float:
        """How far a point of the surface lies from the nearest probe."""
        held_out = len(self.probes) // 8
        return surface_distance(self.probes[:held_out], self.probes[held_out:]) if held_out else 0.0

    @cached_property
    def direction(self) -> Floats:
        """From the object to the camera, in the fixed frame; zero if the viewpoint is not known."""
        if self.moment.viewpoint is None:
            return np.zeros(3)
        ray = self.to_fixed[:3, :3] @ (self.moment.viewpoint - self.centre)
        return ray / (np.sqrt(ray @ ray) + 1e-9)

    def shift_world(self, motion: Floats) -> None:
        self.to_fixed = motion @ self.to_fixed
        for cached in ("place", "direction"):
            self.__dict__.pop(cached, None)

    def motion_to(self, later: "Sighting") -> Floats:
        """Takes this capture's points into a later one's frame, if the object stood still."""
        return inverse(later.to_fixed) @ self.to_fixed

    def following(self, later: "Sighting") -> Floats:
        """The same, but with the object moved to where it now is."""
        motion = self.motion_to(later)
        motion[:3, 3] = later.centre - motion[:3, :3] @ self.centre
        return motion


def surface_distance(points: Floats, surface: Floats) -> float:
    """The mean distance of the first few points from the nearest of the others."""
    queries = points[:_QUERIES]
    squares = (np.einsum("ij,ij->i", surface, surface) - 2 * queries @ surface.T).min(axis=1)
    return float(np.sqrt(np.abs(squares + np.einsum("ij,ij->i", queries, queries))).sum()) / len(queries)
