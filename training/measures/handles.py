"""Whether a real mug's handle is found where it shows, and left alone where it does not."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml

from dcc_perception.evaluation.metrics import share
from dcc_perception.results import Recognition
from training.datasets.real import Example
from training.measures.report import Section

HANDLES = Path(__file__).parents[1] / "datasets" / "mug_handles.yaml"
TOLERANCE = 0.015


def measure_handles(examples: Sequence[Example], results: Sequence[Recognition]) -> Section:
    """Only the largest reported handle counts: it is the one a robot would reach for."""
    marks = yaml.safe_load(HANDLES.read_bytes())
    found, invented = [], []
    for example, result in zip(examples, results, strict=True):
        mark = marks.get(example.key, "unclear")
        handle = next((part for part in result.parts if part.name == "handle"), None)
        if mark == "hidden":
            invented.append((handle is not None, example.object))
        elif mark != "unclear":
            near = handle is not None and np.linalg.norm(np.subtract(handle.centroid, mark)) <= TOLERANCE
            found.append((bool(near), example.object))
    return Section(
        {
            title: share([flag for flag, _ in rows], [owner for _, owner in rows])
            for title, rows in (("visible handles found", found), ("hidden handles reported", invented))
        }
    )
