"""A plane, and a box with straight sides. Lengths are metres, in the points' frame."""

from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Mask


class Plane(NamedTuple):
    """The points whose `heights` are 0."""

    normal: Floats  # of unit length, towards the heights above 0
    offset: float

    @classmethod
    def through(cls, points: Floats) -> "Plane":
        """The plane that fits `[3, count]` points best, facing the origin."""
        centre = points.sum(axis=1) / points.shape[1]
        centred = points - centre[:, None]
        normal = np.linalg.eigh(centred @ centred.T)[1][:, 0]
        offset = -float(normal @ centre)
        return cls(normal, offset) if offset > 0 else cls(-normal, -offset)

    def heights(self, points: Floats) -> Floats:
        return points @ self.normal + self.offset

    def seen_from(self, origin: Floats) -> "Plane":
        return Plane(self.normal, float(self.heights(origin)))


class Workspace(NamedTuple):
    """A box that objects must lie in. The table need not."""

    to_box: Floats  # [4, 4], from the points' frame to the box's
    low: Floats
    high: Floats

    def holds(self, points: Floats) -> Mask:
        local = points @ self.to_box[:3, :3].T + self.to_box[:3, 3]
        return np.asarray(((local >= self.low) & (local <= self.high)).all(axis=-1))

    def seen_from(self, origin: Floats) -> "Workspace":
        to_box = self.to_box.astype(float)
        to_box[:3, 3] += to_box[:3, :3] @ origin
        return Workspace(to_box, self.low, self.high)
