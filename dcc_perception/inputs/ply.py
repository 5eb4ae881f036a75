"""PLY files."""

from itertools import pairwise
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured
from numpy.typing import NDArray

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.inputs.cloud_header import (
    Header,
    check_axes,
    check_whole,
    point_count,
    read_header,
    text_body,
)

_COLOUR_NAMES = (("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue"), ("r", "g", "b"))
Lines = list[list[str]]


def read_ply(path: Path, colour: bool) -> Floats:
    header = read_header(path, "end_header")
    lines = _layout(header)
    elements = [number for number, words in enumerate(lines) if words[0] == "element"]
    start = next((number for number in elements if lines[number][1] == "vertex"), None)
    if start is None:
        raise DccError(f"{path}: not a PLY file of points: its header has no vertex element")
    # What follows the vertices is never parsed, so faces cost nothing.
    end = next((number for number in elements if number > start), len(lines))
    count, properties = point_count(path, int(lines[start][2])), lines[start + 1 : end]
    names = [words[-1] for words in properties]
    check_axes(path, names)
    if not count:
        return np.empty((0, 3))
    wanted = [*"xyz", *next((rgb for rgb in _COLOUR_NAMES if colour and set(rgb) <= set(names)), ())]
    columns = [names.index(name) for name in wanted]
    earlier_rows = sum(int(lines[number][2]) for number in elements if number < start)
    if earlier_rows > path.stat().st_size:
        raise DccError(f"{path}: damaged or cut short: its header promises more than it holds")
    if lines[0][1] == "ascii" and not any("list" in words for words in properties[: max(columns)]):
        # As doubles, whatever the header says: a float cannot hold map coordinates.
        with text_body(path, header.size) as file:
            rows = (line for line in file if line.strip())
            points = np.loadtxt(rows, skiprows=earlier_rows, max_rows=count, usecols=columns, ndmin=2)
            # If vertices are missing, faces have been read in their place.
            later_rows = sum(int(lines[number][2]) for number in elements if number > start)
            missing = max(0, later_rows - sum(1 for _ in rows))
        check_whole(path, max(0, len(points) - missing), count)
        return points
    vertices = _elements(path, lines[:end], header.size)["vertex"].data
    return np.column_stack([vertices[vertices.dtype.names[column]] for column in columns]).astype(float)


def read_triangles(path: Path) -> Ints:
    """A mesh's faces, `[triangles, 3]`. A polygon becomes a fan."""
    header = read_header(path, "end_header")
    faces = _elements(path, _layout(header), header.size)["face"].data
    corners = faces[next(name for name in faces.dtype.names if faces.dtype[name].hasobject)]
    return np.array([(face[0], *pair) for face in corners for pair in pairwise(face[1:])]).reshape(-1, 3)


def _layout(header: Header) -> Lines:
    return [words for words in header.lines if words[0] in ("format", "element", "property")]


def _elements(path: Path, lines: Lines, body_start: int) -> Any:
    """plyfile gets the header without its comments, which may be in any language."""
    from plyfile import PlyData  # It is under the GPL, so only a PLY loads it.

    text = "ply\n"
    for number, words in enumerate(lines):
        if words[0] == "property":
            # Names may repeat, as padding's does. 64-bit integers are only stepped over.
            words = [
                *("double" if word in ("int64", "uint64") else word for word in words[:-1]),
                f"p{number}",
            ]
        text += " ".join(words) + "\n"
    with path.open("rb") as file, TemporaryFile() as plain:
        file.seek(body_start)
        plain.write(f"{text}end_header\n".encode())
        copyfileobj(file, plain)
        plain.seek(0)
        return PlyData.read(plain)


def write_ply(path: Path, points: Floats, colours: NDArray[np.uint8]) -> None:
    from plyfile import PlyData, PlyElement

    layout = [*((axis, points.dtype) for axis in "xyz"), *((name, np.uint8) for name in _COLOUR_NAMES[0])]
    rows = unstructured_to_structured(np.c_[points, colours], np.dtype(layout))
    PlyData([PlyElement.describe(rows, "vertex")]).write(str(path))
