"""Truth files: CSV or YAML rows that give the class of a track, or of one instance at one stamp."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path

import yaml

from dcc_perception.errors import DccError
from dcc_perception.evaluation.sightings import Run, read_runs
from dcc_perception.files import reading
from dcc_perception.inputs.bags import absolute
from dcc_perception.inputs.text_tables import content_lines, heading, is_comment, splitters
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.recognition.prior.fields import Field

MAX_CSV_BYTES, MAX_YAML_BYTES = 200_000_000, 10_000_000
_ALIASES = {"timestamp": "stamp", "time": "stamp", "label": "class", "class_name": "class"}
_ALIASES |= {"instance_id": "instance", "id": "instance", "nsec": "nanosec", "track_id": "track"}
_YES, _NO = {"yes", "y", "true", "x", "1", "ok", "✓", "reviewed"}, {"no", "n", "false", "0", "", "-"}
_MAX_ROW = 40_000
_NANOSECONDS_FROM = 10**11


class TruthError(Exception):
    """The truth does not fit the bag. Not a DccError, which would only skip a message."""


@dataclass(frozen=True, eq=False)
class TruthRow:
    """It is about its `runs`; with none, its `instance` at its `stamp`; with no stamp, its `track`."""

    line: int
    stamp: int | None
    step: int  # nanoseconds: what the stamp's last digit is worth
    instance: int | None
    label: str
    topic: str  # empty matches any
    reviewed: bool
    track: str  # rows of one track are one object
    runs: tuple[Run, ...]

    @property
    def usable(self) -> bool:
        return self.reviewed and bool(self.label)

    @property
    def has_places(self) -> bool:
        return bool(self.runs) and all(run.place for run in self.runs)


def stamp_text(stamp: int) -> str:
    return f"{Decimal(stamp) / SECOND:.9f}"


def read_truth(path: Path) -> list[TruthRow]:
    read = _yaml_entries if path.suffix.lower() in (".yaml", ".yml", ".json") else _csv_entries
    with reading(path, max_bytes=MAX_CSV_BYTES):
        rows = [_row(path, line, cells) for line, cells in read(path)]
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
    if twice := [
        name for name in ("stamp", "instance", "class", "reviewed", "seen_in") if names.count(name) > 1
    ]:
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
    by_stamp = "instance" in names and bool({"stamp", "sec"} & set(names))
    return "class" in names and (by_stamp or "track" in names)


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
        cells = {
            name: "" if field.is_empty else " ".join(field.texts())
            for name, field in fields.items()
            if isinstance(field.node, yaml.ScalarNode) or name == "seen_in"
        }
        if cells:
            yield node.start_mark.line + 1, cells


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

    try:
        runs = read_runs(cells.get("seen_in", ""))
    except ValueError as error:
        raise DccError(
            f"{path}:{line}: cannot read {str(error)[:40]!r} in seen_in; write such as 1-15#3"
        ) from None
    stamp, step, track = None, 1, re.sub(r"[.,]0*$", "", cells.get("track", ""))
    if cells.get("stamp"):
        given = number("stamp")
        unit = 1 if given >= _NANOSECONDS_FROM else SECOND
        stamp, step = (
            int(given * unit),
            max(1, int(10 ** Decimal(given.normalize().as_tuple().exponent) * unit)),
        )
        step = step if "e" in cells["stamp"].lower() else min(step, SECOND)
    elif cells.get("sec"):
        stamp = int(number("sec")) * SECOND + int(number("nanosec"))
    elif not (runs or track):
        raise DccError(f"{path}:{line}: no stamp and no track")
    instance = None if runs or stamp is None else int(number("instance"))
    reviewed = cells.get("reviewed", "yes").lower()
    if reviewed not in _YES | _NO:
        raise DccError(f"{path}:{line}: reviewed is {reviewed[:40]!r}; write yes or no")
    if "class" not in cells:
        raise DccError(f"{path}:{line}: no class")
    topic = absolute(cells["topic"]) if cells.get("topic") else ""
    label = cells["class"].removeprefix("'")
    if "\ufffd" in label:
        raise DccError(f"{path}:{line}: cannot read the class {label[:40]!r}; save it as UTF-8")
    return TruthRow(line, stamp, step, instance, label, topic, reviewed in _YES, track, runs)
