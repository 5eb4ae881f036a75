"""The surfaces on a table, and which lie near which. z is the height above the table, in metres."""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, compress, pairwise
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.points import subsample
from dcc_perception.geometry.vectors import lengths
from dcc_perception.segmentation.shapes import round_fit, widths

_SKETCH_POINTS = 100
# A depth camera leaves a handle, or a mug's far wall, this far from the rest.
_MAX_GAP = 0.06
_RIM, _TOP = 0.01, 0.97  # a rim lies within a centimetre of this quantile of the heights
_ROUND, _MIN_ARC, _RIM_SLACK = 0.14, 1.25, 1.35  # in radii: a rim's spread, its chord, and what is within it
_MOST = 0.9


class Circle(NamedTuple):
    centre: Floats
    radius: float

    @classmethod
    def through(cls, rim: Floats) -> "Circle | None":
        """None unless the points make a fair arc of it."""
        centre, radii = round_fit(rim)
        radius = float(radii.sum()) / len(rim)
        is_round = radii @ radii / len(rim) < (1 + _ROUND**2) * radius**2
        return cls(centre, radius) if is_round and np.ptp(rim, axis=0).max() > _MIN_ARC * radius else None

    def holds(self, rim: Floats) -> bool:
        return int(np.count_nonzero(lengths(rim - self.centre) < _RIM_SLACK * self.radius)) > _MOST * len(rim)


class Surface:
    def __init__(self, number: int, cells: Ints, points: Floats, low: list[float], high: list[float]) -> None:
        """`points` is `[cells, 3]`, within the corners `low` and `high`."""
        self.number, self.cells, self.points, self.size = number, cells, points, len(cells)
        self.low, self.high, self.bottom, self.peak = low, high, low[2], high[2]
        self.stride = 1 + self.size // _SKETCH_POINTS
        self.sketch = points[:: self.stride]

    @cached_property
    def width(self) -> float:
        return float(widths(self.sketch)[1])

    @cached_property
    def top(self) -> float:
        rank = int(_TOP * self.size)
        return float(np.partition(self.points[:, 2], rank)[rank])

    @cached_property
    def rim(self) -> Floats:
        rows = np.flatnonzero(self.points[:, 2] > self.top - _RIM)
        return self.points[subsample(rows, 2 * _SKETCH_POINTS), :2]

    @cached_property
    def circle(self) -> Circle | None:
        return Circle.through(self.rim)


class Pair(NamedTuple):
    """A surface, and a larger one nearby."""

    gap: float
    part: Surface
    body: Surface
    nearest: int  # in the table of distances between their sketches

    @property
    def ends(self) -> tuple[int, int]:
        """The cell of each that is nearest to the other."""
        row, column = divmod(self.nearest, len(self.body.sketch))
        return self.part.cells[row * self.part.stride], self.body.cells[column * self.body.stride]


def nearby_pairs(surfaces: list[Surface]) -> Iterator[list[Pair]]:
    """For each surface in turn, the larger ones that are near it, nearest first."""
    lows, highs = np.array([(own.low, own.high) for own in surfaces]).transpose(1, 2, 0)
    apart = np.maximum(lows[:, :, None] - highs[:, None], lows[:, None] - highs[:, :, None]).clip(min=0)
    near = (np.square(apart).sum(axis=0) < _MAX_GAP**2).tolist()
    # With these two more columns, one matrix product gives squared distances.
    points = np.concatenate([own.sketch for own in surfaces])
    squares, ones = lengths(points) ** 2, np.ones(len(points), points.dtype)
    left, right = np.column_stack([points, squares, ones]), np.column_stack([-2 * points, ones, squares])
    spans = [slice(*ends) for ends in pairwise(accumulate((len(own.sketch) for own in surfaces), initial=0))]
    for rank, part in enumerate(surfaces):
        pairs = []
        for other in compress(range(rank), near[rank]):
            table = left[spans[rank]].dot(right[spans[other]].T)
            gap = abs(table.item(nearest := int(table.argmin()))) ** 0.5
            if gap < _MAX_GAP:
                pairs.append(Pair(gap, part, surfaces[other], nearest))
        yield sorted(pairs, key=lambda pair: pair.gap)
