"""Reads a user's own objects: CLASS/OBJECT/PART.ply, one file for each piece of a part."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import as_vector, valid_rows
from dcc_perception.geometry.vectors import standing
from dcc_perception.inputs.cloud_files import READABLE, read_cloud
from dcc_perception.recognition.preprocessing.observation import observe
from dcc_perception.recognition.prior.fields import identifier
from dcc_perception.results import UNKNOWN
from training.datasets.shapes import LabelledSet, LabelledShape, Split, vocabulary
from training.objects import CLUTTER, FRAGMENT, INVENTED, LOOKALIKE, SURFACE

MAX_PARTS = 200
_NOTES = ("readme", "notes", "license")
_RESERVED = (UNKNOWN, CLUTTER, FRAGMENT, INVENTED, LOOKALIKE, SURFACE)

Pieces = list[tuple[str, Path]]  # each file of one object, and its part


def open_own(root: Path, up: Floats) -> LabelledSet:
    objects = _find_objects(root)
    listed: dict[str, tuple[str, ...]] = {}
    for folder, pieces in objects.items():
        name = identifier(folder.parent.name)
        parts = [part for part, _ in pieces if part != "background"]
        if name in _RESERVED or not parts:
            raise DccError(
                f"{folder}: an object needs a part, and a class not named {' or '.join(_RESERVED)}"
            )
        listed[name] = tuple(dict.fromkeys([*listed.get(name, ()), *parts]))
    part_names = vocabulary(listed)
    if len(part_names) > MAX_PARTS:
        raise DccError(f"{root}: {len(part_names)} part names; the limit is {MAX_PARTS}")
    if (checked := as_vector(up, "up")) is None:
        raise DccError("up must be known: objects are learnt as they stand")

    def read(split: Split) -> Iterator[LabelledShape]:
        if split != "train":
            raise DccError(f"{root}: your own clouds have no {split} split")
        return (_read_object(folder, pieces, part_names, checked) for folder, pieces in objects.items())

    return LabelledSet(part_names, listed, read, metric=True)


def _find_objects(root: Path) -> dict[Path, Pieces]:
    objects: dict[Path, Pieces] = {}
    for path in sorted(root.rglob("*")):
        steps = path.relative_to(root).parts
        hidden = any(step.startswith((".", "__MACOSX")) for step in steps) or path.stem.lower() in _NOTES
        if path.suffix.lower() in READABLE and path.is_file() and not hidden:
            if len(steps) != 3:
                raise DccError(f"{path}: expected CLASS/OBJECT/PART{path.suffix} under {root}")
            objects.setdefault(path.parent, []).append((_part_name(path), path))
    if not objects:
        raise DccError(f"{root}: found no cloud such as mug/first/handle.ply; see docs/training.md")
    return objects


def _read_object(folder: Path, pieces: Pieces, part_names: tuple[str, ...], up: Floats) -> LabelledShape:
    clouds = [points[valid_rows(points)] for points in (read_cloud(path) for _, path in pieces)]
    points = np.concatenate(clouds)
    if warning := observe(points, None, None, metric=True, samples=64).warning:
        raise DccError(f"{folder}: {warning.replace('set `scale`', 'scale them')}")
    rows = np.array([part_names.index(part) for part, _ in pieces])
    sizes = np.array([len(cloud) for cloud in clouds])
    counts = np.bincount(rows[(sizes > 0) & (rows > 0)], minlength=len(part_names))
    return LabelledShape(identifier(folder.parent.name), standing(points, up), np.repeat(rows, sizes), counts)


def _part_name(path: Path) -> str:
    """`Handle 2`, `handle_2` and `handle (2)` are all pieces of the handle."""
    name = identifier(re.sub(r"[\s_.-]*\(?\d+\)?$", "", path.stem))
    if not re.fullmatch(r"\w+", name):
        raise DccError(f"{path}: name the file after its part, such as handle{path.suffix}")
    return name
