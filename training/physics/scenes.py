"""Objects that are stood on the table, or dropped. The kinds of scene follow VGN's (Breyer et al. 2020)."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from training.physics.meshes import ScannedMesh
from training.physics.table import FIRST, TABLE, Rig, Table

Kind = Literal["single", "tumbled", "spaced", "packed", "pile", "vgn_packed", "vgn_pile", "handle"]
ALONE = ("single", "tumbled", "handle")


def pool_of(kind: Kind, meshes: Sequence[ScannedMesh]) -> list[ScannedMesh]:
    if kind.startswith("vgn"):
        return [mesh for mesh in meshes if mesh.name.startswith(f"{kind}.")]
    return [mesh for mesh in meshes if len(mesh.handle if kind == "handle" else mesh.names)]


def scene(kind: Kind, number: int, pool: Sequence[ScannedMesh], rig: Rig) -> Table:
    """The same for the same kind and number. Scenes of one object go through the pool in turn."""
    rng = np.random.default_rng([zlib.crc32(kind.encode()), number])
    one, five = [pool[number % len(pool)]], [pool[row] for row in rng.choice(len(pool), 5)]
    small = replace(rig, reach=0.15)
    match kind:
        case "single" | "handle":
            return standing(one, rng, rig)
        case "tumbled":
            return dropped(one, rng, rig)
        case "spaced":
            return standing(five, rng, rig, 0.16, gap=0.03, tries=40)
        case "packed":
            return standing(five, rng, rig, 0.11)
        case "pile":
            return dropped(five, rng, rig)
        case "vgn_packed":
            return standing([mesh.scaled(rng.uniform(0.7, 0.9)) for mesh in five], rng, small, 0.07)
    return dropped([mesh.scaled(rng.uniform(0.8, 1)) for mesh in five], rng, small)


def standing(
    meshes: Sequence[ScannedMesh],
    rng: np.random.Generator,
    rig: Rig = Rig(),
    spread: float = 0.03,
    gap: float = 0.0,
    tries: int = 12,
) -> Table:
    """In their usual poses, within `spread` of the middle and `gap` apart. What finds no room is left out."""
    table = Table(meshes, rig)
    for number in range(len(meshes)):
        others = [table.vertices(other)[::10, :2] for other in table.present]
        for _ in range(tries):
            table.place(
                number, rng.uniform(-spread, spread, 2), Rotation.from_euler("z", rng.uniform(0, 2 * np.pi))
            )
            gaps = (cdist(table.vertices(number)[::10, :2], other).min() for other in others)
            if table.touching(FIRST + number) <= {TABLE} and all(each >= gap for each in gaps):
                break
            table.remove(number)
    table.settle()
    return table


def dropped(meshes: Sequence[ScannedMesh], rng: np.random.Generator, rig: Rig = Rig()) -> Table:
    """One by one, any way up, into a tray that is then taken away."""
    table = Table(meshes, rig)
    for number in range(len(meshes)):
        top = max((table.vertices(other)[:, 2].max() for other in table.present), default=0)
        table.place(number, rng.uniform(-0.05, 0.05, 2), Rotation.from_quat(rng.normal(size=4)), top + 0.01)
        table.settle(0.8, in_tray=True)
    table.settle(2)
    return table
