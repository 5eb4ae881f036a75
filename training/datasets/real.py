"""Reads a data folder of scans and CAD shapes. docs/training.md gives its layout."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats
from dcc_perception.geometry.vectors import UP
from dcc_perception.recognition.prior.fields import identifier

RAW_MASKS = "nocs_real_rawmask"
MISLABELLED = "mug_18"  # UMD's labels of its handle are wrong
_CLASS_OF_FILE = {
    "cap": "hat",
    "kitchenpot": "pot",
    "trashcan": "trash_can",
    "storagefurniture": "storage_furniture",
}


@dataclass(frozen=True)
class Example:
    key: str  # file and row
    expected: str
    object: str  # the same for every cloud of one physical object
    points: Floats
    up: Floats | None
    viewpoint: Floats | None = None
    labels: NDArray[np.str_] | None = None  # in the data set's own names
    kind: str = "single_view"  # or fused, mesh_scan or cad
    class_name: str = ""  # the data set's own, which may be of no class that we ship

    def thinned(self, count: int) -> "Example":
        """Without repeated points, and at most `count` of them: density must not give a class away."""
        rows = np.unique(self.points, axis=0, return_index=True)[1]
        rows = np.random.default_rng(0).permutation(np.sort(rows))[:count]
        labels = None if self.labels is None else self.labels[rows]
        return replace(self, points=self.points[rows], labels=labels)


def read_scans(
    folder: Path, split: str, *, raw_masks: bool = False, unscored: bool = False
) -> Iterator[Example]:
    """The scans, or else only the uncleaned repeats of some. The `unscored` ones expect no answer."""
    for path in sorted(folder.glob("*.npz")):
        if (path.stem == RAW_MASKS) != raw_masks:
            continue
        data = dict(np.load(path))
        for row in np.flatnonzero((data["split"] == split) & ((data["expected"] != "") | unscored)):
            up, viewpoint = data["up"][row], data["viewpoint"][row]
            own = slice(*data["offsets"][row : row + 2])
            yield Example(
                key=f"{path.stem}/{row}",
                expected=str(data["expected"][row]),
                object=str(data["instance"][row]),
                points=data["points"][own],
                up=None if np.isnan(up).any() else up,
                viewpoint=None if np.isnan(viewpoint).any() else viewpoint,
                labels=data["part_names"][data["part"][own]] if "part" in data else None,
                kind=str(data["kind"][row]) if "kind" in data else Example.kind,
                class_name=str(data["class_name"][row]) if "class_name" in data else "",
            )


def read_shapes(folder: Path, split: str | None) -> Iterator[Example]:
    """CAD shapes, one file a class. None takes every split."""
    for path in sorted(folder.glob("*.npz")):
        data, name = dict(np.load(path)), identifier(path.stem)
        for row, points in enumerate(data["points"]):
            if split in (None, data["split"][row]):
                labels = data["label_names"][data["labels"][row]] if "labels" in data else None
                key = f"{path.stem}/{row}"
                expected = _CLASS_OF_FILE.get(name, name)
                example = Example(key, expected, key, points.astype(np.float32), UP, None, labels, "cad")
                yield example.thinned(len(points))
