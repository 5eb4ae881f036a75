"""Reads the published C-PartNet, and PartNet's semantic-segmentation release through our merge table."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import h5py
import numpy as np
import yaml

from dcc_perception.errors import DccError
from dcc_perception.inputs.text_tables import content_lines, is_comment
from dcc_perception.recognition.prior.fields import identifier
from training.datasets.shapes import LabelledSet, LabelledShape, Split, vocabulary
from training.recipe import UNSEEN, VALIDATION

MERGE_TABLE = Path(__file__).with_name("partnet_merge.yaml")
_SHALLOW = ("Bag", "Bowl", "Hat", "Keyboard", "Laptop", "Mug", "Scissors")
_Y_UP_TO_Z_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], np.float32)


def class_name(theirs: str) -> str:
    return identifier(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", theirs))


def open_c_partnet(root: Path) -> LabelledSet:
    lists = {path.stem.lower(): path for path in (root / "shape_to_parts").glob("*.txt")}
    levels, labels = {}, {}
    for written, *own_levels in _rows(root / "shape_names.txt", r"[A-Za-z]+([\s,;]+\d)+", "Chair 1,2,3"):
        if not (path := lists.get(written.lower())):
            raise DccError(f"{root / 'shape_to_parts'}: no {written}.txt, though shape_names.txt lists it")
        levels[path.stem] = own_levels[-1]
        rows = _rows(path, r"\d+[\s,;]+\S.*", "2 chair/seat leaf")
        labels[path.stem] = [identifier(row[1].split("/")[-1]) for row in rows]

    def files(name: str, split: Split) -> Iterable[Path]:
        folder = f"{name}-{levels[name]}"
        if class_name(name) in VALIDATION:
            wanted = split != "train"
            return (root / "ins_seg_h5_for_detection_unseen" / folder).glob(f"{split}*.h5") if wanted else ()
        if class_name(name) in UNSEEN:
            return (root / "unseen_merged" / folder).glob("unseen*.h5") if split == "test" else ()
        return (root / "ins_seg_h5_for_detection_main" / folder).glob(f"{split}*.h5")

    return _open(root, labels, files, "pts", "gt_label")


def open_partnet(root: Path) -> LabelledSet:
    table = yaml.safe_load(MERGE_TABLE.read_bytes())
    folders = {name: root / f"{name}-{1 if name in _SHALLOW else 3}" for name in table}
    labels = {name: table[name].split() for name, folder in folders.items() if folder.is_dir()}
    return _open(root, labels, lambda name, split: folders[name].glob(f"{split}*.h5"), "data", "label_seg")


def _rows(path: Path, pattern: str, example: str) -> list[list[str]]:
    """The cells of each line. Lines above the first that fits the pattern are titles."""
    rows: list[list[str]] = []
    for number, line in content_lines(path):
        line = line.replace('"', "").strip(" \t,;")
        if re.fullmatch(pattern, line):
            rows.append(re.split(r"[\s,;]+", line))
        elif rows and not is_comment(line):
            raise DccError(f"{path}:{number}: {line[:60]!r} is not like the lines above it")
    if not rows:
        raise DccError(f"{path}: no line like `{example}`")
    return rows


def _open(
    root: Path,
    labels: dict[str, list[str]],
    files: Callable[[str, Split], Iterable[Path]],
    points_key: str,
    labels_key: str,
) -> LabelledSet:
    """`labels` names each class's labels from 1; 0 is "other"."""
    listed = {class_name(name): tuple(dict.fromkeys(parts)) for name, parts in labels.items()}
    part_names = vocabulary(listed)

    def read(split: Split) -> Iterator[LabelledShape]:
        paths = [(name, path) for name in labels for path in sorted(files(name, split))]
        if not paths:
            raise DccError(f"{root}: found no {split}*.h5 file of the deepest level; see docs/paper.md")
        for name, path in paths:
            shared = np.array([0, *map(part_names.index, labels[name])], np.uint8)
            try:
                with h5py.File(path) as file:
                    clouds = file[points_key][:]
                    masks = file[labels_key][:].astype(int)
            except (KeyError, OSError) as error:
                raise DccError(f"{path}: not a whole HDF5 file with {points_key} and {labels_key}") from error
            if clouds.shape != (*masks.shape, 3) or not np.isin(masks, range(len(shared))).all():
                raise DccError(f"{path}: expected one label from 0 to {len(shared) - 1} for each point")
            for points, mask in zip(clouds, masks, strict=True):
                if mask.any():
                    yield LabelledShape(class_name(name), points @ _Y_UP_TO_Z_UP, shared[mask])

    return LabelledSet(part_names, listed, read)
