"""One capture's objects, from their judgements to their answers, with no memory of other frames."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dcc_perception.arrays import Floats
from dcc_perception.grasping.candidates import graspable
from dcc_perception.grasping.planner import plan_grasps
from dcc_perception.inputs.capture import Capture
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.preprocessing.points import valid_rows
from dcc_perception.recognition.recognizer import Recognizer
from dcc_perception.recognition.result import Grasp, Recognition
from dcc_perception.stream.subjects import Subject, Witness
from dcc_perception.stream.surroundings import Surroundings


class Rules(NamedTuple):
    """What answers depend on. It is replaced whole, so that no thread sees half a change."""

    recognizer: Recognizer
    wanted: set[str]
    gripper_width: float
    witnesses: Sequence[Witness]


@dataclass
class Turn:
    capture: Capture
    subjects: Sequence[Subject]
    surroundings: Surroundings
    rules: Rules

    def stale(self) -> Iterator[Subject]:
        """Yields the objects that need judging, and answers the others."""
        for subject in self.subjects:
            if subject.cutout.refusal:
                subject.recognition = self._refused(subject)
            else:
                yield subject

    def track(self, subject: Subject, judgement: Judgement) -> Judgement:
        """Adds what else is known of the object."""
        subject.testimony = self._testimony(subject)
        senses = self.rules.recognizer.senses
        image = self.capture.colour if senses.taught else None
        colours = None if image is None else image.reshape(-1, 3)[subject.cutout.rows]
        return senses.join(judgement, subject.testimony, colours)

    def label(self, subject: Subject, judgement: Judgement) -> None:
        result = self.rules.recognizer.label(judgement, self.rules.wanted, grasps=False)
        subject.judgement, subject.recognition = judgement, self._finished(subject, result)

    def end(self) -> None:
        return

    def _finished(self, subject: Subject, result: Recognition) -> Recognition:
        return self._with_grasps(subject, result)

    def _with_grasps(
        self, subject: Subject, result: Recognition, previous: Sequence[Grasp] = ()
    ) -> Recognition:
        if not (subject.sighting and graspable(result)):
            return result
        placement = self.capture.placement
        clearance, table = self.surroundings.clearance(subject, result), self.surroundings.table
        seen = subject.cutout.points, placement.up, placement.viewpoint
        return plan_grasps(result, *seen, self.rules.gripper_width, clearance, table, previous)

    def _testimony(self, subject: Subject) -> Mapping[str, Floats]:
        track, recognizer = subject.track.id if subject.track else None, self.rules.recognizer
        said = (
            witness.testify(self.capture, subject.cutout, track, recognizer)
            for witness in self.rules.witnesses
        )
        return {name: scores for terms in said for name, scores in terms.items()}

    def _refused(self, subject: Subject) -> Recognition:
        points, upright = subject.cutout.points, self.capture.placement.up is not None
        valid, names = int(valid_rows(points).sum()), self.rules.recognizer.part_names
        return Recognition.unjudged(
            subject.cutout.refusal, names, rows=len(points), points=valid, upright=upright
        )
