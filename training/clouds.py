"""The training clouds: the sample that the network sees of an object, and what is true of that object."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.model.weights import Architecture
from dcc_perception.recognition.preprocessing.sampling import sample_object
from training.shapes.shape import Shape

Clouds = dict[str, Any]  # arrays by name, each with one row a cloud
Row = dict[str, Any]


def sampled_row(points: Floats, labels: Ints, viewpoint: Floats | None) -> Row | None:
    sample = sample_object(points, Architecture.points, scanned=viewpoint is not None, viewpoint=viewpoint)
    if sample is None:
        return None
    return {
        "points": sample.points.astype(np.float16),
        "labels": labels[sample.rows].astype(np.uint8),
        "covariance": sample.covariance,
        "viewpoint": np.full(3, np.nan) if viewpoint is None else viewpoint - sample.centre,
    }


def facts_of(name: str, shape: Shape, turn: Floats, tipped: float) -> Row:
    """`shape` is in its usual pose, from which `turn` takes it to the scanned one."""
    sides = np.ptp(shape.vertices, axis=0).clip(min=1e-3)
    return {
        "name": name,
        "metric": True,
        "extents": _vertical_last(sides, int(np.abs(turn[2]).argmax())),
        "usual_extents": _vertical_last(sides, 2),
        "tipped": tipped,
        "counts": shape.part_counts().astype(np.uint8),
        "part_extents": shape.part_extents().astype(np.float16),
        "part_centres": shape.part_centres().astype(np.float16),
    }


def _vertical_last(sides: Floats, vertical: int) -> Floats:
    return np.append(np.sort(np.delete(sides, vertical))[::-1], sides[vertical])


def related(rows: Sequence[Row]) -> list[Row]:
    """Rows of one family, which must stay together. Each is told its place among them."""
    return [row | {"elders": place, "family_size": len(rows)} for place, row in enumerate(rows)]


def eldest(clouds: Clouds, rows: Ints) -> Ints:
    """The first row of each one's family."""
    return rows - clouds["elders"][rows]


def stacked(rows: Iterable[Row]) -> Clouds:
    every = list(rows)
    return {key: np.array([row[key] for row in every]) for key in every[0]}
