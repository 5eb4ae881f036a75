"""What the segmenter answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Ints
from dcc_perception.geometry.regions import Plane


class Segmentation(NamedTuple):
    objects: list[Ints]  # each one's rows of the flattened input, ascending; all of them valid points
    supports: list[Plane]  # the one that carries most comes first
    shape: tuple[int, ...]  # of the input, less a cloud's last axis
    wholeness: Sequence[float] = ()  # each object's chance of being one whole object

    @property
    def table(self) -> Plane | None:
        return self.supports[0] if self.supports else None

    @property
    def ids(self) -> Ints:
        """An id for every pixel or point, from 1; 0 is everything else."""
        ids = np.zeros(self.shape, np.uint32)
        for number, rows in enumerate(self.objects, 1):
            ids.ravel()[rows] = number
        return ids
