"""What PCD and PLY files share: a text header that promises a number of points."""

from io import TextIOWrapper
from pathlib import Path
from typing import NamedTuple, TextIO

from dcc_perception.errors import DccError
from dcc_perception.geometry.points import MAX_POINTS

_MAX_BYTES = 1_000_000


class Header(NamedTuple):
    lines: list[list[str]]  # each line's words, in lower case; blank lines are left out
    size: int  # bytes


def read_header(path: Path, last: str) -> Header:
    """Up to the line whose first word is `last`."""
    lines, size = [], 0
    with path.open("rb") as file:
        for line in file.read(_MAX_BYTES).splitlines(keepends=True):
            size += len(line)
            if words := line.decode("utf-8-sig", "replace").lower().split():
                lines.append(words)
                if words[0] == last:
                    return Header(lines, size)
    raise DccError(f"{path}: not a {path.suffix[1:].upper()} file: its header has no {last} line")


def text_body(path: Path, start: int) -> TextIO:
    file = path.open("rb")
    file.seek(start)
    return TextIOWrapper(file, "latin-1")


def point_count(path: Path, promised: int) -> int:
    if not 0 <= promised <= MAX_POINTS:
        raise DccError(f"{path}: {promised:,} points; the limit is {MAX_POINTS:,}")
    return promised


def check_whole(path: Path, found: int, promised: int) -> None:
    if found != promised:
        raise DccError(f"{path}: damaged or cut short: {found:,} of {promised:,} points")


def check_axes(path: Path, names: list[str]) -> None:
    if not {"x", "y", "z"} <= set(names):
        raise DccError(f"{path}: needs the fields x, y and z, but has {', '.join(names) or 'none'}")
