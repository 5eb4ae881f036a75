"""Keeps boxes from spinning: of the boxes that fit about as well, it takes the one nearest the last."""

from dataclasses import replace
from itertools import permutations, product
from math import dist

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.points import subsample
from dcc_perception.results import Recognition

_SIGNED = (
    np.eye(3)[list(order)] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)
)
_RENAMINGS = np.array(
    [each for each in _SIGNED if np.linalg.det(each) > 0]
)  # the 24 ways to name a box's axes
_UPRIGHT_RENAMINGS = _RENAMINGS[_RENAMINGS[:, 2, 2] == 1]
_SHARES = np.linspace(1, 0, 7)[:, None]  # of the way back to the last heading
_LOOSER = 1.12  # in area
_SAME = np.radians(0.5)
_MARGIN, _OUTSIDE = 0.003, 0.03  # metres, and the share of the points, by which the whole box may miss
_SUBSAMPLE = 256


def steadied(result: Recognition, last: Recognition, points: Floats) -> Recognition:
    """`last` has been moved into the frame of `result`."""
    if not (result.box and result.whole_box and result.parts and last.box and last.whole_box):
        return result
    own = points.take(np.concatenate([part.rows for part in result.parts]), axis=0)
    parts = []
    for part in result.parts:
        namesakes = [other for other in last.parts if other.name == part.name]
        earlier = min(namesakes, key=lambda other: dist(other.centroid, part.centroid), default=None)
        box = (
            _steady(part.box, earlier.box, points.take(part.rows, axis=0), upright=False)
            if earlier
            else part.box
        )
        parts.append(replace(part, box=box))
    return replace(
        result,
        parts=tuple(parts),
        box=_steady(result.box, last.box, own, upright=result.upright),
        whole_box=_steady_whole(result.whole_box, last.whole_box, own, upright=result.upright),
    )


def _steady(box: Box, last: Box, points: Floats, *, upright: bool) -> Box:
    axes, size, back = _renamed(box, last, upright)
    if abs(back) < _SAME:
        return Box.of(np.array(box.center), axes, size)
    offsets = np.subtract(points.T, np.array(box.center)[:, None], dtype=points.dtype, order="C")
    x, y = axes[:2] @ subsample(offsets.T, _SUBSAMPLE).T
    cosines, sines = np.cos(_SHARES * back), np.sin(_SHARES * back)
    areas = np.ptp(cosines * x + sines * y, axis=1) * np.ptp(cosines * y - sines * x, axis=1)
    axes = _turned(axes, back * _SHARES[np.argmax(areas <= _LOOSER * areas[-1]), 0])
    return Box.around(offsets, np.array(box.center), axes)


def _steady_whole(box: Box, last: Box, points: Floats, *, upright: bool) -> Box:
    """Its sides are an estimate, so it keeps the last heading for as long as that holds the points."""
    axes, size, back = _renamed(box, last, upright)
    offsets = subsample(points, _SUBSAMPLE) - box.center
    options = [_turned(axes, back * share) for share in (1, 0.5, 0)]
    missed = [(np.abs(offsets @ each.T) > size / 2 + _MARGIN).any(axis=1).mean() for each in options]
    return Box.of(
        np.array(box.center),
        next(each for each, share in zip(options, missed, strict=True) if share <= missed[-1] + _OUTSIDE),
        size,
    )


def _renamed(box: Box, last: Box, upright: bool) -> tuple[Floats, Floats, float]:
    """The same box with its axes, as rows, nearest the last one's; and the angle about z that is left."""
    axes, wanted = box.axes, last.axes
    renamings = _UPRIGHT_RENAMINGS if upright else _RENAMINGS
    renaming = renamings[(renamings.reshape(-1, 9) @ (wanted @ axes.T).ravel()).argmax()]
    axes = renaming @ axes
    return axes, np.abs(renaming) @ box.size, float(np.arctan2(axes[1] @ wanted[0], axes[0] @ wanted[0]))


def _turned(axes: Floats, angle: float) -> Floats:
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]]) @ axes
