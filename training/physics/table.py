"""A table with objects on it, which are stood there or dropped."""

from collections.abc import Sequence

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats
from training.physics.meshes import ScannedMesh

_XML = """
<mujoco>
  <option timestep="0.002" integrator="implicitfast" cone="elliptic" impratio="10" tolerance="1e-6"
          iterations="30"><flag multiccd="enable"/></option>
  <default>
    <geom friction="0.8 0.005 0.0001" solref="0.005 1" solimp="0.98 0.998 0.001"/>
    <default class="wall"><geom type="box" contype="0" conaffinity="0"/></default>
  </default>
  <asset>{meshes}</asset>
  <worldbody>
    <geom type="plane" size="2 2 1"/>
    <geom class="wall" size="0.05 0.4 0.3" pos="0.23 0 0.3"/>
    <geom class="wall" size="0.05 0.4 0.3" pos="-0.23 0 0.3"/>
    <geom class="wall" size="0.4 0.05 0.3" pos="0 0.23 0.3"/>
    <geom class="wall" size="0.4 0.05 0.3" pos="0 -0.23 0.3"/>
    {bodies}
  </worldbody>
</mujoco>"""
_WALLS, _FIRST = slice(1, 5), 1  # the tray's geoms; the first object's body
_REACH = 0.25  # what rolls farther from the middle is lost
_AT_REST = [0.005] * 3 + [0.15] * 3


class Table:
    """Objects are numbered as in `meshes`. Those that are not `present` wait out of sight."""

    def __init__(self, meshes: Sequence[ScannedMesh]) -> None:
        assets, bodies = [], []
        for number, mesh in enumerate(meshes):
            hulls = {f"m{number}_{n}": " ".join(map(str, own.ravel())) for n, own in enumerate(mesh.pieces)}
            assets += [
                f'<mesh name="{name}" maxhullvert="128" vertex="{own}"/>' for name, own in hulls.items()
            ]
            geoms = "".join(f'<geom type="mesh" mesh="{name}"/>' for name in hulls)
            bodies.append(f"<body><freejoint/>{geoms}</body>")
        self._model = model = mujoco.MjModel.from_xml_string(
            _XML.format(meshes="".join(assets), bodies="".join(bodies))
        )
        self._data, self.meshes, self.present = mujoco.MjData(model), meshes, set[int]()
        for number, mesh in enumerate(meshes):
            body = _FIRST + number
            model.body_inertia[body] *= mesh.mass / model.body_mass[body]
            model.body_mass[body] = mesh.mass
            # It stands for rolling friction.
            model.dof_damping.reshape(-1, 6)[number, 3:] = 10 * model.body_inertia[body].min()
        mujoco.mj_setConst(model, self._data)
        self._stop()

    def vertices(self, number: int) -> Floats:
        body = self._data.body(_FIRST + number)
        return self.meshes[number].vertices @ body.xmat.reshape(3, 3).T + body.xpos

    def place(self, number: int, spot: Floats, turn: Rotation, height: float = 0.0005) -> None:
        """With its middle over `spot`, and its lowest point at `height`."""
        turned = turn.apply(np.concatenate(self.meshes[number].pieces))
        middle = (turned.min(axis=0) + turned.max(axis=0)) / 2
        place = (*(spot - middle[:2]), height - turned[:, 2].min())
        self._data.qpos.reshape(-1, 7)[number] = *place, *np.roll(turn.as_quat(), 1)
        self.present.add(number)
        self._stop()

    def settle(self, seconds: float, *, in_tray: bool = False) -> None:
        self._model.geom_contype[_WALLS] = self._model.geom_conaffinity[_WALLS] = in_tray
        for _ in range(round(seconds / 0.1)):
            mujoco.mj_step(self._model, self._data, 50)
            if (np.abs(self._data.qvel.reshape(-1, 6)[sorted(self.present)]) < _AT_REST).all():
                break
        self.present = {n for n in self.present if np.abs(self._data.xipos[_FIRST + n, :2]).max() <= _REACH}
        self._stop()

    def _stop(self) -> None:
        self._data.qvel[:] = 0
        for number in range(len(self.meshes)):
            geoms = self._model.geom_bodyid == _FIRST + number
            self._model.geom_contype[geoms] = self._model.geom_conaffinity[geoms] = number in self.present
            if number not in self.present:
                self._data.qpos.reshape(-1, 7)[number, :3] = 5 + number, 5, 5
        mujoco.mj_forward(self._model, self._data)


def standing(mesh: ScannedMesh, rng: np.random.Generator) -> Table:
    table = Table([mesh])
    table.place(0, rng.uniform(-0.03, 0.03, 2), Rotation.from_euler("z", rng.uniform(0, 2 * np.pi)))
    table.settle(1.5)
    return table


def dropped(meshes: Sequence[ScannedMesh], rng: np.random.Generator) -> Table:
    """One by one, any way up, into a tray that is then taken away."""
    table = Table(meshes)
    for number in range(len(meshes)):
        top = max((table.vertices(other)[:, 2].max() for other in table.present), default=0)
        table.place(number, rng.uniform(-0.05, 0.05, 2), Rotation.from_quat(rng.normal(size=4)), top + 0.01)
        table.settle(0.8, in_tray=True)
    table.settle(2)
    return table
