"""A table with objects on it and a floating gripper above it, in MuJoCo."""

from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats
from dcc_perception.grasping.gripper import Gripper
from training.physics.meshes import ScannedMesh
from training.shapes.mesh import Mesh
from training.shapes.shape import Shape

_XML = """
<mujoco>
  <option timestep="0.002" integrator="implicitfast" cone="elliptic" impratio="10" tolerance="1e-6"
          iterations="30"><flag multiccd="enable"/></option>
  <default>
    <geom friction="{friction} 0.005 0.0001" solref="0.005 1" solimp="0.98 0.998 0.001"/>
    <default class="wall"><geom type="box" contype="0" conaffinity="0"/></default>
    <default class="hand">
      <geom type="box" contype="2" conaffinity="1" condim="4" mass="0.2"/>
      <joint type="slide" range="0 {stroke}" damping="400" armature="1"/>
    </default>
    <position kp="40000" kv="600" forcerange="-150 150"/>
  </default>
  <asset>{meshes}</asset>
  <worldbody>
    <geom type="plane" size="2 2 1"/>
    <geom class="wall" size="0.05 0.4 0.3" pos="{wall} 0 0.3"/>
    <geom class="wall" size="0.05 0.4 0.3" pos="-{wall} 0 0.3"/>
    <geom class="wall" size="0.4 0.05 0.3" pos="0 {wall} 0.3"/>
    <geom class="wall" size="0.4 0.05 0.3" pos="0 -{wall} 0.3"/>
    <body gravcomp="1">
      <inertial pos="0 0 0" mass="2" diaginertia="0.01 0.01 0.01"/>
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="y" type="slide" axis="0 1 0"/>
      <joint name="z" type="slide" axis="0 0 1"/>
      <body gravcomp="1" childclass="hand">
        <geom {blocks[0]}/>
        <body gravcomp="1"><joint name="left" axis="0 -1 0"/><geom {blocks[1]}/></body>
        <body gravcomp="1"><joint name="right" axis="0 1 0"/><geom {blocks[2]}/></body>
      </body>
    </body>
    {bodies}
  </worldbody>
  <equality><joint joint1="left" joint2="right" solref="0.005 1" solimp="0.98 0.998 0.001"/></equality>
  <actuator>
    <position joint="x"/><position joint="y"/><position joint="z"/><motor joint="left"/><motor joint="right"/>
  </actuator>
</mujoco>"""
TABLE, PALM, LEFT, RIGHT, FIRST = 0, 2, 3, 4, 5  # bodies; the last is the first object
_WALLS, _HAND_JOINTS = slice(1, 5), 5
_AT_REST = [0.005] * 3 + [0.15] * 3


@dataclass(frozen=True)
class Rig:
    gripper: Gripper = Gripper()
    force: float = 50.0  # newtons on each finger
    friction: float = 0.8
    reach: float = 0.25  # what rolls farther from the middle is lost


class Table:
    """Objects are numbered as in `meshes`. Those that are not `present` wait out of sight."""

    def __init__(self, meshes: Sequence[ScannedMesh], rig: Rig) -> None:
        self.model = model = mujoco.MjModel.from_xml_string(_xml(meshes, rig))
        self.data, self.meshes, self.rig, self.present = mujoco.MjData(model), meshes, rig, set[int]()
        for number, mesh in enumerate(meshes):
            body = FIRST + number
            model.body_inertia[body] *= mesh.mass / model.body_mass[body]
            model.body_mass[body] = mesh.mass
            # It stands for rolling friction.
            model.dof_damping[_HAND_JOINTS:].reshape(-1, 6)[number, 3:] = 10 * model.body_inertia[body].min()
        mujoco.mj_setConst(model, self.data)
        model.body_contype[TABLE] = model.body_conaffinity[TABLE] = 3
        self.remove()

    def vertices(self, number: int) -> Floats:
        body = self.data.body(FIRST + number)
        return self.meshes[number].vertices @ body.xmat.reshape(3, 3).T + body.xpos

    def shapes(self) -> dict[int, Shape]:
        meshes = {
            number: Mesh(self.vertices(number), self.meshes[number].faces) for number in sorted(self.present)
        }
        return {number: Shape().add("lump", mesh) for number, mesh in meshes.items()}

    def place(self, number: int, spot: Floats, turn: Rotation, height: float = 0.0005) -> None:
        """With its middle over `spot`, and its lowest point at `height`."""
        turned = turn.apply(np.concatenate(self.meshes[number].pieces))
        middle = (turned.min(axis=0) + turned.max(axis=0)) / 2
        self._poses[number] = *(spot - middle[:2]), height - turned[:, 2].min(), *np.roll(turn.as_quat(), 1)
        self.present.add(number)
        self.remove()

    def settle(self, seconds: float = 1.5, *, in_tray: bool = False) -> None:
        self.model.geom_contype[_WALLS] = self.model.geom_conaffinity[_WALLS] = in_tray
        for _ in range(round(seconds / 0.1)):
            mujoco.mj_step(self.model, self.data, 50)
            if (np.abs(self.data.qvel[_HAND_JOINTS:].reshape(-1, 6)[sorted(self.present)]) < _AT_REST).all():
                break
        self.remove(
            *(n for n in self.present if np.abs(self.data.xipos[FIRST + n, :2]).max() > self.rig.reach)
        )

    def remove(self, *numbers: int) -> None:
        """Also stops everything, and parks the gripper."""
        self.present -= {*numbers}
        poses = self._poses.copy()
        mujoco.mj_resetData(self.model, self.data)
        self._poses[:] = poses
        for number in range(len(self.meshes)):
            geoms = self.model.geom_bodyid == FIRST + number
            self.model.geom_contype[geoms] = self.model.geom_conaffinity[geoms] = number in self.present
            if number not in self.present:
                self._poses[number, :3] = 5 + number, 5, 5
        self.put_gripper(np.array([0, 0, 2]), (1, 0, 0, 0), self.rig.gripper.opening)

    def put_gripper(self, position: Floats, quaternion: Sequence[float], width: float) -> None:
        self.model.body_quat[PALM] = np.roll(quaternion, 1)
        self.data.qpos[:_HAND_JOINTS], self.data.ctrl[:] = (
            (*position, width / 2, width / 2),
            (*position, 0, 0),
        )
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_collision(self.model, self.data)

    def touching(self, *bodies: int, deeper: float = 0.0) -> set[int]:
        """The other bodies that these touch."""
        pairs = self.model.geom_bodyid[self.data.contact.geom[self.data.contact.dist < -deeper]]
        return {*pairs[np.isin(pairs, bodies).any(axis=1)].ravel().tolist()} - {*bodies}

    @property
    def _poses(self) -> Floats:
        return np.asarray(self.data.qpos[_HAND_JOINTS:]).reshape(-1, 7)


def _xml(meshes: Sequence[ScannedMesh], rig: Rig) -> str:
    def words(numbers: Floats) -> str:
        return " ".join(map(str, numbers.ravel()))

    assets, bodies = [], []
    for number, mesh in enumerate(meshes):
        hulls = {f"m{number}_{n}": words(own) for n, own in enumerate(mesh.pieces)}
        assets += [f'<mesh name="{name}" maxhullvert="128" vertex="{own}"/>' for name, own in hulls.items()]
        geoms = "".join(f'<geom type="mesh" mesh="{name}"/>' for name in hulls)
        bodies.append(f"<body><freejoint/>{geoms}</body>")
    closed = rig.gripper.blocks(np.zeros(1))[0]
    return _XML.format(
        meshes="".join(assets),
        bodies="".join(bodies),
        blocks=[f'size="{words((high - low) / 2)}" pos="{words((high + low) / 2)}"' for low, high in closed],
        friction=rig.friction,
        stroke=rig.gripper.opening / 2,
        wall=min(rig.reach - 0.02, 0.18) + 0.05,
    )
