"""How often a still object's best grasp stays where it was: `python -m training.measures.steadiness DATA`."""

from collections.abc import Iterator
from itertools import pairwise
from math import dist, radians
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from dcc_perception.evaluation.metrics import share
from dcc_perception.perception import Perception
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import Grasp
from training import command
from training.physics.camera import INTRINSICS, OVER_THE_TABLE, render
from training.physics.meshes import read_meshes
from training.physics.scenes import pool_of, scene
from training.physics.table import Rig, Table

_FRAMES, _NOISE, _PERIOD = 8, 0.0015, 0.4  # so long that every frame is judged afresh
_STILL_METRES, _STILL_TURN = 0.005, radians(10)


def best_grasps(table: Table, perception: Perception) -> Iterator[Grasp | None]:
    """The largest segment's, in each frame."""
    rng = np.random.default_rng(0)
    for number in range(_FRAMES):
        frame = render([*table.shapes().values()], OVER_THE_TABLE, rng, _NOISE)
        seen = perception.step(
            frame.depth, INTRINSICS, colour=frame.colour, pose=frame.pose, stamp=number * _PERIOD
        )
        yield next((grasp for result in seen.objects[:1] for grasp in result.grasps), None)


def is_still(old: Grasp, new: Grasp) -> bool:
    turn = (Rotation.from_quat(old.quaternion).inv() * Rotation.from_quat(new.quaternion)).magnitude()
    return dist(old.position, new.position) < _STILL_METRES and bool(turn < _STILL_TURN)


def measure(data: Path, /, split: Literal["test", "tune"] = "test") -> None:
    recognizer, pool = (
        Recognizer(device="cpu", threads=1),
        pool_of("single", read_meshes(data / "meshes", split)),
    )
    still, owners = [], []
    for number, mesh in enumerate(pool):
        grasps = best_grasps(
            scene("single", number, pool, Rig()), Perception(recognizer=recognizer, threads=1)
        )
        for old, new in pairwise(grasps):
            if old:
                still.append(new is not None and is_still(old, new))
                owners.append(mesh.name)
    print(f"Frames in which the best grasp stays, in percent: {share(still, owners)}")


if __name__ == "__main__":
    command.run(measure, __doc__)
