"""Finds each object's truth: in a file's rows, or in a field of its cloud."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from dcc_perception.errors import DccError
from dcc_perception.evaluation.truth import TruthRow
from dcc_perception.outputs.frames import Found, Frame
from dcc_perception.outputs.messages import NO_ID
from dcc_perception.recognition.prior.fields import Field
from dcc_perception.recognition.result import UNKNOWN

_STAMP_TOLERANCE = 10**6  # a spreadsheet keeps 15 digits


class TruthSource(Protocol):
    def label_of(self, frame: Frame, found: Found) -> tuple[object, str] | None:
        """A key that is unique to the piece of truth, and the true class."""

    def unmatched(self) -> list[TruthRow]: ...


class AmbiguousTruthError(Exception):
    """Not a DccError, which would only skip the message."""


class RowTruth:
    def __init__(self, rows: Sequence[TruthRow]) -> None:
        self._rows = [row for row in rows if row.usable]
        self._by_instance: dict[int, list[TruthRow]] = defaultdict(list)
        for row in sorted(self._rows, key=lambda row: row.stamp):
            self._by_instance[row.instance].append(row)
        self._matches: dict[TruthRow, tuple[int, str]] = {}

    def label_of(self, frame: Frame, found: Found) -> tuple[object, str] | None:
        rows = self._by_instance.get(found.instance, [])
        start = bisect_left(rows, frame.stamp - _STAMP_TOLERANCE, key=lambda row: row.stamp)
        end = bisect_right(rows, frame.stamp + _STAMP_TOLERANCE, key=lambda row: row.stamp)
        near = [row for row in rows[start:end] if row.topic in ("", frame.topic)]
        if not near:
            return None
        row = min(near, key=lambda row: (abs(row.stamp - frame.stamp), not row.topic))
        miss = abs(row.stamp - frame.stamp)
        best, topic = self._matches.get(row, (miss + 1, frame.topic))
        if miss == best and topic != frame.topic:
            raise AmbiguousTruthError(
                f"truth line {row.line} fits both {topic} and {frame.topic}; add a topic column"
            )
        if miss >= best:
            return None
        self._matches[row] = miss, frame.topic
        return row, row.label

    def unmatched(self) -> list[TruthRow]:
        return [row for row in self._rows if row not in self._matches]


class FieldTruth:
    """The commonest id in a field of the object's own points."""

    def __init__(self, field: str, names: Mapping[int, str]) -> None:
        self._field, self._names = field, {NO_ID: UNKNOWN, -1: UNKNOWN, **names}

    def label_of(self, frame: Frame, found: Found) -> tuple[object, str] | None:
        if not found.has(self._field) or not found.recognition.points:
            return None
        ids = found.ids(self._field)
        kept = found.recognition.part_ids >= 0
        values, counts = np.unique(ids[kept] if kept.any() else ids, return_counts=True)
        return object(), name_of(self._names, int(values[counts.argmax()]), self._field)

    def unmatched(self) -> list[TruthRow]:
        return []


def name_of(names: Mapping[int, str], number: int, field: str) -> str:
    if number not in names:
        raise AmbiguousTruthError(f"id {number} in field {field!r} has no name; give the names with --names")
    return names[number]


def read_names(path: Path) -> dict[str, dict[int, str]]:
    """`classes` and `parts`, each a list or a mapping from id to name, as `~/names` publishes them."""
    tables = {}
    for kind, field in Field.from_file(path, 2_000_000).keyed(("classes", "parts", "colors")).items():
        if kind == "colors":
            continue
        try:
            tables[kind] = {int(number): name.text() for number, name in field.entries().items()}
        except DccError:
            tables[kind] = dict(enumerate(field.items()))
        except ValueError:
            raise field.error("write each entry as `id: name`") from None
    return tables
