"""Where a track was seen, as the text of one cell: `1-15#3 17#2` is instance 3 in frames 1 to 15, then 2.

A run may end in the object's place, as in `1-15#3@-120/45/830/38`.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from dcc_perception.evaluation.places import Place
from dcc_perception.scene import Scene

_RUN = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?#(\d{1,20})(?:@((?:-?\d{1,13}/){3}\d{1,13}))?")


class Run(NamedTuple):
    first: int
    last: int
    instance: int
    place: Place | None = None


def runs_text(runs: Iterable[Run]) -> str:
    return " ".join(
        f"{first}{f'-{last}' * (last > first)}#{instance}"
        + (f"@{'/'.join(map(str, place))}" if place else "")
        for first, last, instance, place in runs
    )


def read_runs(text: str) -> tuple[Run, ...]:
    runs = []
    for word in text.split():
        if not (match := _RUN.fullmatch(word)):
            raise ValueError(word)
        place = Place(*map(int, match[4].split("/"))) if match[4] else None
        runs.append(Run(int(match[1]), int(match[2] or match[1]), int(match[3]), place))
        if not 0 < runs[-1].first <= runs[-1].last:
            raise ValueError(word)
    return tuple(runs)


class FrameNumbers:
    """Counts each topic's frames from 1. Unlike stamps, these never repeat and survive a spreadsheet."""

    def __init__(self) -> None:
        self._closed = Counter[str]()

    def of(self, scene: Scene) -> int:
        return self._closed[scene.topic] + 1

    def close(self, scene: Scene) -> None:
        self._closed[scene.topic] += 1
