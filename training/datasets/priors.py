"""Derives a part prior from labelled shapes, and writes it."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import yaml

from dcc_perception.arrays import Floats
from dcc_perception.recognition.prior import ObjectClass, PartPrior
from dcc_perception.recognition.prior.description import Range
from dcc_perception.recognition.prior.reader import FORMAT
from training.clouds import Clouds
from training.datasets.shapes import LabelledSet

_EXPECTED, _OPTIONAL = 0.9, 0.3
_MARGIN = 1.15


def derive_prior(clouds: Clouds, labelled: LabelledSet) -> PartPrior:
    """A class with no training shape has its listed parts only, of which the commonest is expected."""
    classes, has = [], clouds["counts"] > 0
    for name, listed in labelled.listed.items():
        own = clouds["name"] == name
        rows = [labelled.part_names.index(part) for part in listed]
        shares = (has[own] if own.any() else has)[:, rows].mean(axis=0)
        kinds = np.digitize(-shares, (-_EXPECTED, -_OPTIONAL)) if own.any() else np.ones(len(rows), int)
        kinds[shares.argmax()] = 0
        parts, optional, rare = (tuple(np.array(listed)[kinds == kind].tolist()) for kind in range(3))
        size, proportions = {}, {}
        if own.any():
            width, depth, height = clouds["extents"][own].T
            proportions = {"height": _range(height / width), "depth": _range(depth / width)}
            size = {"width": _range(width), "height": _range(height)} if labelled.metric else {}
        classes.append(ObjectClass(name, parts, optional, rare, size, proportions))
    return PartPrior(tuple(classes))


def _range(values: Floats) -> Range:
    low, high = (np.percentile(values, (5, 95)).clip(min=0.002) * (1 / _MARGIN, _MARGIN)).round(3).tolist()
    return low, high


def write_prior(prior: PartPrior, path: Path, *, extends: bool = False) -> None:
    """A file that is there already may hold the user's edits, so it stays."""
    classes = {}
    for entry in prior.classes:
        fields = asdict(entry) | {"relations": [f"{r.part} {r.kind} {r.other}" for r in entry.relations]}
        del fields["name"]
        classes[entry.name] = {key: value for key, value in fields.items() if value or key == "tipped"}
    content = {"format": FORMAT, **({"extends": "default"} if extends else {}), "classes": classes}
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.write_text(yaml.safe_dump(content, sort_keys=False, default_flow_style=None), encoding="utf-8")
