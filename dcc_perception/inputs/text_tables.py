"""Splits text tables as people and spreadsheets save them."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from dcc_perception.errors import DccError

_COMMENT = ("#", "//", "%", "```")
_BLOCK = 2**16  # characters


@dataclass(frozen=True)
class Splitter:
    delimiter: str | None  # None for any run of spaces

    def __call__(self, line: str) -> list[str]:
        if self.delimiter is None:
            return [cell.strip("\"'") for cell in line.split()]
        if '"' not in line:
            return [cell.strip() for cell in line.split(self.delimiter)]
        try:
            cells = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))
        except csv.Error:
            return [line]
        return [cell.strip() for cell in cells]


def content_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that holds more than separators, with its number."""
    for start, lines in line_blocks(path):
        yield from content_of(path, start, lines)


def line_blocks(path: Path, start: int = 1) -> Iterator[tuple[int, list[str]]]:
    """The lines from that number on, as they stand. Each block comes with the number of its first."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        deque(islice(file, start - 1), maxlen=0)
        while lines := file.readlines(_BLOCK):
            yield start, lines
            start += len(lines)


def content_of(path: Path, start: int, lines: list[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, start):
        if "\0" in line:
            raise DccError(f"{path}: not UTF-8 text; save it as UTF-8")
        if line.strip(' \t\r\n,;|"\xa0'):
            yield number, normalize("NFKC", line.rstrip("\r\n")).replace("−", "-")


def is_comment(line: str) -> bool:
    return line.lstrip(' \t"').startswith(_COMMENT) and not re.match(r"#[A-Z/0]+[!?]|#N/A", line)


def splitters() -> Iterator[Splitter]:
    """The ways to split a line, in the order to try them."""
    return map(Splitter, (*"\t;|,", None))


def heading(cell: str) -> str:
    """`X (m)`, `//X` and `# x` are all the column `x`."""
    return re.sub(r"[\s-]+", "_", re.sub(r"[(\[].*", "", cell).strip("#/%*?:' \t").lower())
