"""The Point Cloud Library's files. Like a PointCloud2, their rows are read through one numpy view."""

import struct
from itertools import accumulate
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import lzf
import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.inputs.cloud_header import check_axes, check_whole, point_count, read_header, text_body

_PADDING = "_"
_LENGTHS = struct.Struct("<II")  # of a compressed body, before and after unpacking
_LZF_MAX_RATIO = 88
Columns = list[NDArray[Any]]


class _Field(NamedTuple):
    name: str
    kind: str  # f, i or u
    size: int
    repeats: int

    @property
    def width(self) -> int:
        return self.size * self.repeats


def is_organised(path: Path) -> bool:
    return _entries(path)[0].get("height", ["1"]) != ["1"]


def read_pcd(path: Path, colour: bool) -> Floats:
    entries, start = _entries(path)
    if "points" not in entries and "width" not in entries:
        raise DccError(f"{path}: not a PCD file: its header gives no point count")
    sides = entries.get("points") or entries["width"] + entries.get("height", [])
    count = point_count(path, prod(map(int, sides)))
    fields = _fields(path, entries)
    names = [field.name for field in fields if field.repeats]
    check_axes(path, names)
    if not count:
        return np.empty((0, 3))
    readers = {"ascii": _text_columns, "binary": _binary_columns, "binary_compressed": _compressed_columns}
    if (encoding := " ".join(entries["data"])) not in readers:
        raise DccError(f"{path}: DATA is {encoding[:40]!r}, not one of {', '.join(readers)}")
    wanted = [*"xyz", *[name for name in ("rgb", "rgba") if colour and name in names][:1]]
    x, y, z, *packed = readers[encoding](path, start, count, fields, wanted)
    colours = [np.ascontiguousarray(each).view(np.uint8).reshape(count, -1)[:, 2::-1] for each in packed]
    return np.column_stack([x, y, z, *colours]).astype(float)


def _entries(path: Path) -> tuple[dict[str, list[str]], int]:
    header = read_header(path, "data")
    return {key: words for key, *words in header.lines}, header.size


def _fields(path: Path, entries: dict[str, list[str]]) -> list[_Field]:
    names = entries.get("fields") or entries.get("columns", [])
    usual = {"type": "f", "size": "4", "count": "1"}
    kinds, sizes, counts = (entries.get(key) or [value] * len(names) for key, value in usual.items())
    if (
        not len(names) == len(kinds) == len(sizes) == len(counts)
        or not "".join(sizes + counts + ["0"]).isdigit()
    ):
        raise DccError(f"{path}: TYPE, SIZE and COUNT must each give one plain value for each of FIELDS")
    return list(map(_Field, names, kinds, map(int, sizes), map(int, counts)))


def _places(fields: list[_Field], widths: list[int], wanted: list[str]) -> list[tuple[_Field, int]]:
    """The wanted fields, each with the sum of the widths before it."""
    places = list(zip(fields, accumulate(widths, initial=0), strict=False))
    return [next(place for place in places if place[0].name == name) for name in wanted]


def _text_columns(path: Path, start: int, count: int, fields: list[_Field], wanted: list[str]) -> Columns:
    columns = [column for _, column in _places(fields, [field.repeats for field in fields], wanted)]
    with text_body(path, start) as file:
        rows = np.loadtxt(file, usecols=columns, ndmin=2)
    check_whole(path, len(rows), count)
    x, y, z, *packed = rows.T
    # Tools print a packed colour either as a whole number, or as the float with its bits.
    whole = all((each == each.round()).all() and (each >= 0).all() for each in packed)
    return [x, y, z, *(each.astype("<u4" if whole else "<f4") for each in packed)]


def _binary_columns(path: Path, start: int, count: int, fields: list[_Field], wanted: list[str]) -> Columns:
    widths = [field.width for field in fields]
    check_whole(path, min(count, (path.stat().st_size - start) // sum(widths)), count)
    body = np.memmap(path, np.uint8, "r", start)
    return [
        np.ndarray(count, f"<{field.kind}{field.size}", body, offset, sum(widths))
        for field, offset in _places(fields, widths, wanted)
    ]


def _compressed_columns(
    path: Path, start: int, count: int, fields: list[_Field], wanted: list[str]
) -> Columns:
    """The body holds one field after another."""
    with path.open("rb") as file:
        file.seek(start)
        packed_size, size = _LENGTHS.unpack(file.read(_LENGTHS.size))
        packed = file.read()[:packed_size]
    if size != count * sum(field.width for field in fields):
        fields = [field for field in fields if field.name != _PADDING]
    widths = [count * field.width for field in fields]
    plausible = size == sum(widths) and size <= _LZF_MAX_RATIO * len(packed) and len(packed) == packed_size
    if not plausible or len(body := lzf.decompress(packed, size) or b"") != size:
        raise DccError(f"{path}: damaged or cut short: its compressed points do not unpack")
    return [
        np.ndarray(count, f"<{field.kind}{field.size}", body, offset, field.width)
        for field, offset in _places(fields, widths, wanted)
    ]


def write_pcd(path: Path, points: Floats, colours: NDArray[np.uint8]) -> None:
    rows = np.zeros(len(points), [("xyz", points.dtype, 3), ("bgr", np.uint8, 4)])
    rows["xyz"], rows["bgr"][:, :3] = points, colours[:, ::-1]
    header = (
        f"VERSION 0.7\nFIELDS x y z rgb\nSIZE {f'{points.itemsize} ' * 3}4\nTYPE F F F F\nCOUNT 1 1 1 1\n"
        f"WIDTH {len(rows)}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(rows)}\nDATA binary\n"
    )
    path.write_bytes(header.encode() + rows.tobytes())
