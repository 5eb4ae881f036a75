"""Finds each object's truth: in a file's rows, or in a field of its cloud."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import yaml

from dcc_perception.evaluation.places import Place, pair_by_place, place_of
from dcc_perception.evaluation.stamps import TOLERANCE, with_exact_stamps
from dcc_perception.evaluation.truth import TruthError, TruthRow, stamp_text
from dcc_perception.outputs.messages import NO_ID
from dcc_perception.recognition.prior.fields import Field
from dcc_perception.results import UNKNOWN
from dcc_perception.scene import Found, Scene

_OTHER_BAG = "evaluate the bag and the topics that this file was written for"


class Truth(NamedTuple):
    label: str  # empty for an object that is not to be scored
    track: str = ""  # which object it is, where that is known


class TruthSource(Protocol):
    def truths_of(self, scene: Scene, number: int) -> list[Truth | None]:
        """One for each of the frame's objects. `number` is the frame's, on its topic."""

    def unmatched(self) -> dict[TruthRow, int]:
        """How many of each row's sightings no object answered to. Call it once the bag has ended."""


class RowTruth:
    def __init__(self, rows: Sequence[TruthRow], stamps: Mapping[str, Sequence[int]], messages: int) -> None:
        """`stamps` are those of `read_stamps`, and there are no more frames than `messages`."""
        self._by_frame: dict[tuple[str, int, int], TruthRow] = {}
        self._by_place: dict[tuple[str, int], list[tuple[TruthRow, int, Place]]] = defaultdict(list)
        self._by_stamp: dict[tuple[str, int | None, int | None], list[TruthRow]] = defaultdict(list)
        self._by_track: dict[str, TruthRow] = {}
        self._expected, self._matched = Counter[TruthRow](), Counter[TruthRow]()
        self._asked = Counter[tuple[str, int | None, int | None]]()
        self._topic_of: dict[TruthRow, str] = {}
        for row in with_exact_stamps([row for row in rows if row.instance is not None], stamps):
            self._by_stamp[row.topic, row.stamp, row.instance].append(row)
            self._expected[row] = 1
        for row in rows:
            if row.runs:
                self._add_runs(row, messages)
            elif row.instance is None:
                _only(self._by_track, row.track, row, "track")
                self._expected[row] = 1

    def _add_runs(self, row: TruthRow, messages: int) -> None:
        if (last := max(run.last for run in row.runs)) > messages:
            raise TruthError(f"line {row.line}: there is no frame {last}; {_OTHER_BAG}")
        for run in row.runs:
            for number in range(run.first, run.last + 1):
                _only(self._by_frame, (row.topic, number, run.instance), row, "frame and instance")
                if run.place:
                    self._by_place[row.topic, number].append((row, run.instance, run.place))
                self._expected[row] += 1

    def truths_of(self, scene: Scene, number: int) -> list[Truth | None]:
        placed = [each for topic in (scene.topic, "") for each in self._by_place.get((topic, number), ())]
        for row, _, _ in placed:
            _check_stamp(row, scene, number)
        seen = [(found, place) for found in scene.found if placed and (place := place_of(found))]
        pairs = pair_by_place(
            [each[1:] for each in placed], [(found.instance, place) for found, place in seen]
        )
        rows = {id(seen[column][0]): placed[row][0] for row, column in pairs}
        never_by_id = {row for row, _, _ in placed}
        return [
            self._truth(rows.get(id(found)) or self._by_id(scene, number, found, never_by_id), scene, found)
            for found in scene.found
        ]

    def _by_id(self, scene: Scene, number: int, found: Found, but: set[TruthRow]) -> TruthRow | None:
        for topic in (scene.topic, ""):
            row = self._at_stamp((topic, scene.stamp, found.instance))
            if (row := row or self._by_frame.get((topic, number, found.instance))) and row not in but:
                _check_stamp(row, scene, number)
                return row
        return None

    def _truth(self, row: TruthRow | None, scene: Scene, found: Found) -> Truth | None:
        if row and (other := self._topic_of.setdefault(row, scene.topic)) != scene.topic:
            raise TruthError(f"line {row.line} fits both {other} and {scene.topic}; add a topic column")
        if not (row := row or self._by_track.get(str(found.track))):
            return None
        self._matched[row] += 1
        return Truth(row.label if row.usable else "", row.track)

    def _at_stamp(self, key: tuple[str, int, int]) -> TruthRow | None:
        """Where stamps repeat, as a publisher's that never sets them, rows follow the order of the bag."""
        if not (rows := self._by_stamp.get(key)):
            return None
        self._asked[key] += 1
        # A lone row serves every pass of a looping bag.
        return rows[min(self._asked[key], len(rows)) - 1]

    def unmatched(self) -> dict[TruthRow, int]:
        for key, rows in self._by_stamp.items():
            if (len(rows) > 1 or (not key[1] and self._asked[key])) and self._asked[key] != len(rows):
                raise TruthError(
                    f"{self._asked[key]} objects but {len(rows)} rows have the same stamp and instance as "
                    f"line {rows[0].line}. Keep one row for each; if a spreadsheet's rounding made the "
                    "stamps alike, format the column as text"
                )
        return {row: count for row, count in (self._expected - self._matched).items() if row.usable}


def _only(table: dict[Any, TruthRow], key: Any, row: TruthRow, what: str) -> None:
    if key in table:
        raise TruthError(f"line {row.line}: the same {what} as line {table[key].line}; keep one row")
    table[key] = row


def _check_stamp(row: TruthRow, scene: Scene, number: int) -> None:
    """A row's stamp is that of its first frame, which shows that the frames are numbered as they were."""
    is_first = row.runs and number == row.runs[0].first
    if is_first and row.stamp is not None and abs(scene.stamp - row.stamp) > max(row.step, TOLERANCE):
        raise TruthError(
            f"line {row.line}: frame {number} is stamped {stamp_text(scene.stamp)}; {_OTHER_BAG}"
        )


class FieldTruth:
    """The commonest id in a field of the object's own points."""

    def __init__(self, field: str, names: Mapping[int, str]) -> None:
        self._field, self._names = field, {NO_ID: UNKNOWN, -1: UNKNOWN, **names}

    def truths_of(self, scene: Scene, number: int) -> list[Truth | None]:
        return [*map(self._truth, scene.found)]

    def _truth(self, found: Found) -> Truth | None:
        if not found.has(self._field) or not found.recognition.points:
            return None
        ids = found.ids(self._field)
        kept = found.recognition.part_ids >= 0
        values, counts = np.unique(ids[kept] if kept.any() else ids, return_counts=True)
        return Truth(name_of(self._names, int(values[counts.argmax()]), self._field))

    def unmatched(self) -> dict[TruthRow, int]:
        return {}


def name_of(names: Mapping[int, str], number: int, field: str) -> str:
    if number not in names:
        raise TruthError(f"id {number} in field {field!r} has no name; give the names with --names")
    return names[number]


def read_names(path: Path) -> dict[str, dict[int, str]]:
    """`classes` and `parts`, each a list or a mapping from id to name, as `~/names` publishes them."""
    tables = Field.from_file(path, 2_000_000).keyed(("classes", "parts", "colors"))
    return {kind: _names_by_id(field) for kind, field in tables.items() if kind != "colors"}


def _names_by_id(field: Field) -> dict[int, str]:
    if isinstance(field.node, yaml.ScalarNode):
        return dict(enumerate(field.items()))
    if isinstance(field.node, yaml.SequenceNode):
        return dict(enumerate(Field(node, field.file, field.trail).text() for node in field.node.value))
    names = {number: name.text() for number, name in field.entries().items()}
    try:
        return {int(number): name for number, name in names.items()}
    except ValueError:
        raise field.error("write each entry as `id: name`") from None
