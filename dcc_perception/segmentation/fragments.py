"""Joins the surfaces on a table into objects. z is the height above the table, in metres."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.segmentation.shapes import round_fit, widths
from dcc_perception.vectors import lengths

_SPECK = 24  # cells
_SKETCH_POINTS = 100
# A depth camera leaves a handle, or a mug's far wall, this far from the rest.
_MAX_GAP = 0.06
_RIM = 0.01
_ROUND, _MIN_ARC, _RIM_SLACK = 0.14, 1.25, 1.35  # in radii: a rim's spread, its chord, and what is within it
_OFF_THE_TABLE = 0.015
_FITTING_WIDTH, _FITTING_SHARE = 0.04, 0.2
_SLIVER_WIDTH, _SLIVER_GAP = 0.022, 0.018
_HOLE, _LINE = 0.05, np.linspace(0, 1, 16)
_BEHIND = 0.85  # of a gap, along the ray
_FLAT = 0.035
_HINGE_GAP, _HINGE_SHARE = 0.03, 0.6


@dataclass
class Surface:
    number: int
    cells: Ints
    points: Floats  # [cells, 3]
    bottom: float
    peak: float

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def sketch(self) -> Floats:
        return self.points[:: 1 + len(self) // _SKETCH_POINTS].astype(float)

    @cached_property
    def width(self) -> float:
        return float(widths(self.sketch)[1])

    @cached_property
    def top(self) -> float:
        rank = int(0.97 * len(self))
        return float(np.partition(self.points[:, 2], rank)[rank])

    @cached_property
    def rim(self) -> Floats:
        rim = self.points[self.points[:, 2] > self.top - _RIM, :2]
        return rim[:: 1 + len(rim) // (2 * _SKETCH_POINTS)]


class Pair(NamedTuple):
    """A surface, and a larger one nearby."""

    part: Surface
    body: Surface
    gap: float
    ends: tuple[int, int]  # the cell of each that is nearest to the other

    @classmethod
    def of(cls, part: Surface, body: Surface) -> "Pair":
        squares = cdist(part.sketch, body.sketch, "sqeuclidean")
        row, column = divmod(int(squares.argmin()), squares.shape[1])
        ends = [own.cells[at * (1 + len(own) // _SKETCH_POINTS)] for own, at in ((part, row), (body, column))]
        return cls(part, body, float(squares[row, column]) ** 0.5, (int(ends[0]), int(ends[1])))


class Scene(NamedTuple):
    ranges: Floats
    raised: Mask
    touching: set[tuple[int, int]]  # surfaces that meet in the picture, either way round


def join_surfaces(surfaces: list[Surface], boxes: Floats, scene: Scene) -> list[list[Surface]]:
    """`surfaces` come largest first, and `boxes` is their `[surfaces, 2, 3]` bounds."""
    lows, highs = boxes[:, 0], boxes[:, 1]
    apart = np.maximum(lows[:, None] - highs, lows - highs[:, None]).clip(min=0)
    near = (np.square(apart).sum(axis=2) < _MAX_GAP**2).tolist()
    objects: list[list[Surface]] = []
    hosts: dict[int, list[Surface]] = {}  # from the rank of a surface that is no speck, to its object
    for rank, part in enumerate(surfaces):
        pairs = [(Pair.of(part, surfaces[other]), own) for other, own in hosts.items() if near[rank][other]]
        pairs = sorted((item for item in pairs if item[0].gap < _MAX_GAP), key=lambda item: item[0].gap)
        host = _host(pairs, scene)
        if host is None:
            objects.append(host := [])
        host.append(part)
        if len(part) >= _SPECK or len(host) == 1:
            hosts[rank] = host
    return objects


def _host(pairs: list[tuple[Pair, list[Surface]]], scene: Scene) -> list[Surface] | None:
    """The first rule that holds decides. Most ask only of an object's main surface, so as not to chain."""
    main = [(pair, host) for pair, host in pairs if pair.body is host[0]]
    for rule in (_share_a_rim, _is_fitting, _are_hinged):
        for pair, host in main:
            if rule(pair):
                return host
    return next((host for pair, host in pairs if _is_sliver(pair) or _parted_by_a_hole(pair, scene)), None)


def _share_a_rim(pair: Pair) -> bool:
    """A vessel's far wall, or a can's sunken top: level with the body's rim, and within its circle."""
    part, body = pair.part, pair.body
    if len(part) < _SPECK or abs(part.top - body.top) > 2 * _RIM:
        return False
    for rim in (np.concatenate([part.rim, body.rim]), body.rim):
        centre, radii = round_fit(rim)
        radius = radii.mean()
        curved = radii.std() < _ROUND * radius and np.ptp(rim, axis=0).max() > _MIN_ARC * radius
        if curved and np.mean(lengths(part.rim - centre) < _RIM_SLACK * radius) > 0.9:
            return True
    return False


def _is_fitting(pair: Pair) -> bool:
    """A handle, a cap or a speck: small, narrow and off the table."""
    part = pair.part
    if part.peak < _OFF_THE_TABLE + _RIM or len(pair.body) < _SPECK:
        return False
    small = len(part) < _FITTING_SHARE * len(pair.body)
    return len(part) < _SPECK or (small and part.bottom > _OFF_THE_TABLE and part.width < _FITTING_WIDTH)


def _are_hinged(pair: Pair) -> bool:
    """A laptop's two halves: one lies flat, and they touch along most of a side."""
    part, body = pair.part, pair.body
    if len(part) < _SPECK or min(part.peak, body.peak) > _FLAT or pair.gap > 1.5 * _HINGE_GAP:
        return False
    own, other = (surface.points[:: 1 + len(surface) // 250] for surface in (part, body))
    touching = own[cdist(own, other, "sqeuclidean").min(axis=1) < _HINGE_GAP**2]
    side = np.ptp(other, axis=0).max()
    return len(touching) > 0 and bool(np.ptp(touching, axis=0).max() > _HINGE_SHARE * side)


def _is_sliver(pair: Pair) -> bool:
    """Too narrow to be a thing of its own, and right beside another."""
    high = pair.part.peak > _OFF_THE_TABLE + _RIM / 2  # unlike a cable
    return high and pair.gap < _SLIVER_GAP and pair.part.width < _SLIVER_WIDTH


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
