"""Fits the gripper to every proposal at once, and measures what lies around its fingers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.grasping import gripper
from dcc_perception.grasping.level_view import LevelView
from dcc_perception.grasping.proposals import Proposal

_PLAY = (0.003, 0.016)  # the least and the most room between the part and each open finger
_MARGIN = 0.002  # around the gripper, for the gaps between points
_BLADE_MARGIN = 0.012
_BLADE_DISTANCE = 0.05  # from the grasp itself: a scan does not show just where a handle ends
_RUN_UP = 0.05  # the way in must be clear for this far
_PAD = (-0.018, 0.006)  # the points along z that say how thick the part is
_HIDDEN = 0.009
_STRAYS = 3  # more points than this in the way are a surface
_STEP = 0.002
# The profile: how far the points stand out towards each finger, in slices along x and along z.
_SLICE, _X_SLICES, _Z_SLICES, _Z_START = 0.007, 5, 8, -0.0385
_RELIEF = 0.016
PROFILE_SIZE = 4 * (_X_SLICES + _Z_SLICES)


class Fits(NamedTuple):
    positions: Floats  # [C, 3]
    frames: Floats  # [C, 3, 3]: the rows are the gripper's axes
    thickness: Floats  # [C], of the part between the fingers
    opening: Floats  # [C]
    held: Ints  # [C]: the part's points between the pads
    grazed: Floats  # [C]: points that the fingers or the palm would brush, which may be noise
    headroom: Floats  # [C]: from the gripper's lowest corner to the floor
    clear: Mask  # [C]: of the table and any blade; and the part fits
    profile: Floats  # [C, PROFILE_SIZE], from -1 (nothing there) to 1


def fit(proposals: Sequence[Proposal], parts: Ints, view: LevelView, widest: float) -> Fits:
    count = len(proposals)
    table = np.array([(*p.position, *p.closing, *p.approach, p.reach, p.radius) for p in proposals])
    positions, closing, approach, reach, radius = table[:, :3], table[:, 3:6], table[:, 6:9], *table[:, 9:].T
    lateral = closing[:, [1, 2, 0]] * approach[:, [2, 0, 1]] - closing[:, [2, 0, 1]] * approach[:, [1, 2, 0]]
    frames = np.stack([lateral, closing, approach], axis=1)
    axes = frames.transpose(1, 0, 2)
    local = (axes.reshape(-1, 3).astype(np.float32) @ view.points).reshape(3, count, -1)
    local -= (axes * positions).sum(axis=2, keepdims=True).astype(np.float32)

    # From here on, one entry for each proposal and each point near its gripper.
    pairs = np.flatnonzero((np.abs(local[0]) < gripper.PALM_BREADTH / 2 + _MARGIN) & (local[2] < 0.0175))
    row, point = np.divmod(pairs, local.shape[2])
    x, y, z = local.reshape(3, -1).take(pairs, axis=1)
    owner = view.owners[point]
    own, in_line = owner == parts[row], np.abs(x) < gripper.FINGER_BREADTH / 2 + _MARGIN

    pad = np.flatnonzero(own & in_line & (z > _PAD[0]) & (z < _PAD[1]) & (np.abs(y) < reach[row]))
    held = np.bincount(row[pad], minlength=count)
    left, right = -_largest(row[pad], -y[pad], count, -1), _largest(row[pad], y[pad], count, -1)
    # The side that faces away from the camera is thicker than it looks.
    hidden = (closing @ view.sight) * np.maximum(_HIDDEN - (right - left) / 2, _HIDDEN / 3)
    left, right = left - hidden.clip(0), right - hidden.clip(max=0)
    shift = np.where((radius > 0) | (held == 0), 0, (left + right) / 2)
    half = np.where(radius > 0, radius, (right - left).clip(0) / 2)
    positions, y = positions + shift[:, None] * closing, y - shift.astype(np.float32)[row]

    aside = np.abs(y)
    proud = aside - half.astype(np.float32)[row]
    on_the_way = z > -(gripper.FINGER_LENGTH + gripper.PALM_LENGTH + _RUN_UP)
    swept = in_line & (z < gripper.TIP + _MARGIN) & on_the_way
    play, grazed = _best_play(row[swept], proud[swept], np.minimum(widest / 2 - half, _PLAY[1]))
    outside = (half + play + gripper.FINGER_THICKNESS).astype(np.float32)[row]
    palm = (z < _MARGIN - gripper.FINGER_LENGTH) & on_the_way
    palm &= aside < widest / 2 + gripper.FINGER_THICKNESS + _MARGIN
    grazed += np.bincount(row[palm], minlength=count)

    struck = view.sharp[point] & (palm | (aside < outside + _BLADE_MARGIN))
    opening = 2 * (half + play)
    headroom = _headroom(positions, frames, opening, widest, view)
    clear = (np.bincount(row[struck], minlength=count) == 0) & (headroom > -1e-6) & (held >= 3)
    clear &= (half + _PLAY[0] <= widest / 2) & (grazed <= _STRAYS)
    if view.sharp.any():
        clear &= cdist(positions, view.points[:, view.sharp].T).min(axis=1) >= _BLADE_DISTANCE

    near = np.flatnonzero(aside < outside + 2 * _MARGIN)
    channel = row[near] * 4 + own[near] * 2 + (y[near] > 0)
    profile = _profile(channel, x[near], z[near], proud[near], in_line[near], count)
    return Fits(positions, frames, 2 * half, opening, held, grazed, headroom, clear, profile)


def _largest(groups: Ints, values: Floats, count: int, empty: float) -> Floats:
    largest = np.full(count, empty, np.float32)
    np.maximum.at(largest, groups, values)
    return largest


def _best_play(row: Ints, proud: Floats, most: Floats) -> tuple[Floats, Floats]:
    """How far to open past the part so that the fewest points are in the fingers' way, and how many are."""
    plays = round(_PLAY[1] / _STEP)
    span = round((gripper.FINGER_THICKNESS + 2 * _MARGIN) / _STEP)
    bins = plays + span + 1
    steps = (proud / _STEP + 1).clip(0, bins - 1).astype(np.intp)
    totals = np.bincount(row * bins + steps, minlength=len(most) * bins).reshape(-1, bins).cumsum(axis=1)
    choices = np.arange(1, plays + 1) * _STEP + _MARGIN / 2
    in_the_way = (totals[:, span : span + plays] - totals[:, :plays]).astype(float)
    cost = in_the_way - choices + 1e6 * (choices > most[:, None] + _STEP)
    best = cost.argmin(axis=1)
    return np.minimum(choices[best], most), in_the_way[np.arange(len(best)), best]


def _headroom(positions: Floats, frames: Floats, opening: Floats, widest: float, view: LevelView) -> Floats:
    normal, offset = view.floor
    x, y, z = (frames @ normal).T
    x, y = np.abs(x), np.abs(y)
    fingers = x * (gripper.FINGER_BREADTH / 2) + y * (opening / 2 + gripper.FINGER_THICKNESS)
    fingers += np.maximum(-z * gripper.TIP, z * gripper.FINGER_LENGTH)
    palm = x * (gripper.PALM_BREADTH / 2) + y * (widest / 2 + gripper.FINGER_THICKNESS)
    palm += z * gripper.FINGER_LENGTH + z.clip(0) * (gripper.PALM_LENGTH + _RUN_UP)
    return positions @ normal + offset - np.maximum(fingers, palm)


def _profile(channel: Ints, x: Floats, z: Floats, proud: Floats, in_line: Mask, count: int) -> Floats:
    slices = _X_SLICES + _Z_SLICES
    along = np.floor(x / _SLICE + _X_SLICES / 2).astype(np.intp)
    deep = np.floor((z - _Z_START) / _SLICE).astype(np.intp)
    by_x = np.flatnonzero((along >= 0) & (along < _X_SLICES) & (z > _PAD[0]) & (z < _PAD[1]))
    by_z = np.flatnonzero(in_line & (deep >= 0) & (deep < _Z_SLICES))
    cells = np.concatenate(
        [channel[by_x] * slices + along[by_x], channel[by_z] * slices + _X_SLICES + deep[by_z]]
    )
    relief = (np.concatenate([proud[by_x], proud[by_z]]) / _RELIEF).clip(-0.8, 1)
    return _largest(cells, relief, count * PROFILE_SIZE, -1).reshape(count, PROFILE_SIZE)
