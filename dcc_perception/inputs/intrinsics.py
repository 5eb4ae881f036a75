"""Reads a camera's intrinsics: a bare matrix, a CameraInfo or a calibration, or fx, fy, cx and cy by name."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import yaml

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.files import reading
from dcc_perception.inputs.text_tables import heading, is_comment, splitters
from dcc_perception.recognition.prior.document import decoded, tidied

MATRIX_NAMES = ("k", "intrinsics", "intrinsic_matrix", "camera_matrix", "cam_k")
_FOUR = (("fx",), ("fy",), ("cx", "ppx"), ("cy", "ppy"))
_SIZES = (4, 9, 12, 16)
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
# A value keeps its commas and a space between thousands, so that `1 066,5` is never taken for 1.
_NAMED = re.compile(r"""\b([fc][xy]|pp[xy])[\s=:,;"']+([-+]?(?:\d (?=\d{3}))?[\d.,]*\d(?:e[-+]?\d+)?)""")
_MAX_BYTES = 100_000


def read_intrinsics(given: str) -> Floats:
    """`given` is the numbers themselves, or the name of a file."""
    path = Path(given)
    if not path.is_file() and re.fullmatch(r"[-+\d\s.,;eE\[\]()]+", given):
        return np.array(_NUMBER.findall(given), float)
    with reading(path, max_bytes=_MAX_BYTES):
        if path.suffix.lower() == ".npy":
            values = np.array(np.load(path, mmap_mode="r", allow_pickle=False), float)
        else:
            values = (_from_yaml if path.suffix.lower() in (".yaml", ".yml", ".json") else _from_text)(path)
    if values.size not in _SIZES:
        cure = "write a 3x3 matrix, or fx, fy, cx and cy, in plain numbers such as 1066.8"
        raise DccError(f"{path}: holds {values.size} numbers; {cure}")
    return values


def first_of(entries: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    return next((entries[name] for name in names if name in entries), None)


def _from_yaml(path: Path) -> Floats:
    # OpenCV writes a directive that is not YAML, and tags that only the base loader passes over.
    text = tidied(path, path.read_bytes()).replace("%YAML:", "#")
    matrix = next(yaml.load_all(text, yaml.BaseLoader), None) or {}
    if isinstance(matrix, dict):
        entries = {key.lower(): value for key, value in matrix.items()}
        if not (matrix := first_of(entries, MATRIX_NAMES)):
            return _four(path, entries)
    values = np.array(matrix["data"] if isinstance(matrix, dict) else matrix, float).ravel()
    # Open3D writes the matrix by columns.
    return values.reshape(3, 3).T if len(values) == 9 and not values[2] else values


def _from_text(path: Path) -> Floats:
    lines = normalize("NFKC", decoded(path.read_bytes())).splitlines()
    content = [line.lower() for line in lines if not is_comment(line)]
    pairs = _table_cells(lines) or _NAMED.findall("\n".join(content))
    named = dict(reversed(pairs))
    if len({value for name, value in pairs if name == "fx" and _NUMBER.match(value)}) > 1:
        raise DccError(f"{path}: holds the intrinsics of several cameras; keep one's")
    numbers = "\n".join(line for line in content if not re.search("[a-df-z]{2}", line))
    if re.search(r"\d,\d+[;\t ]", numbers) and not re.search(r"\.|,\d+,", numbers):
        numbers = numbers.replace(",", ".")
    bare = np.array(_NUMBER.findall(numbers), float)
    is_named = all(first_of(named, names) for names in _FOUR) or (named and len(bare) not in _SIZES[1:])
    return _four(path, named) if is_named else bare


def _table_cells(lines: list[str]) -> list[tuple[str, str]]:
    """Each with the name of its column, if a line names the columns."""
    for number, line in enumerate(lines):
        for split in splitters():
            names = [*map(heading, split(line.lstrip("#/% ")))]
            if {"fx", "fy"} <= {*names} and not any(map(_NUMBER.fullmatch, names)):
                return [cell for row in lines[number + 1 :] for cell in _cells(row, names)]
    return []


def _cells(row: str, names: list[str]) -> list[tuple[str, str]]:
    for split in splitters() if _NUMBER.search(row) and not is_comment(row) else ():
        if len(cells := split(row)) == len(names):
            return list(zip(names, cells, strict=True))
    return []


def _four(path: Path, entries: Mapping[str, Any]) -> Floats:
    values = []
    for names in _FOUR:
        if not (text := first_of(entries, names)):
            raise DccError(f"{path}: has no `{names[0]}`; give fx, fy, cx and cy, or `K` or `camera_matrix`")
        # The comma of 1,066 may mark thousands.
        if not _NUMBER.fullmatch(plain := text.replace(",", ".")) or re.fullmatch(r"\d,\d{3}", text):
            raise DccError(f"{path}: {names[0]} is {text[:40]!r}; write a plain number, such as 1066.8")
        values.append(float(plain))
    return np.array(values)
