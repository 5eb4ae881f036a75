"""Pairs a bag's answers with the truth, as the answers stream past."""

from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dcc_perception.evaluation.changes import Changes
from dcc_perception.evaluation.matching import Truth, TruthSource, name_of
from dcc_perception.evaluation.metrics import part_ious
from dcc_perception.evaluation.sightings import FrameNumbers
from dcc_perception.evaluation.snapshot import Snapshot
from dcc_perception.evaluation.truth import stamp_text
from dcc_perception.outputs.messages import NO_ID
from dcc_perception.recognition.prior.fields import identifier
from dcc_perception.results import UNKNOWN
from dcc_perception.scene import Found, Scene

NO_ANSWER = "(no object)"
WORST_SHOWN = 12


@dataclass(frozen=True)
class Outcome:
    truth: str | None  # None for an answer that the truth does not mention
    answer: str
    confidence: float = 0.0
    part_miou: float | None = None


@dataclass(frozen=True)
class Mistake:
    truth: str | None
    answer: str
    confidence: float
    where: str
    snapshot: Snapshot


class Scorer:
    """A pipeline listener. It keeps a few numbers an object, and the points of the worst mistakes."""

    def __init__(
        self,
        truth: TruthSource,
        classes: Sequence[str],
        part_field: str,
        part_names: Mapping[int, str],
        changes: Changes,
    ) -> None:
        self._truth, self._part_field = truth, part_field
        self._part_names = {
            NO_ID: "",
            -1: "",
            **{number: identifier(name) for number, name in part_names.items()},
        }
        self._spelling = {identifier(name): name for name in (*classes, UNKNOWN)}
        self._outcomes: list[Outcome] = []
        self._numbers = FrameNumbers()
        self.changes = changes
        self._worst: dict[tuple[object, ...], tuple[float, Mistake]] = {}
        self.seconds = array("d")
        self.warnings: Counter[str] = Counter()

    def on_object(self, scene: Scene, found: Found) -> None:
        self.seconds.append(found.seconds)

    def _score(self, scene: Scene, found: Found, match: Truth | None) -> None:
        result = found.recognition
        if match and not match.label:
            return
        truth = self._spelled(match.label) if match else None
        self._outcomes.append(Outcome(truth, result.label, result.confidence, self._part_miou(found)))
        if match:
            self.changes.add(scene.topic, found, match)
        if result.label != (truth if truth and identifier(truth) in self._spelling else UNKNOWN):
            self._remember(truth, scene, found)

    def _remember(self, truth: str | None, scene: Scene, found: Found) -> None:
        result = found.recognition
        # Naming the wrong class does more harm than answering unknown.
        harm = result.confidence - (result.label == UNKNOWN)
        # One picture for each track and answer, or a single object would fill the page.
        key = (len(self._outcomes),) if found.track is None else (found.track, result.label)
        if key not in self._worst or harm > self._worst[key][0]:
            where = f"{scene.topic} at {stamp_text(scene.stamp)}, instance {found.instance}"
            self._worst[key] = (
                harm,
                Mistake(truth, result.label, result.confidence, where, Snapshot.of(scene, found)),
            )
        if len(self._worst) > WORST_SHOWN:
            del self._worst[min(self._worst, key=lambda key: self._worst[key][0])]

    def on_scene(self, scene: Scene) -> None:
        for found, match in zip(
            scene.found, self._truth.truths_of(scene, self._numbers.of(scene)), strict=True
        ):
            self._score(scene, found, match)
        self._numbers.close(scene)

    def on_warning(self, text: str) -> None:
        if text in self.warnings or len(self.warnings) < 100:
            self.warnings[text] += 1

    def outcomes(self) -> list[Outcome]:
        """A sighting in the truth that matched no object is a miss."""
        outcomes = self._outcomes.copy()
        for row, count in self._truth.unmatched().items():
            outcomes += [Outcome(self._spelled(row.label), NO_ANSWER)] * count
        return outcomes

    def unmatched(self) -> list[dict[str, object]]:
        return [
            {
                "line": row.line,
                "stamp": "" if row.stamp is None else stamp_text(row.stamp),
                "instance": row.runs[0].instance if row.runs else row.instance,
                "class": row.label,
            }
            for row in self._truth.unmatched()
        ]

    def worst(self) -> list[Mistake]:
        return [mistake for _, mistake in sorted(self._worst.values(), key=lambda pair: -pair[0])]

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
