"""Tries one grasp: approaches from 5 cm back, closes, lifts 15 cm and shakes."""

from typing import Literal

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats
from dcc_perception.results import Grasp
from training.physics.table import FIRST, LEFT, PALM, RIGHT, TABLE, Table

Outcome = Literal["held", "no room", "collision", "slip", "empty"]
_GUARD = 20.0  # newtons at which an approach stops, and the fingers close where they are
_STEPS = 5  # between commands
_APPROACH = np.r_[np.linspace(-1, 0, 25), np.zeros(4)]
_LIFT = [(0, 0, 0.075 * (1 - np.cos(angle))) for angle in np.linspace(0, np.pi, 50)]
# 3 Hz, 0.8 g.
_SHAKE = [(*[0.015 * (1 - np.cos(angle))] * 2, 0.15) for angle in np.linspace(0, 4 * np.pi, 66)]
_GRIPPER = PALM, LEFT, RIGHT


def attempt(table: Table, grasp: Grasp) -> Outcome:
    """An object that is still held at the end is taken off the table."""
    data, way = table.data, Rotation.from_quat(grasp.quaternion).apply([0, 0, 0.05])
    table.put_gripper(grasp.position - way, grasp.quaternion, min(grasp.width, table.rig.gripper.opening))
    if table.touching(*_GRIPPER, deeper=0.001):
        table.remove()
        return "no room"
    touched = False
    for share in _APPROACH:
        _move(table, grasp.position + share * way)
        touched |= bool(table.touching(*_GRIPPER))
        if np.linalg.norm(data.qfrc_constraint[:3]) > _GUARD:
            break
    start, data.ctrl[3:] = data.qpos[:3].copy(), -table.rig.force
    for step in range(150):
        _move(table, start)
        if step > 5 and abs(data.qvel[3]) < 0.002:
            break
    closed_on = _pinched(table)
    for offset in _LIFT + _SHAKE + _SHAKE[-1:] * 5:
        if data.qpos[3] < 1e-4 and not _pinched(table):
            break
        _move(table, start + offset)
    held = [
        body
        for body in _pinched(table)
        if TABLE not in table.touching(body) and data.qpos[2] > start[2] + 0.14
    ]
    table.remove(*(body - FIRST for body in held[:1]))
    table.settle()
    return "held" if held else "collision" if touched else "slip" if closed_on else "empty"


def _move(table: Table, target: Floats) -> None:
    table.data.ctrl[:3] = target
    mujoco.mj_step(table.model, table.data, _STEPS)


def _pinched(table: Table) -> list[int]:
    return sorted(table.touching(LEFT) & table.touching(RIGHT) - {TABLE})
