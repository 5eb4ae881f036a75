"""One object's points in one frame."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.camera import CameraPose
from dcc_perception.geometry.points import TOO_FEW_POINTS, spread, subsample, surface_distance, valid_rows
from dcc_perception.geometry.poses import inverse

_MOST_POINTS = 8192
_SUBSAMPLE = spread(256)
_VOTERS = 33  # points whose median stands for that of all
_STRAY = 3.5  # median distances from the middle
_SMALLEST_RADIUS = 0.005


@dataclass(eq=False)
class Segment:
    instance: int | None  # None for a cloud that is one object
    rows: Ints | slice  # in its frame
    points: Floats
    topic: str
    time: float
    pose: CameraPose
    to_fixed: Floats  # the pose's, until a tracker corrects it for motion that TF did not show
    refusal: str = ""  # why it cannot be one object. It then has none of the rest
    wholeness: float = 1.0  # the segmenter's chance that it is one whole object
    centre: Floats = field(default_factory=lambda: np.zeros(3))
    radius: float = 0.0  # root mean square
    subsample: Floats = field(default_factory=lambda: np.empty((0, 3)))  # from the centre

    def measured(self) -> "Segment":
        """With its centre and size, in which strays, such as a loose mask takes in, do not count."""
        points = subsample(self.points, _MOST_POINTS)
        if not (valid := valid_rows(points)).all():
            points = points[valid] if valid.any() else self.points[valid_rows(self.points)]
        if not len(points):
            return replace(self, refusal=TOO_FEW_POINTS)
        rows = (_SUBSAMPLE * len(points)).astype(np.intp)
        middle = np.sort(points.take(rows[:_VOTERS], axis=0), axis=0)[_VOTERS // 2].clip(-1e9, 1e9)
        columns = np.subtract(points.T, middle[:, None], order="C")
        columns = columns.clip(-1e6, 1e6).astype(np.float32, copy=False)
        squares = np.einsum("ij,ij->j", columns, columns)
        near = squares <= _STRAY**2 * np.sort(squares.take(rows[:_VOTERS]))[_VOTERS // 2]
        weights = near / np.float32(np.count_nonzero(near))
        mean = columns @ weights
        radius = max(float(squares @ weights - mean @ mean), _SMALLEST_RADIUS**2) ** 0.5
        some = columns.take(rows[near.take(rows)], axis=1).T - mean
        return replace(self, centre=middle + mean.astype(float), radius=radius, subsample=some)

    def without_points(self) -> "Segment":
        return replace(self, rows=slice(0), points=np.empty((0, 3)))

    @cached_property
    def place(self) -> Floats:
        """The centre in the fixed frame."""
        return self.to_fixed[:3, :3] @ self.centre + self.to_fixed[:3, 3]

    @cached_property
    def spacing(self) -> float:
        """How far a point of the surface lies from the subsample."""
        held_out = len(self.subsample) // 8
        return surface_distance(self.subsample[:held_out], self.subsample[held_out:]) if held_out else 0.0

    @cached_property
    def direction(self) -> Floats:
        """From the object to the camera, in the fixed frame; zero if the viewpoint is not known."""
        if self.pose.viewpoint is None:
            return np.zeros(3)
        ray = self.to_fixed[:3, :3] @ (self.pose.viewpoint - self.centre)
        return ray / (np.sqrt(ray @ ray) + 1e-9)

    def motion_to(self, later: "Segment") -> Floats:
        """Takes these points into a later segment's frame, if the object stood still."""
        return inverse(later.to_fixed) @ self.to_fixed

    def following(self, later: "Segment") -> Floats:
        """The same, but with the object moved to where it now is."""
        motion = self.motion_to(later)
        motion[:3, 3] = later.centre - motion[:3, :3] @ self.centre
        return motion

    def shift_world(self, motion: Floats) -> None:
        self.to_fixed = motion @ self.to_fixed
        for cached in ("place", "direction"):
            self.__dict__.pop(cached, None)
