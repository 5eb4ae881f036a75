"""Tries a grasp on a thing's true shape, with the default gripper of docs/grasps.md."""

import numpy as np
from scipy.spatial.transform import Rotation

_BREADTH, _THICKNESS, _LENGTH, _TIP = 0.02, 0.01, 0.05, 0.002  # of a finger
_PALM = (0.04, 0.105, 0.05)
_BACK = -_LENGTH - _PALM[2] - 0.05  # of the palm, where its way in starts
_FRICTION, _GIVE = 0.5, 0.003  # a pad gives a little past its first touch


def _grid(*spans, step=0.0025):
    sides = (np.linspace(low, high, 1 + round((high - low) / step)) for low, high in spans)
    return np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 3)


_FINGER = _grid((-_BREADTH / 2, _BREADTH / 2), (0, _THICKNESS), (-_LENGTH, _TIP))
_PAD = _FINGER[_FINGER[:, 1] == 0]
_HAND = _grid(*((-side / 2, side / 2) for side in _PALM[:2]), (_BACK, -_LENGTH), step=0.005)


def _placed(points, grasp):
    return Rotation.from_quat(grasp.quaternion).apply(points) + grasp.position


def swept(grasp):
    """Points that fill the space which the open gripper goes through."""
    finger = _FINGER + (0, grasp.width / 2, 0)
    return _placed(np.concatenate([finger, finger * (1, -1, 1), _HAND]), grasp)


def holds(grasp, thing):
    """Whether the closing pads meet the thing at two facing points, within their cones of friction."""
    closing = Rotation.from_quat(grasp.quaternion).as_matrix()[:, 1]
    facing = np.ones(len(_PAD), bool)
    for side in (1, -1):
        starts = _placed(_PAD + (0, side * grasp.width / 2, 0), grasp)
        ranges = thing.ranges(starts, -side * closing).clip(max=1)
        if not 0 < ranges.min() < grasp.width:
            return False
        normals = thing.normals(starts - side * closing * ranges[:, None])
        facing &= (ranges < ranges.min() + _GIVE) & (abs(normals @ closing) > 1 / np.hypot(1, _FRICTION))
    return bool(facing.any())


def struck(grasp, points):
    """How many of the points lie in the gripper's way."""
    x, y, z = Rotation.from_quat(grasp.quaternion).inv().apply(points - grasp.position).T
    beyond = abs(y) - grasp.width / 2
    finger = (abs(x) < _BREADTH / 2) & (beyond > 0) & (beyond < _THICKNESS) & (z > -_LENGTH) & (z < _TIP)
    hand = (abs(x) < _PALM[0] / 2) & (abs(y) < _PALM[1] / 2) & (z > _BACK) & (z < -_LENGTH)
    return int((finger | hand).sum())
