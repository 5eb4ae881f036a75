"""Turns labelled shapes into training clouds like the generator's."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from dcc_perception.geometry.boxes import fit_box
from dcc_perception.geometry.vectors import UP
from dcc_perception.model.output import BACKGROUND
from training.clouds import Clouds, sampled_row, stacked
from training.command import digest
from training.datasets.shapes import LabelledSet, LabelledShape

# A small set is sampled over and over, with different points hidden, until it has about this many.
_ENOUGH, _MAX_COPIES = 1000, 40


def training_clouds(shapes: Iterable[LabelledShape], labelled: LabelledSet) -> Clouds:
    rest, rng = iter(shapes), np.random.default_rng(0)
    first = list(islice(rest, _ENOUGH))
    copies = min(_ENOUGH // len(first), _MAX_COPIES)
    rows = (_rows(shape, copies, len(labelled.part_names), rng) for shape in chain(first, rest))
    return stacked([row | {"metric": labelled.metric} for row in chain.from_iterable(rows)])


def _rows(
    shape: LabelledShape, copies: int, parts: int, rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    points = shape.points
    labels = shape.labels.copy()
    counts = shape.counts
    named = labels != BACKGROUND
    if counts is None:
        # PartNet's unlabelled points are on the object, and it tells no pieces apart.
        labels[~named] = labels[named][KDTree(points[named]).query(points[~named])[1]]
        counts = np.bincount(labels, minlength=parts).clip(max=1)
        named = np.ones(len(labels), bool)
    extents = fit_box(points[named].T, np.zeros(3), UP).size
    whole = {
        "name": shape.name,
        "extents": extents,
        "usual_extents": extents,
        "tipped": 0.0,
        "counts": counts.astype(np.uint8),
        "part_extents": np.zeros((parts, 3), np.float16),
        "part_centres": np.zeros((parts, 3), np.float16),
        "elders": 0,
        "family_size": 1,
    }
    for copy in range(copies):
        kept = rng.permutation(len(points))
        if copy % 2:
            along = points[kept] @ rng.normal(size=3)
            kept = kept[along <= np.quantile(along, rng.uniform(0.6, 1))]
        if row := sampled_row(points[kept], labels[kept], None):
            yield row | whole


def in_vocabulary(clouds: Clouds, own: Sequence[str], wider: Sequence[str]) -> Clouds:
    rows = np.array([wider.index(name) for name in own], np.uint8)
    widened = {"labels": rows[clouds["labels"]]}
    for key in ("counts", "part_extents", "part_centres"):
        count, _, *rest = clouds[key].shape
        widened[key] = np.zeros((count, len(wider), *rest), clouds[key].dtype)
        widened[key][:, rows] = clouds[key]
    return clouds | widened


def fingerprint(clouds: Clouds, part_names: Sequence[str]) -> str:
    """Changes with any point, label or name."""
    return digest(" ".join(part_names).encode(), *(array.tobytes() for array in clouds.values()))
