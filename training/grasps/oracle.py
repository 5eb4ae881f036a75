"""The chance that a grasp holds, from the true shapes. It takes a few hundred rays, and no simulation.

Its constants were fitted to 2,100 picks of the tune meshes in MuJoCo, which it ranks with an AUC of 0.95.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.spatial import ConvexHull

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.grasping.gripper import Gripper
from dcc_perception.model.perceptron import logistic
from training.worlds.rays import Caster
from training.worlds.world import Body, Kind

_WAY_IN, _BRUSH, _UNDERGROUND = 0.15, 0.001, -0.005  # metres
_GRIPS = ((50.0, 0.8), (20.0, 0.5))  # newtons on each finger, and friction
_KILOGRAMS, _BY_VOLUME = np.array([0.15, 0.4, 1.0]), 0.7  # of a litre; larger things are emptier
_HOLLOW, _HEAVIEST = 0.4, 2.5
_FIXED = 0.65  # metres; a longer thing is pulled at, not lifted
_WEDGE, _TILT, _SLOPE, _GRIP = 7.2, 4.1, 5.5, 6.2
_TWIST, _PER_PATCH, _SWING, _LEAST_LEVER, _STEEPNESS, _SLACK = 0.01, 5.6, 0.46, 0.005, 2.0, 2.4
_GIVE = 0.001  # of a pad


def _lattice(across: int, along: int) -> Floats:
    """On the unit square. Its rows slant, so that no wire slips between them."""
    x, y = np.indices((across, along)).reshape(2, -1)
    return np.c_[x / (across - 1), (y + x / across * ((y > 0) & (y < along - 1))) / (along - 1)]


_FACES, _PAD = (_lattice(6, 14), _lattice(5, 4), _lattice(5, 4)), _lattice(5, 13)


class GraspOracle:
    def __init__(self, bodies: Sequence[Body], caster: Caster | None = None) -> None:
        self._caster = caster or Caster(bodies)
        self._is_object = np.array([*(body.kind == Kind.OBJECT for body in bodies), False])
        self._load = cache(lambda number: _load(bodies[number]))

    def chances(self, gripper: Gripper, frames: Floats, positions: Floats, widths: Floats) -> Floats:
        """In the world, whose z is up. The rows of each frame are the gripper's axes."""
        pad = np.c_[
            (_PAD[:, 0] - 0.5) * gripper.finger_breadth,
            0 * _PAD[:, 0],
            gripper.tip - _PAD[:, 1] * gripper.reach,
        ]
        outwards = np.array([-1, 1])[:, None, None, None] * frames[:, None, 1]
        starts = pad @ frames + positions[:, None] + outwards * widths[:, None, None] / 2
        hits = self._caster.cast(*(each.reshape(-1, 3) for each in np.broadcast_arrays(starts, -outwards)))
        travel, body = (each.reshape(starts.shape[:-1]) for each in (hits.distance, hits.body))
        travel = np.where(travel < widths[:, None], travel, 1)  # [2 fingers, grasps, pad]
        first, target = (
            travel.min(axis=2),
            np.take_along_axis(body, travel.argmin(axis=2)[..., None], 2)[..., 0],
        )
        closes = (first < 1).all(axis=0) & (target[0] == target[1]) & self._is_object[target[0]]
        closes &= self._is_clear(gripper, frames, positions, widths)

        # How far each surface turns from its pad: both the same way is a wedge, which squeezes out.
        slopes = hits.normal.reshape(starts.shape) @ frames[:, ::2].transpose(0, 2, 1)
        wedge, tilt = (np.linalg.norm(slopes[0] + sign * slopes[1], axis=-1) / 2 for sign in (1, -1))
        tilt += 99 * ((travel == 1) | (body != target[..., None])).any(axis=0)
        pressure = np.exp((first[..., None] - travel) / _GIVE)
        pressure /= pressure.sum(axis=2, keepdims=True)
        slope = np.linalg.norm((pressure[..., None] * slopes).sum(axis=2).mean(axis=0), axis=1)
        contact = pressure @ pad
        patch = np.sqrt((pressure * np.square(pad - contact[:, :, None]).sum(axis=3)).sum(axis=2)).mean(
            axis=0
        )
        middle = contact.mean(axis=0) + np.outer(first[0] - first[1], (0, 0.5, 0))
        torques = self._torques(target[0], closes, np.einsum("ij,ijk->ik", middle, frames) + positions)
        chances = []
        for force, friction in _GRIPS:
            faces = (_WEDGE * wedge / friction**0.5 + _TILT * tilt).min(
                axis=1
            ) + _SLOPE * slope / friction**0.5
            strength = force * (_TWIST + _PER_PATCH * patch * friction)
            bears = logistic(_STEEPNESS * np.log(strength[:, None] / torques) - _SLACK).mean(axis=1)
            chances.append(logistic(_GRIP - faces) * bears)
        return np.asarray(np.average(chances, axis=0, weights=(2, 1)) * closes)

    def _is_clear(self, gripper: Gripper, frames: Floats, positions: Floats, widths: Floats) -> Mask:
        blocks, fronts = gripper.blocks(widths), []
        for block, face in enumerate(_FACES):
            low, high = blocks[:, block, :1], blocks[:, block, 1:]
            fronts.append(low + (high - low) * np.c_[face, np.ones(len(face))])
        starts = (np.concatenate(fronts, axis=1) - (0, 0, _WAY_IN)) @ frames + positions[:, None]
        ways = np.repeat(frames[:, 2], starts.shape[1], axis=0)
        is_blocked = self._caster.is_blocked(starts.reshape(-1, 3), ways, _WAY_IN - _BRUSH).reshape(
            len(frames), -1
        )
        # A level ray inside the table would meet none of its faces.
        return ~(is_blocked | (starts[..., 2] + _WAY_IN * frames[:, 2:, 2] < _UNDERGROUND)).any(axis=1)

    def _torques(self, targets: Ints, closes: Mask, contacts: Floats) -> Floats:
        """In newton metres, for each weight that the thing may have. A shake makes its height a lever."""
        torques = np.ones((len(targets), len(_KILOGRAMS)))
        for number in np.unique(targets[closes]).tolist():
            centre, masses = self._load(number)
            x, y, z = (centre - contacts[targets == number]).T
            torques[targets == number] = np.outer(
                np.hypot(x, y) + _SWING * np.abs(z) + _LEAST_LEVER, 9.8 * masses
            )
        return torques


def _load(body: Body) -> tuple[Floats, Floats]:
    """Its centre of mass, and the masses that it may have."""
    mesh = body.labelled_mesh[0]
    corners = mesh.vertices[mesh.faces]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    masses = _KILOGRAMS * (1000 * ConvexHull(mesh.vertices, qhull_options="QJ").volume) ** _BY_VOLUME
    masses *= _HOLLOW if body.shape.parts & {"container", "dish"} else 1
    is_fixed = np.ptp(body.shape.vertices, axis=0).max() > _FIXED or "door" in body.shape.parts
    return np.average(corners.mean(axis=1), axis=0, weights=areas), masses.clip(
        0.01, 0.01 if is_fixed else _HEAVIEST
    )
