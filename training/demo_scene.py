"""Writes the cut-out objects that the benchmark and the tests use: `python -m training.demo_scene`."""

from functools import partial
from pathlib import Path

import numpy as np

from dcc_perception.resources import DEMO_SCENE
from training import command
from training.camera import Camera
from training.shapes import BUILDERS
from training.shapes.mesh import Mesh
from training.shapes.shape import Dice

VIEWPOINT = np.array([0.0, 0.0, 0.5])
# Each object's seed, and its x, y and yaw on the table.
LAYOUT = {
    "mug": (1, 0.55, 0.1, 75),
    "bowl": (1, 0.55, -0.15, 0),
    "bottle": (1, 0.85, -0.42, 0),
    "laptop": (1, 0.95, 0.0, -75),
    "can": (8, 0.62, -0.38, 0),
    "box": (4, 0.9, 0.42, 30),
    "hat": (7, 0.58, 0.45, -30),
    "lamp": (5, 1.3, -0.3, 90),
}


def main() -> None:
    clouds = []
    for name, (seed, x, y, yaw) in LAYOUT.items():
        dice, place = Dice(f"demo {name} {seed}"), np.array([x, y, 0])
        shape = BUILDERS[name](dice).mapped(partial(Mesh.turned, axis="z", degrees=yaw))
        scan = Camera(shape.grounded(), dice).scan(VIEWPOINT - place, bleed=False)
        clouds.append(scan.points + place)
    np.savez_compressed(
        Path(__file__).parents[1] / DEMO_SCENE,
        points=np.concatenate(clouds).astype(np.float32),
        instance=np.repeat(np.arange(1, len(clouds) + 1, dtype=np.uint32), [len(cloud) for cloud in clouds]),
        names=list(LAYOUT),
        viewpoint=VIEWPOINT,
    )


if __name__ == "__main__":
    command.run(main, __doc__)
