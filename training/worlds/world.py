"""What a scene holds. Metres; z is up, and the surface that the objects rest on is at about z = 0."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from dcc_perception.arrays import Floats, Ints
from training.shapes.mesh import Mesh, rotation
from training.shapes.shape import Shape


class Kind(IntEnum):
    SCENERY = 0
    SUPPORT = 1  # a pixel's kind only: scenery that faces up
    AGENT = 2  # a person or a robot
    OBJECT = 3


def pose_of(turn: Floats | float = 0.0, position: ArrayLike = (0, 0, 0)) -> Floats:
    """`[4, 4]`, from a rotation matrix or from degrees about z."""
    pose = np.eye(4)
    pose[:3, :3] = turn if isinstance(turn, np.ndarray) else rotation("z", turn)
    pose[:3, 3] = position
    return pose


@dataclass(frozen=True, eq=False)
class Body:
    name: str  # an object's class, or what else the body is
    kind: Kind
    shape: Shape  # in its own frame, where an object stands upright as its builder made it
    pose: Floats = field(default_factory=pose_of)  # [4, 4], from that frame to the world

    @cached_property
    def labelled_mesh(self) -> tuple[Mesh, Ints]:
        """In the world's frame, with each face's index into `PARTS`."""
        mesh, parts = self.shape.labelled_mesh()
        return Mesh(mesh.vertices @ self.pose[:3, :3].T + self.pose[:3, 3], mesh.faces), parts

    @property
    def vertices(self) -> Floats:
        return self.labelled_mesh[0].vertices


def scenery(name: str, *meshes: Mesh) -> Body:
    return Body(name, Kind.SCENERY, Shape().add("background", *meshes))


@dataclass(frozen=True)
class Site:
    """The rectangle about the origin where objects may rest, and the scenery that makes it."""

    name: str
    bodies: list[Body]
    width: float
    depth: float
    headroom: float = 0.7
    walled: bool = False  # nothing may reach over its edge
    elevations: tuple[float, float] = (12, 90)  # degrees, from which it can be seen
    from_front: bool = False  # open only towards -y


@dataclass(frozen=True)
class World:
    site: Site
    arrangement: str
    bodies: list[Body]  # the site's too

    @property
    def objects(self) -> list[Body]:
        return [body for body in self.bodies if body.kind == Kind.OBJECT]
