"""Reads the scanned objects of a data folder's meshes/."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError

_LIGHTEST = 0.03  # kilograms


@dataclass(frozen=True)
class ScannedMesh:
    name: str
    vertices: Floats
    faces: Ints
    pieces: list[Floats]  # the corners of convex hulls that fill it
    mass: float
    names: list[str]  # the answers that count as right; none if it is not scored
    handle: Floats  # empty, or a, b and c: the handle is where a x + b y > c

    def scaled(self, factor: float) -> "ScannedMesh":
        pieces, mass = [piece * factor for piece in self.pieces], max(self.mass * factor**3, _LIGHTEST)
        return replace(self, vertices=self.vertices * factor, pieces=pieces, mass=mass)


def read_meshes(folder: Path, split: str) -> list[ScannedMesh]:
    if not (paths := sorted(folder.glob("*.npz"))):
        raise DccError(f"{folder}: found no mesh; docs/training.md gives the layout")
    meshes = []
    for path in paths:
        with np.load(path) as file:
            if file["split"] == split:
                pieces = np.split(file["pieces"], np.cumsum(file["piece_sizes"])[:-1])
                mass, names = float(file["mass"]), str(file["names"]).split()
                meshes.append(
                    ScannedMesh(
                        path.stem, file["vertices"], file["faces"], pieces, mass, names, file["handle"]
                    )
                )
    return meshes
