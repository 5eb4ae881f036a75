"""What the tabletop segmenter is told, and what it answers. Lengths are metres, in the points' frame."""

from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask


class Table(NamedTuple):
    """The plane that the objects rest on."""

    normal: Floats  # of unit length, away from the table's top
    offset: float

    @classmethod
    def through(cls, points: Floats) -> "Table":
        """The plane that fits `[3, count]` points best, facing the origin."""
        centre = points.sum(axis=1) / points.shape[1]
        centred = points - centre[:, None]
        normal = np.linalg.eigh(centred @ centred.T)[1][:, 0]
        offset = -float(normal @ centre)
        return cls(normal, offset) if offset > 0 else cls(-normal, -offset)

    def heights(self, points: Floats) -> Floats:
        return points @ self.normal + self.offset

    def seen_from(self, origin: Floats) -> "Table":
        return Table(self.normal, float(self.heights(origin)))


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


class Segmentation(NamedTuple):
    objects: list[Ints]  # each one's rows of the flattened input, ascending; all of them valid points
    table: Table | None
    shape: tuple[int, ...]  # of the input, less a cloud's last axis

    @property
    def ids(self) -> Ints:
        """An id for every pixel or point, from 1; 0 is the table and everything else."""
        ids = np.zeros(self.shape, np.uint32)
        for number, rows in enumerate(self.objects, 1):
            ids.ravel()[rows] = number
        return ids
