"""Joins the surfaces on a table into objects. z is the height above the table, in metres."""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, compress, pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.segmentation.shapes import round_fit, widths
from dcc_perception.vectors import lengths

_SPECK, _MIN_HOLED = 24, 8  # cells
_SKETCH_POINTS = 100
# A depth camera leaves a handle, or a mug's far wall, this far from the rest.
_MAX_GAP = 0.06
_RIM, _TOP, _MOST = 0.01, 0.97, 0.9  # a rim lies within a centimetre of this quantile of the heights
_ROUND, _MIN_ARC, _RIM_SLACK = 0.14, 1.25, 1.35  # in radii: a rim's spread, its chord, and what is within it
_OFF_THE_TABLE = 0.015
_FITTING_WIDTH, _FITTING_SHARE = 0.04, 0.2
_SLIVER_WIDTH, _SLIVER_GAP = 0.028, 0.02
_HOLE, _LINE = 0.05, np.linspace(0, 1, 16)
_SHARD, _SHEET, _SAME_FOOTPRINT = 300, 0.03, 0.4
_BEHIND = 0.85  # of a gap, along the ray
_FLAT = 0.035
_HINGE_GAP, _HINGE_SHARE = 0.03, 0.6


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
        return self.points[rows[:: 1 + len(rows) // (2 * _SKETCH_POINTS)], :2]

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


class Scene(NamedTuple):
    ranges: Floats
    raised: Mask
    touching: set[tuple[int, int]]  # surfaces that meet in the picture, either way round


def join_surfaces(surfaces: list[Surface], scene: Scene) -> list[list[Surface]]:
    """Each object's surfaces. They come, and go, largest first."""
    objects: list[list[Surface]] = []
    hosts: dict[Surface, list[Surface]] = {}
    for part, pairs in zip(surfaces, _nearby(surfaces), strict=True):
        host = _host([(pair, hosts[pair.body]) for pair in pairs])
        for pair in pairs:
            other, main = hosts[pair.body], host[0] if host else part
            if (
                other is not host
                and pair.body.size >= _MIN_HOLED
                and _parted_by_a_hole(pair, scene)
                and _could_be_one(main, other[0])
            ):
                host = other if host is None else _unite(host, other, hosts)
        if host is None:
            objects.append(host := [])
        host.append(part)
        hosts[part] = host
    return [pieces for pieces in objects if pieces]


def _nearby(surfaces: list[Surface]) -> Iterator[list[Pair]]:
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


def _unite(one: list[Surface], other: list[Surface], hosts: dict[Surface, list[Surface]]) -> list[Surface]:
    kept, emptied = (one, other) if one[0].size >= other[0].size else (other, one)
    kept.extend(emptied)
    emptied.clear()
    hosts.update({body: kept for body, own in hosts.items() if own is emptied})
    return kept


def _host(pairs: list[tuple[Pair, list[Surface]]]) -> list[Surface] | None:
    """The first rule that holds decides. Most ask only of an object's main surface, so as not to chain."""
    main = [(pair, host) for pair, host in pairs if pair.body is host[0]]
    for rule in (_share_a_rim, _is_fitting, _are_hinged):
        for pair, host in main:
            if rule(pair):
                return host
    return next((host for pair, host in pairs if _is_sliver(pair)), None)


def _share_a_rim(pair: Pair) -> bool:
    """A vessel's far wall, or a can's sunken top: level with the body's rim, and within its circle."""
    part, body = pair.part, pair.body
    if part.size < _SPECK or abs(part.top - body.top) > 2 * _RIM:
        return False
    if body.circle and body.circle.holds(part.rim):
        return True
    shared = Circle.through(np.concatenate([part.rim, body.rim]))
    return shared is not None and shared.holds(part.rim)


def _is_fitting(pair: Pair) -> bool:
    """A handle, a cap or a speck: small, narrow and off the table."""
    part = pair.part
    if part.peak < _OFF_THE_TABLE + _RIM or pair.body.size < _SPECK:
        return False
    small = part.size < _FITTING_SHARE * pair.body.size
    return part.size < _SPECK or (small and part.bottom > _OFF_THE_TABLE and part.width < _FITTING_WIDTH)


def _are_hinged(pair: Pair) -> bool:
    """A laptop's two halves: one lies flat, and they touch along most of a side."""
    part, body = pair.part, pair.body
    if part.size < _SPECK or min(part.peak, body.peak) > _FLAT or pair.gap > 1.5 * _HINGE_GAP:
        return False
    own, other = (surface.points[:: 1 + surface.size // 200] for surface in (part, body))
    touching = own[cdist(own, other, "sqeuclidean").min(axis=1) < _HINGE_GAP**2]
    side = np.ptp(other, axis=0).max()
    return len(touching) > 0 and bool(np.ptp(touching, axis=0).max() > _HINGE_SHARE * side)


def _is_sliver(pair: Pair) -> bool:
    """Too narrow to be a thing of its own, and right beside another."""
    high = pair.part.peak > _OFF_THE_TABLE + _RIM / 2  # unlike a cable
    return high and pair.gap < _SLIVER_GAP and pair.part.width < _SLIVER_WIDTH


def _could_be_one(one: Surface, other: Surface) -> bool:
    """Two large surfaces are one thing only if they have one footprint, or lie in one plane."""
    if min(one.size, other.size) < _SHARD:
        return True
    lows, highs = np.array([one.low[:2], other.low[:2]]), np.array([one.high[:2], other.high[:2]])
    shared = highs.min(axis=0) - lows.max(axis=0)
    if (shared > _SAME_FOOTPRINT * (highs.max(axis=0) - lows.min(axis=0))).all():
        return True
    return bool(widths(np.concatenate([one.sketch, other.sketch]))[0] < _SHEET)


def _parted_by_a_hole(pair: Pair, scene: Scene) -> bool:
    """A dark or shiny patch gives no depth. Nothing else lies between the two, and neither stands alone."""
    part, body = pair.part, pair.body
    hanging = max(part.bottom, body.bottom) > _OFF_THE_TABLE or max(part.peak, body.peak) < _FLAT
    if pair.gap > _HOLE or not hanging or (part.number, body.number) in scene.touching:
        return False
    start, end = (np.array(divmod(cell, scene.raised.shape[1]))[:, None] for cell in pair.ends)
    line = tuple((start + _LINE * (end - start)).round().astype(int))
    ranges = scene.ranges[line]
    behind = abs(ranges[0] - ranges[-1]) > _BEHIND * pair.gap
    missing = np.isnan(ranges)
    return bool(not behind and missing.any() and (missing | scene.raised[line]).all())
