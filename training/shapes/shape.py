"""A part-labelled object, and the dice that vary it."""

from __future__ import annotations

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from dcc_perception.arrays import Floats, Ints
from training.shapes.mesh import Mesh, merge

PARTS = (
    *("background", "apron", "arm", "back", "base", "blade", "body", "brim", "cabinet", "cable"),
    *("canopy", "cap", "case", "container", "control_panel", "crown", "dial", "door", "drawer"),
    *("earcup", "foot", "frame", "guard", "handle", "headband", "headboard", "housing"),
    *("keyboard", "leg", "lid", "lump", "mattress", "neck", "pillow", "pipe", "plant", "pole"),
    *("pouch", "ring", "screen", "seal", "seat", "shade", "shelf", "stretcher", "tabletop"),
    *("valve", "wheel"),
    # Stored results hold each part's place in this list, so new parts go at its end.
    *("barrel", "dish", "head", "limb", "paddle", "pages", "scoop", "shaft", "spout", "stem", "surface"),
    "tines",
)
_SIBLING_DRIFT = 0.2  # of a measure's range


class Dice(random.Random):
    _drift: random.Random | None = None
    _spread = 0.0

    def __call__(self, low: float, high: float) -> float:
        share = self.random()
        if self._drift:
            share = 1 - abs(1 - abs(share + self._drift.gauss(0, self._spread)))
        return low + (high - low) * share

    def log(self, low: float, high: float) -> float:
        return math.exp(self(math.log(low), math.log(high)))

    def drifting(self, source: random.Random, spread: float) -> Dice:
        """From now on it makes the choices that it would have, with other measures."""
        self._drift, self._spread = random.Random(source.getrandbits(64)), spread
        return self

    def siblings(self) -> tuple[Dice, Dice]:
        """Dice that build two objects of one construction."""
        seed = self.getrandbits(64)
        return Dice(seed), Dice(seed).drifting(self, _SIBLING_DRIFT)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, **weights: float) -> str:
        return self.choices(list(weights), list(weights.values()))[0]

    def numpy(self) -> np.random.Generator:
        return np.random.default_rng(self.getrandbits(64))


@dataclass
class Shape:
    """Pieces, each one instance of a part: a chair has four `leg` pieces."""

    pieces: list[tuple[str, Mesh]] = field(default_factory=list)

    def add(self, part: str, *meshes: Mesh) -> Shape:
        self.pieces += [(part, mesh) for mesh in meshes]
        return self

    def mapped(self, change: Callable[[Mesh], Mesh]) -> Shape:
        return Shape([(part, change(mesh)) for part, mesh in self.pieces])

    def transformed(self, matrix: Floats, shift: Floats | float = 0.0) -> Shape:
        return self.mapped(lambda mesh: Mesh(mesh.vertices @ matrix.T + shift, mesh.faces))

    @property
    def parts(self) -> set[str]:
        return {part for part, _ in self.pieces}

    @property
    def vertices(self) -> Floats:
        return np.concatenate([mesh.vertices for _, mesh in self.pieces])

    def grounded(self) -> Shape:
        """Centred on the z axis, resting on z = 0."""
        vertices = self.vertices
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        x, y, _ = (low + high) / 2
        return self.mapped(lambda mesh: mesh.at(-x, -y, -low[2]))

    def labelled_mesh(self) -> tuple[Mesh, Ints]:
        """One mesh, and each face's index into `PARTS`."""
        labels = np.repeat(
            [PARTS.index(part) for part, _ in self.pieces],
            [len(mesh.faces) for _, mesh in self.pieces],
        )
        return merge([mesh for _, mesh in self.pieces]), labels

    def part_counts(self) -> Ints:
        return np.bincount([PARTS.index(part) for part, _ in self.pieces], minlength=len(PARTS))

    def part_extents(self) -> Floats:
        """The sides of each part's largest piece, longest first: `[parts, 3]`, zero where it has none."""
        extents = np.zeros((len(PARTS), 3))
        for part, mesh in self.pieces:
            offsets = mesh.vertices - mesh.vertices.mean(axis=0)
            own_axes = np.linalg.eigh(offsets.T @ offsets)[1]
            boxes = (np.ptp(points, axis=0).clip(min=1e-3) for points in (offsets, offsets @ own_axes))
            sides = sorted(min(boxes, key=math.prod), reverse=True)
            extents[PARTS.index(part)] = max(sides, list(extents[PARTS.index(part)]))
        return extents

    def part_centres(self) -> Floats:
        """The middle of the box round each part's first piece: `[parts, 3]`, zero where it has none."""
        centres = np.zeros((len(PARTS), 3))
        for part, mesh in reversed(self.pieces):
            centres[PARTS.index(part)] = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
        return centres
