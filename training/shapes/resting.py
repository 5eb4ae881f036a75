"""How a shape comes to lie on a table."""

import numpy as np
from scipy.spatial import ConvexHull

from dcc_perception.arrays import Floats
from training.shapes.mesh import rotation
from training.shapes.shape import Shape

_HEADINGS = range(0, 90, 3)
_ACROSS = np.array([rotation("z", angle)[:2] for angle in _HEADINGS])


def resting_turn(vertices: Floats, down: Floats) -> Floats:
    """A rotation that lays a shape on a face of its hull, after it has landed with `down` downwards."""
    hull = ConvexHull(vertices, qhull_options="QJ")
    normals, offsets = hull.equations[:, :3], hull.equations[:, 3]
    heights = -(normals @ hull.points[hull.vertices].mean(axis=0) + offsets)
    face = np.argmax(normals @ down)
    # It rolls on while a face close by would bring its centre lower.
    for _ in range(12):
        face = np.argmin(np.where(normals @ normals[face] > 0.7, heights, np.inf))
    x, y, z = normals[face]
    return rotation("y", 180 - np.degrees(np.arccos(z.clip(-1, 1)))) @ rotation(
        "z", -np.degrees(np.arctan2(y, x))
    )


def squared_up(shape: Shape) -> Shape:
    """Turned about z, so that its box is smallest."""
    areas = np.ptp(_ACROSS @ shape.vertices.T, axis=2).prod(axis=1)
    return shape.transformed(rotation("z", _HEADINGS[areas.argmin()]))
