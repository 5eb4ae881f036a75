"""Scanned meshes through a simulated camera, each cut out by its true mask: alone, and in piles of five."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dcc_perception.evaluation.metrics import share
from dcc_perception.geometry.vectors import UP
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN
from training.datasets.real import Example
from training.measures.answers import labels_of, recognise
from training.measures.report import Section
from training.physics.camera import OVER_THE_TABLE, render
from training.physics.meshes import read_meshes
from training.physics.scenes import dropped, standing
from training.physics.table import Table

STANDING, PILED = "standing", "in piles"
_VIEWS, _PILES, _PILE, _MIN_PIXELS = 5, 45, 5, 100


def mesh_views(folder: Path, split: str) -> Iterator[Example]:
    """`expected` holds every name that counts as right, and `kind` how the object lay."""
    meshes, rng = [mesh for mesh in read_meshes(folder, split) if mesh.names], np.random.default_rng(0)
    for mesh in meshes * _VIEWS:
        yield from _cut_outs(STANDING, standing([mesh], rng), rng)
    for _ in range(_PILES):
        yield from _cut_outs(PILED, dropped([meshes[n] for n in rng.choice(len(meshes), _PILE)], rng), rng)


def _cut_outs(kind: str, table: Table, rng: np.random.Generator) -> Iterator[Example]:
    shapes = table.shapes()
    frame = render([*shapes.values()], OVER_THE_TABLE, rng)
    for place, mesh in enumerate((table.meshes[n] for n in shapes), 1):
        if len(rows := np.flatnonzero(frame.ids == place)) >= _MIN_PIXELS:
            names, points = " ".join(mesh.names), frame.points(rows)
            yield Example(
                mesh.name,
                names,
                mesh.name,
                points,
                UP,
                OVER_THE_TABLE[:3, 3],
                kind=kind,
                class_name=mesh.name,
            )


def measure_meshes(recognizer: Recognizer, folder: Path, split: str) -> Section:
    """A mesh that may be `unknown` or a class is left out."""
    views, section = list(mesh_views(folder, split)), Section()
    labels = labels_of(recognise(recognizer, views))
    chosen = {
        f"named, {kind}": [each.kind == kind and UNKNOWN not in each.expected for each in views]
        for kind in (STANDING, PILED)
    }
    for title, flags in (chosen | {"rejected": [each.expected == UNKNOWN for each in views]}).items():
        own = [(each, label) for each, label, flag in zip(views, labels, flags, strict=True) if flag]
        hits = [label in each.expected.split() for each, label in own]
        section.figures[title] = share(hits, [each.object for each, _ in own])
    section.add_confusion("standing and in piles", views, labels)
    return section
