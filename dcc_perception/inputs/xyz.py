"""Reads points from text: one a row, under optional titles and column names."""

import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from math import nan
from pathlib import Path

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import MAX_POINTS
from dcc_perception.inputs.text_tables import (
    Splitter,
    content_lines,
    content_of,
    heading,
    is_comment,
    line_blocks,
    splitters,
)

MAX_TITLE_LINES = 200
MAX_COLUMNS = 16  # with no names. Coordinates, colours and normals take fewer, and a picture more.
NOT_POINTS = "if it is a depth image, give `dcc predict` its --intrinsics, and a PNG or an .npy"
_COLOURS = (("r", "red"), ("g", "green"), ("b", "blue"))
_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-"}


@dataclass(frozen=True)
class _Layout:
    split: Splitter
    columns: Sequence[int]
    colour_columns: Sequence[int]
    named: bool
    width: int


def read_xyz(path: Path, colour: bool = False) -> Floats:
    """Rows of x, y and z; with `colour`, red, green and blue follow if the file has them."""
    first, layout, titles = _first_row(path)
    values, columns = array("d"), [*layout.columns, *(layout.colour_columns if colour else ())]
    for start, lines in line_blocks(path, first):
        if (table := _plain_table(lines, layout)) is not None:
            values.frombytes(table.take(columns, axis=1).tobytes())
        else:
            for number, line in content_of(path, start, lines):
                if not (is_comment(line) or line in titles):
                    values.extend(_row(path, number, line, layout, columns))
        if len(values) > len(columns) * MAX_POINTS:
            raise DccError(f"{path}: more than the limit of {MAX_POINTS:,} points")
    points = np.frombuffer(values).reshape(-1, len(columns))
    if not layout.named and layout.width > 3 and len(points) > 2 and (np.diff(points[:, 0]) == 1).all():
        raise DccError(f"{path}: the first column may be row numbers; add a line that names x, y and z")
    return points


def _first_row(path: Path) -> tuple[int, _Layout, list[str]]:
    """Its number, how to read it, and the titles above it."""
    titles = list[str]()
    for number, line in islice(content_lines(path), MAX_TITLE_LINES + 1):
        if not is_comment(line) and (layout := _layout(line, titles)):
            return number, layout, titles
        titles.append(line)
    raise DccError(f"{path}: found no rows of x, y and z numbers")


def _plain_table(lines: list[str], layout: _Layout) -> Floats | None:
    """None unless they are nothing but full rows of numbers, which numpy reads ten times as fast."""
    if not layout.named and layout.width > MAX_COLUMNS:
        return None
    if layout.split.delimiter != "," and "," in "".join(lines):
        lines = [line.replace(",", ".") for line in lines]
    try:
        table = np.loadtxt(lines, delimiter=layout.split.delimiter, comments=None, ndmin=2)
    except ValueError:
        return None
    return table if table.shape[1] == layout.width else None


def _row(path: Path, number: int, line: str, layout: _Layout, columns: Sequence[int]) -> list[float]:
    cells = layout.split(line)
    if not layout.named and sum(map(bool, cells)) > MAX_COLUMNS:
        raise DccError(
            f"{path}:{number}: {len(cells)} columns, where a cloud has a point on each row; "
            f"{NOT_POINTS}, or else add a line that names x, y and z"
        )
    try:
        if _width(cells) > layout.width and not layout.named:
            raise ValueError
        return [_number(cells[column]) for column in columns]
    except (IndexError, ValueError):
        problem = f"{line[:60]!r} is not like the rows above it"
        raise DccError(f"{path}:{number}: {problem}; correct the row, or start it with #") from None


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        if cell.lower() in _MISSING:
            return nan
        raise


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def _width(cells: list[str]) -> int:
    return max((column + 1 for column, cell in enumerate(cells) if cell), default=0)


def _layout(line: str, titles: Sequence[str]) -> _Layout | None:
    """How to read the file, if this is its first row. A row with one bad cell is still a row."""
    for split in splitters():
        cells = split(line)
        numeric = [column for column, cell in enumerate(cells) if _is_number(cell)]
        # "1,5 2,5 3,5 4,5" splits at commas into cells with a space between digits.
        spaced = any(re.fullmatch(r"[-\d.e]+\s+[-\d.e]+", cell) for cell in cells)
        if len(cells) < 3 or not numeric or spaced:
            continue
        for title in reversed(titles):
            for split_title in (split, *splitters()):
                names = [
                    re.sub(r"_(m|mm|cm)$", "", heading(cell)) for cell in split_title(title.lstrip("#/% "))
                ]
                if {"x", "y", "z"} <= set(names) and _width(names) <= len(cells):
                    colours = [names.index(name) for pair in _COLOURS for name in pair if name in names]
                    columns = [names.index(axis) for axis in "xyz"]
                    return _Layout(split, columns, colours if len(colours) == 3 else (), True, len(cells))
        # Blank columns may come first, but a blank x is a missing value.
        start = max(0, min(next(n for n, cell in enumerate(cells) if cell), _width(cells) - 3))
        coordinates = sum(start <= column < start + 3 for column in numeric)
        if coordinates >= 2 and 2 * len(numeric) > _width(cells) - start:
            width = max(_width(cells), start + 3)
            # A .pts file has the intensity before the colour.
            first = {6: start + 3, 7: start + 4, 9: start + 3}.get(width - start)
            return _Layout(
                split, range(start, start + 3), range(first, first + 3) if first else (), False, width
            )
    return None
