"""A 640x480 depth camera with plain noise. Its depth is cleaner than a real one's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter

from dcc_perception.arrays import Colours, Floats, Ints
from dcc_perception.camera import DepthImage
from training.shapes.mesh import box
from training.shapes.shape import Shape
from training.worlds.rays import Caster
from training.worlds.sight import camera_pose, look
from training.worlds.world import Body, Kind, scenery

INTRINSICS = np.array([[600, 0, 319.5], [0, 600, 239.5], [0, 0, 1.0]])
_SIZE, _GRAZING, _FARTHEST = (480, 640), 0.12, 4.0
NOISE, _AT = 0.001, 0.6  # metres; it grows with the square of the distance
_PAINTS = np.array(
    [(170, 150, 120), (200, 40, 40), (40, 70, 190), (40, 130, 60), (45, 45, 45), (235, 235, 235)]
)
OVER_THE_TABLE = camera_pose((0, 0, 0.04), 90, 45, 0.6)


class RenderedFrame(NamedTuple):
    depth: Ints  # millimetres
    ids: Ints  # each pixel's shape, from 1; 0 is the table
    parts: Ints
    colour: Colours  # one flat paint a shape
    pose: Floats  # from the optical frame to the world

    def points(self, rows: Ints) -> Floats:
        """In the world."""
        return DepthImage(self.depth, INTRINSICS, 0.001).points(rows) @ self.pose[:3, :3].T + self.pose[:3, 3]


def render(
    shapes: Sequence[Shape], pose: Floats, rng: np.random.Generator, noise: float = NOISE
) -> RenderedFrame:
    """The shapes rest on a table at z = 0."""
    bodies = [scenery("table", box(9, 9, 0.01).at(z=-0.01)), *(Body("", Kind.OBJECT, own) for own in shapes)]
    sight = look(Caster(bodies), INTRINSICS, pose, _SIZE)
    depth = np.minimum(sight.depth, 2 * _FARTHEST)
    depth += uniform_filter(rng.standard_normal(_SIZE, np.float32), 3) * 3 * noise * (depth / _AT) ** 2
    facing = np.abs(np.einsum("ij,ij->i", sight.rays, sight.hits.normal)).reshape(_SIZE)
    is_read = (facing > _GRAZING) & (sight.depth < _FARTHEST)
    ids, parts = (own.reshape(_SIZE) * is_read for own in (sight.hits.body.clip(0), sight.hits.part))
    colour = (_PAINTS[ids % len(_PAINTS)] * (0.6 + 0.4 * facing.clip(0, 1))[..., None]).astype(np.uint8)
    return RenderedFrame(np.round(depth * 1000 * is_read).astype(np.uint16), ids, parts, colour, pose)
