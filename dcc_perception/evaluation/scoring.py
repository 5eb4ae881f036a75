"""Pairs a bag's answers with the truth, as the answers stream past."""

import heapq
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dcc_perception.evaluation.matching import TruthSource, name_of
from dcc_perception.evaluation.metrics import part_ious
from dcc_perception.evaluation.truth import stamp_text
from dcc_perception.outputs.frames import Found, Frame
from dcc_perception.outputs.messages import NO_ID
from dcc_perception.recognition.prior.fields import identifier
from dcc_perception.recognition.result import UNKNOWN

NO_ANSWER = "(no object)"
WORST_SHOWN = 12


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
        if not found.has(self._part_field) or not found.recognition.points:
            return None
        result, valid = found.recognition, found.valid
        numbers, inverse = np.unique(found.ids(self._part_field)[valid], return_inverse=True)
        truth = np.array([name_of(self._part_names, number, self._part_field) for number in numbers.tolist()])
        guess = np.array([*result.part_names, ""])[result.part_ids[valid]]
        ious = part_ious(guess, truth[inverse], ignored=["", "background", "other"])
        return float(np.mean(list(ious.values()))) if ious else None
