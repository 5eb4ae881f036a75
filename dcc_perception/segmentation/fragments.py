"""Joins the surfaces on a table into objects. z is the height above the table, in metres."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from dcc_perception.arrays import Floats, Mask
from dcc_perception.segmentation.pairs import Circle, Pair, Surface, nearby_pairs
from dcc_perception.segmentation.shapes import widths

_CRUMB, _SPECK, _SHARD = 8, 24, 300  # the cells of ever larger surfaces
_OFF_THE_TABLE, _ABOVE_A_CABLE, _RAISED, _FLAT = 0.015, 0.02, 0.025, 0.035  # heights
_LEVEL_RIMS = 0.02
_FITTING_WIDTH, _FITTING_SHARE = 0.04, 0.2
_HINGE_GAP, _HINGE_SHARE = 0.03, 0.6
_SLIVER_WIDTH, _SLIVER_GAP = 0.028, 0.02
_HOLE, _LINE = 0.05, np.linspace(0, 1, 16)  # the widest, and where the line across it is looked at
_BEHIND = 0.85  # of a gap, along the ray
_SHEET, _SAME_FOOTPRINT = 0.03, 0.4  # a thickness; a share of each side


class Scene(NamedTuple):
    ranges: Floats
    raised: Mask
    touching: set[tuple[int, int]]  # surfaces that meet in the picture, either way round


def join_surfaces(surfaces: list[Surface], scene: Scene) -> list[list[Surface]]:
    """Each object's surfaces. The surfaces must come largest first."""
    objects: list[list[Surface]] = []
    hosts: dict[Surface, list[Surface]] = {}
    for part, pairs in zip(surfaces, nearby_pairs(surfaces), strict=True):
        host = _host([(pair, hosts[pair.body]) for pair in pairs])
        for pair in pairs:
            other, main = hosts[pair.body], host[0] if host else part
            if (
                other is not host
                and pair.body.size >= _CRUMB
                and _parted_by_a_hole(pair, scene)
                and _could_be_one(main, other[0])
            ):
                host = other if host is None else _unite(host, other, hosts)
        if host is None:
            objects.append(host := [])
        host.append(part)
        hosts[part] = host
    return [pieces for pieces in objects if pieces]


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
    if part.size < _SPECK or abs(part.top - body.top) > _LEVEL_RIMS:
        return False
    if body.circle and body.circle.holds(part.rim):
        return True
    shared = Circle.through(np.concatenate([part.rim, body.rim]))
    return shared is not None and shared.holds(part.rim)


def _is_fitting(pair: Pair) -> bool:
    """A handle, a cap or a speck: small, narrow and off the table."""
    part = pair.part
    if part.peak < _RAISED or pair.body.size < _SPECK:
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
    return pair.part.peak > _ABOVE_A_CABLE and pair.gap < _SLIVER_GAP and pair.part.width < _SLIVER_WIDTH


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
