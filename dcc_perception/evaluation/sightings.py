"""Where a track was seen, as the text of one cell: `1-15#3 17#2` is instance 3 in frames 1 to 15, then 2."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from dcc_perception.outputs.frames import Frame


class Run(NamedTuple):
    first: int
    last: int
    instance: int


def runs_text(runs: Iterable[Run]) -> str:
    return " ".join(f"{first}{f'-{last}' * (last > first)}#{instance}" for first, last, instance in runs)


def read_runs(text: str) -> tuple[Run, ...]:
    runs = []
    for word in text.split():
        if not (match := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?#(\d{1,20})", word)):
            raise ValueError(word)
        runs.append(Run(int(match[1]), int(match[2] or match[1]), int(match[3])))
        if not 0 < runs[-1].first <= runs[-1].last:
            raise ValueError(word)
    return tuple(runs)


class FrameNumbers:
    """Counts each topic's frames from 1. Unlike stamps, these never repeat and survive a spreadsheet."""

    def __init__(self) -> None:
        self._closed = Counter[str]()

    def of(self, frame: Frame) -> int:
        return self._closed[frame.topic] + 1

    def close(self, frame: Frame) -> None:
        self._closed[frame.topic] += 1
