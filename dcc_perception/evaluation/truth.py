"""Truth files: CSV or YAML rows of stamp, instance and class."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TextIO

import yaml

from dcc_perception.errors import DccError
from dcc_perception.inputs.bags import absolute
from dcc_perception.inputs.text_tables import content_lines, heading, is_comment, splitters
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.recognition.prior.fields import Field

MAX_CSV_BYTES, MAX_YAML_BYTES = 200_000_000, 10_000_000
_ALIASES = {"timestamp": "stamp", "time": "stamp", "label": "class", "class_name": "class"}
_ALIASES |= {"instance_id": "instance", "id": "instance", "nsec": "nanosec"}
_YES, _NO = {"yes", "y", "true", "x", "1", "ok", "✓", "reviewed"}, {"no", "n", "false", "0", "", "-"}
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_MAX_ROW = 20_000
_NANOSECONDS_FROM = 10**11


@dataclass(frozen=True)
class TruthRow:
    line: int
    stamp: int
    instance: int
    label: str
    topic: str  # empty matches any
    reviewed: bool

    @property
    def usable(self) -> bool:
        return self.reviewed and bool(self.label)


def stamp_text(stamp: int) -> str:
    return f"{Decimal(stamp) / SECOND:.9f}"


def read_truth(path: Path) -> list[TruthRow]:
    try:
        if path.stat().st_size > MAX_CSV_BYTES:
            raise DccError(f"{path}: larger than the limit of {MAX_CSV_BYTES:,} bytes")
        read = _yaml_entries if path.suffix.lower() in (".yaml", ".yml", ".json") else _csv_entries
        rows = [_row(path, line, cells) for line, cells in read(path)]
    except OSError as error:
        raise DccError(f"{path}: {error.strerror}") from error
    first: dict[tuple[int, int, str], TruthRow] = {}
    for row in rows:
        earlier = first.setdefault((row.stamp, row.instance, row.topic), row)
        if earlier is not row:
            raise DccError(
                f"{path}:{row.line}: the same stamp and instance as line {earlier.line}; keep one row"
            )
    if not rows:
        raise DccError(f"{path}: no rows")
    return rows


def _column(cell: str) -> str:
    return _ALIASES.get(heading(cell), heading(cell))


def _csv_entries(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    lines = content_lines(path)
    for _, header in lines:
        split = next((split for split in splitters() if _is_header([*map(_column, split(header))])), None)
        if split:
            break
    else:
        raise DccError(f"{path}: no line names the columns; start with stamp,instance,class")
    written = [heading(cell) for cell in split(header)]
    names = [name if _column(name) in written else _column(name) for name in written]
    if twice := [name for name in ("stamp", "instance", "class", "reviewed") if names.count(name) > 1]:
        raise DccError(f"{path}: two columns are named {twice[0]}; keep one")
    for number, line in lines:
        if is_comment(line) or line == header:
            continue
        # A quoted cell may run over several lines.
        while re.search(r'(^|[,;\t|])\s*"', line) and line.count('"') % 2:
            if (more := next(lines, None)) is None or len(line) > _MAX_ROW:
                raise DccError(f"{path}:{number}: a quotation mark is never closed")
            line += " " + more[1]
        cells = split(line)
        if any(cells[len(names) :]):
            raise DccError(
                f"{path}:{number}: more cells than columns; quote a value that holds the separator"
            )
        yield number, dict(zip(names, cells + [""] * len(names), strict=False))


def _is_header(names: list[str]) -> bool:
    return {"class", "instance"} <= set(names) and bool({"stamp", "sec"} & set(names))


def _yaml_entries(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    root = Field.from_file(path, MAX_YAML_BYTES)
    if isinstance(root.node, yaml.MappingNode):
        lists = [field for field in root.entries().values() if isinstance(field.node, yaml.SequenceNode)]
        root = lists[0] if len(lists) == 1 else root
    if not isinstance(root.node, yaml.SequenceNode):
        raise root.error("expected a list of rows such as `- {stamp: 12.5, instance: 1, class: mug}`")
    for node in root.node.value:
        fields = {_column(name): field for name, field in Field(node, root.file).entries().items()}
        if "stamp" in fields and isinstance(fields["stamp"].node, yaml.MappingNode):
            fields |= {_column(name): field for name, field in fields.pop("stamp").entries().items()}
        scalars = {name: field for name, field in fields.items() if isinstance(field.node, yaml.ScalarNode)}
        if scalars:
            yield (
                node.start_mark.line + 1,
                {name: "" if f.is_empty else f.text() for name, f in scalars.items()},
            )


def _row(path: Path, line: int, cells: dict[str, str]) -> TruthRow:
    def number(name: str) -> Decimal:
        text = cells.get(name, "").lstrip("'").replace(" ", "")
        # The last mark is the decimal one, unless it repeats; any other groups thousands.
        marks = re.findall("[.,]", text)
        point = marks[-1] if marks and marks.count(marks[-1]) == 1 else " "
        try:
            value = Decimal(".".join(re.sub("[.,]", "", side) for side in text.split(point)))
        except InvalidOperation:
            value = Decimal("nan")
        if not value.is_finite() or not 0 <= value < 10**20 or (name != "stamp" and value % 1):
            raise DccError(f"{path}:{line}: cannot read {name} {text[:40]!r}; write a plain number")
        return value

    if "stamp" in cells:
        given = number("stamp")
        unit = 1 if given >= _NANOSECONDS_FROM else SECOND
        if "e" in cells["stamp"].lower() and 10 ** int(given.as_tuple().exponent) * unit > 10**6:
            cure = "a spreadsheet has rounded it; format the column as text"
            raise DccError(f"{path}:{line}: stamp {cells['stamp']} has too few digits: {cure}")
        stamp = int(given * unit)
    else:
        stamp = int(number("sec")) * SECOND + int(number("nanosec"))
    reviewed = cells.get("reviewed", "yes").lower()
    if reviewed not in _YES | _NO:
        raise DccError(f"{path}:{line}: reviewed is {reviewed[:40]!r}; write yes or no")
    if "class" not in cells:
        raise DccError(f"{path}:{line}: no class")
    topic = absolute(cells["topic"]) if cells.get("topic") else ""
    return TruthRow(
        line, stamp, int(number("instance")), cells["class"].removeprefix("'"), topic, reviewed in _YES
    )


class TruthDraft:
    """Writes a model's answers as a truth file. No row counts until a person marks it reviewed."""

    def __init__(self, file: TextIO) -> None:
        self._rows = csv.writer(file)
        self._rows.writerow(["stamp", "instance", "class", "reviewed", "topic", "confidence"])

    def add(self, stamp: int, instance: int, label: str, topic: str, confidence: float) -> None:
        text = "'" + label if label.startswith(_FORMULA) else label
        self._rows.writerow([stamp_text(stamp), instance, text, "no", absolute(topic), f"{confidence:.2f}"])
