"""Writes the camera frame that the demo plays: `python -m training.demo_frame`."""

from pathlib import Path

import numpy as np
from PIL import Image

from dcc_perception.resources import DEMO_FRAME
from training import command
from training.shapes import BUILDERS
from training.shapes.mesh import box, cylinder
from training.shapes.shape import Dice, Shape
from training.worlds.colour import photograph
from training.worlds.depth import measure_depth
from training.worlds.rays import Caster
from training.worlds.sight import camera_pose, look
from training.worlds.world import Body, Kind, pose_of, scenery

_INTRINSICS, _SIZE = np.array([[580, 0, 319.5], [0, 580, 239.5], [0, 0, 1.0]]), (480, 640)
_SENSOR, _LIGHT = 6, 1  # seeds
# Each object's seed, its x and y on the table, and its yaw. One that shares a place lies on the other.
_LAYOUT = {
    "mug": (1, 0.5, 0.0, 75),
    "bowl": (1, 0.52, -0.22, 0),
    "can": (8, 0.7, -0.13, 0),
    "bottle": (1, 0.8, -0.34, 0),
    "laptop": (9, 0.94, 0.0, -85),
    "box": (0, 0.88, 0.34, 60),
    "book": (3, 0.62, 0.27, 70),
    "screwdriver": (2, 0.62, 0.27, 110),
    "hammer": (8, 0.38, -0.1, 100),
}


def _bodies() -> list[Body]:
    heights: dict[tuple[float, float], float] = {}
    bodies = []
    for name, (seed, x, y, yaw) in _LAYOUT.items():
        shape, z = BUILDERS[name](Dice(f"demo {name} {seed}")).grounded(), heights.get((x, y), 0)
        bodies.append(Body(name, Kind.OBJECT, shape, pose_of(yaw, (x, y, z))))
        heights[x, y] = z + shape.vertices[:, 2].max()
    arms = (cylinder(0.012, 0.12).at(z=-0.06).turned(axis, 90) for axis in "xyz")
    bodies.append(
        Body("no class", Kind.OBJECT, Shape().add("lump", *arms).grounded(), pose_of(40, (0.4, 0.17, 0)))
    )
    table = scenery("table", box(0.95, 1.3, 0.03).at(x=0.72, z=-0.03))
    return [table, *bodies, scenery("floor", box(6, 6, 0.01).at(z=-0.75))]


def main() -> None:
    bodies, pose = _bodies(), camera_pose((0.64, 0, 0.04), -90, 42, 0.92)
    caster = Caster(bodies)
    sight = look(caster, _INTRINSICS, pose, _SIZE)
    depth, source = measure_depth(sight, bodies, Dice(f"demo sensor {_SENSOR}"))
    shown = sight.hits.body.take(source)
    path = Path(__file__).parents[1] / DEMO_FRAME
    np.savez_compressed(
        path,
        depth=np.rint(1000 * depth).astype(np.uint16),
        depth_scale=0.001,
        K=_INTRINSICS,
        pose=pose,
        generated=(shown.clip(0) % (len(bodies) - 1)).astype(np.uint8),
        names=[body.name for body in bodies[:-1]],
    )
    colour = photograph(sight, bodies, caster, Dice(f"demo light {_LIGHT}"))
    Image.fromarray(colour.astype(np.uint8)).save(path.with_suffix(".jpg"), quality=90)


if __name__ == "__main__":
    command.run(main, __doc__)
