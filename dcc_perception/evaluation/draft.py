"""A model's answers as a truth file to correct, one row a track, with a sheet of pictures."""

import csv
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import Any

from dcc_perception.evaluation.places import is_unmoved, place_of
from dcc_perception.evaluation.sightings import FrameNumbers, Run, runs_text
from dcc_perception.evaluation.snapshot import Snapshot
from dcc_perception.evaluation.truth import stamp_text
from dcc_perception.files import new_file, unused_name, whole_or_nothing
from dcc_perception.outputs.pictures import sheet
from dcc_perception.scene import Found, Scene

MAX_PICTURES, _A_SHEET, _ACROSS = 600, 60, 6
_MAX_RUNS = 500  # A spreadsheet cuts a cell at 32,767 characters, so a track goes on in another row.
_SAVING_SHARE = 0.1  # of the time
_COLUMNS = ("stamp", "instance", "class", "reviewed", "topic", "confidence", "track", "sightings", "seen_in")
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


@dataclass
class _Row:
    stamp: int  # of the first sighting
    topic: str
    track: int | None
    runs: list[Run] = field(default_factory=list)
    labels: Counter[str] = field(default_factory=Counter)
    confidences: dict[str, float] = field(default_factory=dict)  # the latest, by label
    fullest: Snapshot | None = None

    @property
    def label(self) -> str:
        return self.labels.most_common(1)[0][0]

    def add(self, number: int, found: Found) -> None:
        run, place = self.runs[-1] if self.runs else None, place_of(found)
        if run and (run.last + 1, run.instance) == (number, found.instance) and is_unmoved(run.place, place):
            self.runs[-1] = run._replace(last=number)
        else:
            self.runs.append(Run(number, number, found.instance, place))
        self.labels[found.recognition.label] += 1
        self.confidences[found.recognition.label] = found.recognition.confidence

    def cells(self) -> list[Any]:
        label, confidence = "'" * self.label.startswith(_FORMULA) + self.label, self.confidences[self.label]
        first = [stamp_text(self.stamp), self.runs[0].instance, label, "no", self.topic, f"{confidence:.2f}"]
        return [*first, self.track, self.labels.total(), runs_text(self.runs)]


class TruthDraft:
    """No row counts until a person marks it reviewed. The file is always whole, in case of a kill."""

    def __init__(self, path: Path) -> None:
        self.sheets: list[Path] = []
        self._path, self._numbers = path, FrameNumbers()
        self._rows: list[_Row] = []
        self._by_track: dict[tuple[int, str], _Row] = {}
        self._next_save = 0.0

    def __enter__(self) -> "TruthDraft":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self._rows or not error:
            self._save()
            self._draw()

    def on_object(self, scene: Scene, found: Found) -> None:
        row = None if found.track is None else self._by_track.get((found.track, scene.topic))
        if row is None or len(row.runs) == _MAX_RUNS:
            self._rows.append(row := _Row(scene.stamp, scene.topic, found.track))
        if found.track is not None:
            self._by_track[found.track, scene.topic] = row
        row.add(self._numbers.of(scene), found)
        if found.recognition.points > row.fullest.size if row.fullest else len(self._rows) <= MAX_PICTURES:
            row.fullest = Snapshot.of(scene, found)
        if monotonic() >= self._next_save:
            self._save()

    def on_scene(self, scene: Scene) -> None:
        self._numbers.close(scene)

    def _save(self) -> None:
        started = monotonic()
        with whole_or_nothing(self._path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([_COLUMNS, *(row.cells() for row in self._rows)])
        self._next_save = started + (monotonic() - started) / _SAVING_SHARE

    def _draw(self) -> None:
        drawn = [(line, row, row.fullest) for line, row in enumerate(self._rows, 2) if row.fullest]
        for start in range(0, len(drawn), _A_SHEET):
            panels = [
                snapshot.panel([_title(line, row), f"line {line}, seen {row.labels.total()} times"])
                for line, row, snapshot in drawn[start : start + _A_SHEET]
            ]
            self.sheets.append(unused_name(self._path.with_suffix(".png")))
            with new_file(self.sheets[-1]) as draft:
                sheet(panels, _ACROSS).save(draft)


def _title(line: int, row: _Row) -> str:
    return f"line {line}: {row.label}" if row.track is None else f"track {row.track}: {row.label}"
