"""Where a gripper might go on each kind of part. Proposals are rough: they are measured and judged later."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from math import atan2, cos, hypot, pi, sin, sqrt
from typing import NamedTuple, cast

import numpy as np
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats
from dcc_perception.geometry.boxes import HEADINGS, Box, wall_distances
from dcc_perception.geometry.points import subsample
from dcc_perception.geometry.vectors import lengths
from dcc_perception.grasping.gripper import FINGER_BREADTH, FINGER_LENGTH
from dcc_perception.grasping.level_view import LevelView
from dcc_perception.grasping.revolution import Revolution, quantile
from dcc_perception.results import Grasp

Vector = tuple[float, float, float]
_DOWN = (0.0, 0.0, -1.0)
_DEEPEST = FINGER_LENGTH - 0.008
_BITE, _RIM_BITE = 0.022, 0.014  # how far below the top the fingers go
_THIN = 0.018  # a rim or a bar lies within this of where it was proposed
_LOWEST_FROM_THE_SIDE = 0.03
_PAST_THE_MIDDLE = 0.002  # of a bar, so that the pads and not their edges hold it
_MOUNT = 0.12
_NEAR, _ALIKE = 0.016, cos(pi / 6)


class Kind(IntEnum):
    ACROSS = 0
    ROUND = 1
    RIM = 2
    LOOP = 3
    BAR = 4
    WHOLE = 5


class Proposal(NamedTuple):
    kind: Kind
    position: Vector
    closing: Vector
    approach: Vector
    reach: float  # the part's points this far along `closing` are to be held
    preference: float  # up to 1. It keeps the order of equally safe grasps the same from frame to frame
    radius: float = 0.0  # of a round part, whose position is exact; others are centred on their points


def across(points: Floats, view: LevelView, widest: float) -> Iterator[Proposal]:
    """Around the whole part, from above or from the side: a lying handle, a carton, a flat bottle."""
    long = _heading(points[:2])
    long = long if long[0] + 0.3 * long[1] > 0 else (-long[0], -long[1])
    axes = np.array([long, (-long[1], long[0])])
    plan, z = axes @ points[:2], points[2]
    low, high = plan.min(axis=1).tolist(), plan.max(axis=1).tolist()
    bottom, top = float(z.min()), quantile(z, 0.98)
    for first, second in ((0, 1), (1, 0)):
        length, breadth = high[first] - low[first], high[second] - low[second]
        if breadth > widest * (2 if first == 0 else 1):
            continue
        (ux, uy), (vx, vy) = axes[first].tolist(), axes[second].tolist()
        middle, side = (low[first] + high[first]) / 2, (low[second] + high[second]) / 2
        closing, favour = (vx, vy, 0.0), 1.0 if first == 0 else 0.85

        for shift in (0.0, -0.17, 0.17, -0.32, 0.32) if length > 2.5 * FINGER_BREADTH else (0.0,):
            along = middle + shift * length
            held = np.abs(plan[first] - along) < FINGER_BREADTH / 2
            if np.count_nonzero(held) < 4:
                continue
            x, y = along * ux + side * vx, along * uy + side * vy
            for rank, height in enumerate(_heights(z[held], plan[second, held], view, x, y)):
                preference = favour - 0.4 * abs(shift) - 0.1 * shift - 0.1 * rank
                yield Proposal(Kind.ACROSS, (x, y, height), closing, _DOWN, breadth, preference)

        near = 1 if ux >= 0 else -1
        inward = (-near * ux, -near * uy, 0.0)
        along = middle + near * (length / 2 - min(max(length, breadth) / 2, _DEEPEST))
        x, y = along * ux + side * vx, along * uy + side * vy
        for share in (0.5, 0.3, 0.7) if top - bottom > 2 * FINGER_BREADTH else (0.5,):
            height = bottom + share * (top - bottom)
            if height - view.floor_under(x, y) > _LOWEST_FROM_THE_SIDE and breadth < widest:
                preference = favour - 0.1 - 0.4 * abs(share - 0.5)
                yield Proposal(Kind.ACROSS, (x, y, height), closing, inward, breadth, preference)


def whole(box: Box, view: LevelView, widest: float) -> Iterator[Proposal]:
    """Across a body that is most of its object, by the estimate of the object's hidden side."""
    centre, axes = (
        view.axes @ (box.center - view.origin),
        box.axes @ view.axes.T,
    )
    (x, y, z), (*sides, height) = centre.tolist(), box.size
    for first, favour in ((0, 0.95), (1, 0.8)):
        length, radius = sides[first], sides[1 - first] / 2
        if 2 * radius > widest:
            continue
        # With no gravity, the box need not be level.
        ux, uy = (
            axes[first, :2] * np.copysign(1 / (np.hypot(*axes[first, :2]) + 1e-12), axes[first, 0])
        ).tolist()
        closing, reach = (-uy, ux, 0.0), radius + 0.006
        for bite in {min(_BITE, height / 2), min(_DEEPEST - 0.004, height / 2)}:
            position = (x, y, z + height / 2 - bite)
            yield Proposal(Kind.WHOLE, position, closing, _DOWN, reach, favour - bite, radius)
        out = length / 2 - min(length / 2, _DEEPEST - 0.004)
        if height > 2 * _LOWEST_FROM_THE_SIDE:
            position = (x + out * ux, y + out * uy, z)
            yield Proposal(Kind.WHOLE, position, closing, (-ux, -uy, 0.0), reach, favour - 0.08, radius)


def around(points: Floats, axis: Revolution, view: LevelView, widest: float) -> Iterator[Proposal]:
    """Across the axis of an upright round part. The fingers close on its outline, which the camera saw."""
    radii, z = np.hypot(points[0] - axis.x, points[1] - axis.y), points[2]
    bottom, top = float(z.min()), quantile(z, 0.98)
    floor, middle = view.floor_under(axis.x, axis.y), (bottom + top) / 2
    shares = (0.5, 0.3, 0.7) if top - bottom > 2 * FINGER_BREADTH else (0.5,)
    places = [(bottom + share * (top - bottom), False, 1 - 0.4 * abs(share - 0.5)) for share in shares]
    for height, from_above, preference in [*places, (max(top - _BITE, middle), True, 0.88)]:
        ring = radii[np.abs(z - height) < FINGER_BREADTH / 2]
        if len(ring) < 4 or 2 * (radius := quantile(ring, 0.75)) > widest:
            continue
        position = (axis.x, axis.y, height)
        for turn in (0.0, 0.8, -0.8) if from_above or preference == 1 else (0.0,):
            if from_above or height - floor > _LOWEST_FROM_THE_SIDE:
                approach = _DOWN if from_above else (-cos(turn), -sin(turn), 0.0)
                closing, liking = (-sin(turn), cos(turn), 0.0), preference - 0.2 * abs(turn) - 0.04 * turn
                yield Proposal(Kind.ROUND, position, closing, approach, radius + 0.006, liking, radius)


def round_rim(points: Floats, axis: Revolution) -> Iterator[Proposal]:
    """One finger inside the wall and one outside, sliding down its slope."""
    radii, z = np.hypot(points[0] - axis.x, points[1] - axis.y), points[2]
    top = quantile(z, 0.96)
    edge = quantile(radii[z > top - 0.006], 0.7)
    lip = np.array([radii - edge, z - top])
    lip = lip[:, np.hypot(*lip) < 2 * _RIM_BITE]
    if lip.shape[1] < 12:
        return
    mean = lip.sum(axis=1) / lip.shape[1]
    outward, rise = _principal(lip - mean[:, None])
    outward, rise = (outward, rise) if rise + outward > 0 else (-outward, -rise)
    slide = -(mean[0] * outward + mean[1] * rise) - _RIM_BITE
    radius, height = edge + mean[0] + slide * outward, top + mean[1] + slide * rise
    for eighth, preference in ((0, 0.9), (1, 0.8), (-1, 0.76), (2, 0.72), (-2, 0.68), (3, 0.64), (4, 0.84)):
        c, s = cos(eighth * pi / 4), sin(eighth * pi / 4)
        position = (axis.x + radius * c, axis.y + radius * s, height)
        closing, approach = (rise * c, rise * s, -outward), (-outward * c, -outward * s, -rise)
        yield Proposal(Kind.RIM, position, closing, approach, max(_THIN, radius / 5), preference)


def straight_rim(points: Floats) -> Iterator[Proposal]:
    """The middle of each side of an open box."""
    lip = points[:, points[2] > quantile(points[2], 0.96) - 2 * _RIM_BITE]
    long = _heading(lip[:2])
    axes = np.array([long, (-long[1], long[0])])
    plan, height = axes @ lip[:2], quantile(lip[2], 0.9) - _RIM_BITE
    low, high = plan.min(axis=1), plan.max(axis=1)
    middle = (low + high) / 2 @ axes
    for axis, half in zip(axes, (high - low) / 2 - 0.004, strict=True):
        for outward in (axis, -axis):
            (x, y), (cx, cy) = (middle + half * outward).tolist(), outward.tolist()
            yield Proposal(Kind.RIM, (x, y, height), (cx, cy, 0.0), _DOWN, _THIN, 0.75 + 0.1 * cx)


def loop(points: Floats, axis: Revolution) -> Iterator[Proposal]:
    """The outer bar of an upright handle on a vessel's side, pinched across the handle's plane."""
    offsets, z = points[:2] - np.array([[axis.x], [axis.y]]), points[2]
    radii = np.hypot(*offsets)
    bottom, top = quantile(z, 0.03), quantile(z, 0.97)
    for share, preference in ((0.55, 1.0), (0.75, 0.88)):
        level = np.abs(z - bottom - share * (top - bottom)) < FINGER_BREADTH / 2
        if np.count_nonzero(level) < 3:
            continue
        bar = level & (radii > quantile(radii[level], 0.9) - 0.01)
        x, y, height = (points @ bar / np.count_nonzero(bar)).tolist()
        turn = atan2(y - axis.y, x - axis.x)
        c, s = cos(turn), sin(turn)
        # The camera saw the bar's skin. Its middle lies a little further on.
        position = (x - 0.003 * max(c, 0) * c, y - 0.003 * max(c, 0) * s, height)
        for dip, loss in ((pi / 4, 0.0), (0.0, 0.08), (pi / 2, 0.12)):
            approach = (-c * cos(dip), -s * cos(dip), -sin(dip))
            deeper = cast(
                Vector, tuple(a + _PAST_THE_MIDDLE * b for a, b in zip(position, approach, strict=True))
            )
            yield Proposal(Kind.LOOP, deeper, (-s, c, 0.0), approach, _THIN, preference - loss)


def bar(points: Floats, view: LevelView, others: Floats) -> Iterator[Proposal]:
    """Across a thin part that runs any way: a bag's strap, a pot's ear, a drawer's pull."""
    mean = points.sum(axis=1) / points.shape[1]
    along = np.linalg.eigh((points - mean[:, None]) @ (points - mean[:, None]).T)[1][:, 2] @ points
    low, high = float(along.min()), float(along.max())
    inward = _towards_the_mount(others - mean[:, None])
    for share in (0.5, 0.3, 0.7):
        seed = points[:, np.abs(along - low - share * (high - low)).argmin()]
        offsets = points - seed[:, None]
        patch = offsets[:, np.einsum("ij,ij->j", offsets, offsets) < max(0.025, (high - low) / 6) ** 2]
        if patch.shape[1] < 4:
            continue
        centre = patch.sum(axis=1) / patch.shape[1]
        patch = patch - centre[:, None]
        direction = np.linalg.eigh(patch @ patch.T)[1][:, 2]
        # The mean of a curved bar lies inside the curve; that of a thin slice lies on the bar.
        weights = np.exp(-((direction @ patch / 0.007) ** 2)) + 1e-9
        x, y, z = (seed + centre + patch @ weights / weights.sum() - 0.003 * view.sight).tolist()
        tangent = direction.tolist()
        for rank, towards in enumerate((_DOWN, inward, tuple((-view.sight).tolist()))):
            if frame := _square_to(tangent, towards):
                preference = 0.85 - 0.3 * abs(share - 0.5) - 0.04 * rank
                dx, dy, dz = (_PAST_THE_MIDDLE * each for each in frame[1])
                yield Proposal(Kind.BAR, (x + dx, y + dy, z + dz), *frame, _THIN + 0.006, preference)


def _towards_the_mount(offsets: Floats) -> tuple[float, ...]:
    """Square on to what a bar is fixed to. `offsets` lead from the bar to the other parts."""
    near = offsets[:, np.einsum("ij,ij->j", offsets, offsets) < _MOUNT**2]
    if near.shape[1] < 8:
        return tuple(offsets.sum(axis=1).tolist())
    mean = near.sum(axis=1) / near.shape[1]
    spreads, directions = np.linalg.eigh((near - mean[:, None]) @ (near - mean[:, None]).T)
    normal = directions[:, 0] * np.copysign(1, directions[:, 0] @ mean)
    return tuple((normal if spreads[0] < 0.15 * spreads[1] else mean).tolist())


def again(grasp: Grasp, view: LevelView, fresh: Sequence[Proposal]) -> tuple[int, Proposal] | None:
    """An earlier grasp as a proposal, and the row of the fresh one that it resembles, if any does."""
    position = view.axes @ (grasp.position - view.origin)
    _, closing, approach = (view.axes @ Rotation.from_quat(grasp.quaternion).as_matrix()).T
    poses = np.array([(*each.position, *each.closing, *each.approach, each.radius) for each in fresh])
    distances = lengths(poses[:, :3] - position)
    alike = (np.abs(poses[:, 3:6] @ closing) > _ALIKE) & (poses[:, 6:9] @ approach > _ALIKE)
    alike &= distances < np.where(poses[:, 9] > 0, _NEAR / 2, _NEAR)
    if not alike.any():
        return None
    row = int(np.where(alike, distances, np.inf).argmin())
    return row, fresh[row]._replace(
        position=tuple(position), closing=tuple(closing), approach=tuple(approach)
    )


def _heights(z: Floats, sideways: Floats, view: LevelView, x: float, y: float) -> list[float]:
    """Where a slice of a part is likely to be broadest. Its underside is hidden."""
    top, lowest, floor = quantile(z, 0.9), float(z.min()), view.floor_under(x, y)
    depth = min(max((top - lowest) / 2, 0.35 * float(sideways.max() - sideways.min())), _DEEPEST)
    if top - lowest > 3 * _BITE:
        return [top - _BITE, top - _DEEPEST + 0.004]
    deepest = floor + (0.003 if view.table_known else 0.002)
    middle = max(top - depth, (top + floor) / 2, deepest)
    lower = max(middle - 0.005, deepest)
    return [middle, lower] if middle - lower > 0.002 else [middle]


def _heading(plan: Floats) -> tuple[float, float]:
    """The long side of a footprint, `[2, k]`: its spread if it is slim, or else by its walls."""
    offsets = plan - plan.sum(axis=1, keepdims=True) / plan.shape[1]
    (xx, xy), (_, yy) = (offsets @ offsets.T).tolist()
    if xx * yy - xy * xy < 0.04 * (xx + yy) ** 2:
        return _principal(offsets)
    along = (HEADINGS @ subsample(plan.T, 128).T).astype(np.float32)
    sides = along.max(axis=1) - along.min(axis=1)
    x, y = HEADINGS[(wall_distances(along) - 1e-3 * sides).argmin()].tolist()
    return x, y


def _principal(offsets: Floats) -> tuple[float, float]:
    (xx, xy), (_, yy) = (offsets @ offsets.T).tolist()
    angle = atan2(2 * xy, xx - yy) / 2
    return cos(angle), sin(angle)


def _square_to(tangent: list[float], towards: tuple[float, ...]) -> tuple[Vector, Vector] | None:
    """The closing and approach directions across a bar, approaching as near `towards` as can be."""
    (tx, ty, tz), (ax, ay, az) = tangent, towards
    cx, cy, cz = ay * tz - az * ty, az * tx - ax * tz, ax * ty - ay * tx
    length = sqrt(cx * cx + cy * cy + cz * cz)
    if length <= 0.5 * hypot(ax, ay, az):
        return None
    cx, cy, cz = cx / length, cy / length, cz / length
    return (cx, cy, cz), (ty * cz - tz * cy, tz * cx - tx * cz, tx * cy - ty * cx)
