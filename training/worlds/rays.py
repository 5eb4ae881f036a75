"""Casts rays at bodies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from dcc_perception.arrays import Floats, Ints, Mask
from training.shapes.mesh import merge
from training.worlds.world import Body


class Hits(NamedTuple):
    """One row a ray. A ray that meets nothing has an infinite distance, and body -1."""

    distance: Floats  # in lengths of the ray's direction
    body: Ints
    piece: Ints  # among its body's
    part: Ints  # into PARTS
    normal: Floats  # [rays, 3], towards the ray's origin


class Caster:
    def __init__(self, bodies: Sequence[Body]) -> None:
        meshes, parts = zip(*(body.labelled_mesh for body in bodies), strict=True)
        mesh = merge(list(meshes))
        self._scene = EmbreeScene()
        TriangleMesh(self._scene, mesh.vertices.astype(np.float32), mesh.faces.astype(np.int32))
        pieces = np.array(
            [
                (number, index, len(piece.faces))
                for number, body in enumerate(bodies)
                for index, (_, piece) in enumerate(body.shape.pieces)
            ]
        )
        # Each table has one row a face, and a last one for face -1: a miss.
        self._body = np.append(np.repeat(pieces[:, 0], pieces[:, 2]), -1).astype(np.int16)
        self._piece = np.append(np.repeat(pieces[:, 1], pieces[:, 2]), 0).astype(np.int16)
        self._part = np.concatenate([*parts, [0]]).astype(np.uint8)

    def cast(self, origins: Floats, directions: Floats) -> Hits:
        """Both are `[rays, 3]`, or one of them `[3]`."""
        origins, directions = _rows(origins, directions)
        found = self._scene.run(origins, directions, output=1)
        face = found["primID"]
        missed = face < 0
        normal = found["Ng"].astype(np.float32)
        normal[missed] = 1
        length = np.sqrt(np.einsum("ij,ij->i", normal, normal)) + 1e-20
        normal /= np.copysign(length, -np.einsum("ij,ij->i", normal, directions))[:, None]
        distance = np.where(missed, np.float32(np.inf), found["tfar"])
        return Hits(distance, self._body[face], self._piece[face], self._part[face], normal)

    def distances(self, origins: Floats, directions: Floats, limit: float) -> Floats:
        """Quicker than `cast`. A ray that meets nothing within `limit` gives that."""
        origins, directions = _rows(origins, directions)
        return self._scene.run(
            origins, directions, np.full(len(origins), limit, np.float32), query="DISTANCE"
        )

    def is_blocked(self, origins: Floats, directions: Floats, limit: float) -> Mask:
        return self.distances(origins, directions, limit) < np.float32(limit)


def _rows(*arrays: Floats) -> list[Floats]:
    return [np.ascontiguousarray(rows, np.float32) for rows in np.broadcast_arrays(*arrays)]
