"""Pairs a bag's answers with the truth, as the answers stream past."""

import heapq
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from dcc_perception.errors import DccError
from dcc_perception.evaluation.metrics import part_ious
from dcc_perception.evaluation.truth import TruthRow, stamp_text
from dcc_perception.prior.fields import Field, identifier
from dcc_perception.result import UNKNOWN
from dcc_perception.stream.frames import Found, Frame
from dcc_perception.stream.messages import NO_ID

NO_ANSWER = "(no object)"
WORST_SHOWN = 12
_STAMP_TOLERANCE = 10**6  # a spreadsheet keeps 15 digits


@dataclass(frozen=True)
class Outcome:
    truth: str
    answer: str
    confidence: float = 0.0
    part_miou: float | None = None


@dataclass(frozen=True)
class Mistake:
    truth: str
    frame: Frame
    found: Found


class TruthSource(Protocol):
    def label_of(self, frame: Frame, found: Found) -> tuple[object, str] | None:
        """A key that is unique to the piece of truth, and the true class."""

    def unmatched(self) -> list[TruthRow]: ...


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


class AmbiguousTruthError(Exception):
    """Not a DccError, which would only skip the message."""


class FieldTruth:
    """The commonest id in a field of the object's own points."""

    def __init__(self, field: str, names: Mapping[int, str]) -> None:
        self._field, self._names = field, {NO_ID: UNKNOWN, -1: UNKNOWN, **names}

    def label_of(self, frame: Frame, found: Found) -> tuple[object, str] | None:
        if not found.cloud.has(self._field) or not found.recognition.points:
            return None
        ids = found.ids(self._field)
        kept = found.recognition.part_ids >= 0
        values, counts = np.unique(ids[kept] if kept.any() else ids, return_counts=True)
        return object(), _name(self._names, int(values[counts.argmax()]), self._field)

    def unmatched(self) -> list[TruthRow]:
        return []


def _name(names: Mapping[int, str], number: int, field: str) -> str:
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


class Scorer:
    """A pipeline listener. It keeps a few numbers an object, and the points of the worst mistakes."""

    def __init__(
        self, truth: TruthSource, classes: Sequence[str], part_field: str, part_names: Mapping[int, str]
    ) -> None:
        self._truth, self._part_field = truth, part_field
        self._part_names = {
            NO_ID: "",
            -1: "",
            **{number: identifier(name) for number, name in part_names.items()},
        }
        self._spelling = {identifier(name): name for name in (*classes, UNKNOWN)}
        self._outcomes: dict[object, Outcome] = {}
        self._worst: list[tuple[float, int, Mistake]] = []
        self.seconds = array("d")
        self.warnings: Counter[str] = Counter()

    def on_object(self, frame: Frame, found: Found) -> None:
        self.seconds.append(found.seconds)
        if (match := self._truth.label_of(frame, found)) is None:
            return
        truth, result = self._spelled(match[1]), found.recognition
        self._outcomes[match[0]] = Outcome(truth, result.label, result.confidence, self._part_miou(found))
        if result.label != (truth if identifier(truth) in self._spelling else UNKNOWN):
            # Naming the wrong class does more harm than answering unknown.
            harm = result.confidence - (result.label == UNKNOWN)
            heapq.heappush(
                self._worst, (harm, len(self.seconds), Mistake(truth, replace(frame, objects=[]), found))
            )
            if len(self._worst) > WORST_SHOWN:
                heapq.heappop(self._worst)

    def on_frame(self, frame: Frame) -> None:
        return

    def on_warning(self, text: str) -> None:
        if text in self.warnings or len(self.warnings) < 100:
            self.warnings[text] += 1

    def outcomes(self) -> list[Outcome]:
        """A truth row that matched no object is a miss."""
        missed = [Outcome(self._spelled(row.label), NO_ANSWER) for row in self._truth.unmatched()]
        return [*self._outcomes.values(), *missed]

    def unmatched(self) -> list[dict[str, object]]:
        return [
            {"line": row.line, "stamp": stamp_text(row.stamp), "instance": row.instance, "class": row.label}
            for row in self._truth.unmatched()
        ]

    def worst(self) -> list[Mistake]:
        return [mistake for *_, mistake in sorted(self._worst, reverse=True)]

    def _spelled(self, name: str) -> str:
        return self._spelling.get(identifier(name), identifier(name))

    def _part_miou(self, found: Found) -> float | None:
        if not found.cloud.has(self._part_field) or not found.recognition.points:
            return None
        result, valid = found.recognition, found.valid
        numbers, inverse = np.unique(found.ids(self._part_field)[valid], return_inverse=True)
        truth = np.array([_name(self._part_names, number, self._part_field) for number in numbers.tolist()])
        guess = np.array([*result.part_names, ""])[result.part_ids[valid]]
        ious = part_ious(guess, truth[inverse], ignored=["", "background", "other"])
        return float(np.mean(list(ious.values()))) if ious else None
