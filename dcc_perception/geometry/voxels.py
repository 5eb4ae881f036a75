"""Numbers the cells of a grid, so that neighbours need no search."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints

_STEPS = np.indices((3, 3, 3)).reshape(3, -1).T - 1
_STEPS = _STEPS[np.argsort(-np.abs(_STEPS).sum(axis=1), kind="stable")]
_HASH = np.array([73_856_093, 19_349_663, 83_492_791])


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


def one_per_cell(points: Floats, side: float) -> Ints:
    """The rows of one point of `[3, N]` in each cube. Cubes are hashed, so a few in a thousand are missed."""
    cells = _HASH @ np.floor(points * (1 / side)).astype(np.int32) & (32 << points.shape[1].bit_length()) - 1
    last, rows = np.empty(cells.max(initial=0) + 1, np.int32), np.arange(len(cells), dtype=np.int32)
    last[cells] = rows
    return np.flatnonzero(last[cells] == rows)
