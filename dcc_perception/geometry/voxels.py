"""Numbers the cells of a grid, so that neighbours need no search."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints

_STEPS = np.indices((3, 3, 3)).reshape(3, -1).T - 1
_STEPS = _STEPS[np.argsort(-np.abs(_STEPS).sum(axis=1), kind="stable")]


class VoxelGrid(NamedTuple):
    strides: tuple[int, int, int]
    last: Ints | int  # along each axis, `[3, 1]`

    @classmethod
    def of(cls, shape: Sequence[int]) -> "VoxelGrid":
        return cls((shape[1] * shape[2], shape[2], 1), np.array(shape)[:, None] - 1)

    def cells(self, steps: Floats) -> Ints:
        """`steps` are `[3, N]`, in cells from the corner. A point beyond the grid gets the nearest cell."""
        x, y, z = np.minimum(np.maximum(steps, 0), np.asarray(self.last, steps.dtype)).astype(np.int64)
        return x * self.strides[0] + y * self.strides[1] + z * self.strides[2]

    @property
    def neighbours(self) -> Ints:
        """What to add to a cell for the 27 around it: the farthest first, and itself last."""
        return _STEPS @ self.strides
