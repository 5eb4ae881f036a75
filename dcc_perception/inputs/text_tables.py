"""Splits text tables as people and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unicodedata import normalize

from dcc_perception.errors import DccError

Splitter = Callable[[str], list[str]]
_COMMENT = ("#", "//", "%", "```")


def content_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that holds more than separators, with its number."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if "\0" in line:
                raise DccError(f"{path}: not UTF-8 text; save it as UTF-8")
            if line.strip(' \t\r\n,;|"\xa0'):
                yield number, normalize("NFKC", line.rstrip("\r\n")).replace("−", "-")


def is_comment(line: str) -> bool:
    return line.lstrip(' \t"').startswith(_COMMENT) and not re.match(r"#[A-Z/0]+[!?]|#N/A", line)


def splitters() -> Iterator[Splitter]:
    """The ways to split a line, in the order to try them."""
    for delimiter in "\t;|,":
        yield partial(_split, delimiter=delimiter)
    yield lambda line: [cell.strip("\"'") for cell in line.split()]


def _split(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(delimiter)]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return [line]


def heading(cell: str) -> str:
    """`X (m)`, `//X` and `# x` are all the column `x`."""
    return re.sub(r"[\s-]+", "_", re.sub(r"[(\[].*", "", cell).strip("#/%*?:' \t").lower())
