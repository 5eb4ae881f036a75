"""Follows a stream's objects: which may keep their answers, and what earlier views add to the others'."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.inputs.capture import Capture
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.preprocessing.points import valid_rows
from dcc_perception.recognition.result import Grasp, Recognition
from dcc_perception.stream.bursts import Burst
from dcc_perception.stream.subjects import Subject
from dcc_perception.stream.turns import Turn
from dcc_perception.tracking.carrying import KeptAnswer
from dcc_perception.tracking.headings import steadied
from dcc_perception.tracking.judged import Judged
from dcc_perception.tracking.sighting import Moment
from dcc_perception.tracking.track import Track
from dcc_perception.tracking.tracker import Tracker

REFRESH_SECONDS = 1 / 3
_FEWEST_TO_AGREE = 3
_NEW_TESTIMONY = 0.25  # log-likelihood


class Stopwatch:
    """Gives each frame its time. A publisher whose stamp never changes is timed by its arrivals."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[int, float]] = {}

    def moment(self, capture: Capture, burst: Burst) -> Moment:
        stamp, since = self._first.get(capture.topic, (None, 0))
        if stamp != capture.stamp:
            stamp, since = self._first[capture.topic] = capture.stamp, burst.opened
        placement, time = capture.placement, capture.stamp / SECOND + burst.opened - since
        return Moment(capture.topic, time, placement.fixed_frame, placement.to_fixed, placement.viewpoint)


@dataclass
class TrackedTurn(Turn):
    tracker: Tracker
    moment: Moment
    taken: set[Track]  # by this capture's objects, and by those of its frame that came before

    def stale(self) -> Iterator[Subject]:
        """Those that are due come first, so that the network can work on them while the rest are carried."""
        period = self.tracker.advance(self.moment)
        sighted = {each: each.sighting for each in self.subjects if each.sighting}
        for subject, track in zip(
            sighted, self.tracker.match(list(sighted.values()), self.taken), strict=True
        ):
            subject.track = track
        self.taken.update(each.track for each in sighted if each.track)
        still = self._unmoved({each: judged for each in sighted if (judged := self._judged(each))})
        ages = {each: self.moment.time - judged.time for each, judged in still.items()}
        # The oldest go early, or all would fall due in the same frame.
        spare = int(len(ages) * period / REFRESH_SECONDS + 0.5) - (len(sighted) - len(still))
        early = sorted(ages, key=ages.__getitem__, reverse=True)[: max(spare, 0)]
        keeping = [
            each for each, age in ages.items() if 0 <= age <= REFRESH_SECONDS - period and each not in early
        ]
        yield from (each for each in super().stale() if each not in keeping)
        yield from (each for each in keeping if not self._carry(each, still[each]))

    def track(self, subject: Subject, judgement: Judgement) -> Judgement:
        if subject.sighting is None:
            return judgement
        track = subject.track = self.tracker.confirm(subject.track, subject.sighting, judgement, self.taken)
        self.taken.add(track)
        track.see(subject.sighting)
        if judgement.verdict is None:
            return judgement
        earlier = track.earlier_views(subject.sighting, judgement)
        judgement = super().track(subject, _with_term(judgement, "earlier views", earlier))
        assert track.evidence
        return _with_term(
            judgement,
            "last answer",
            track.evidence.loyalty(judgement.scores, self.rules.recognizer.min_confidence),
        )

    def end(self) -> None:
        for subject in self.subjects:
            track, sighting, result = subject.track, subject.sighting, subject.recognition
            if not (track and sighting and result and subject.judgement):
                continue
            answer, camera = KeptAnswer(sighting, subject.cutout.points, result), self.moment.camera
            if not result.parts:
                track.judged.pop(camera, None)
            elif not subject.is_carried:
                track.judged[camera] = Judged(
                    answer, subject.judgement, subject.testimony, self.rules, self.moment.time, sighting
                )
            elif self._is_blocked(subject, result):
                result = subject.recognition = self._with_grasps(subject, result, _grasps(result))
                answer = KeptAnswer(sighting, subject.cutout.points, result)
                track.judged[camera] = replace(track.judged[camera], answer=answer, drift=np.zeros(3))
            track.show(sighting, result)

    def _finished(self, subject: Subject, result: Recognition) -> Recognition:
        """With boxes that keep their heading, and those of its last grasps that still hold."""
        track, last = subject.track, None
        if track and track.evidence and subject.sighting and result.parts:
            track.evidence.note_parts(result)
            last = track.last_answer(subject.sighting)
        if last is None:
            return self._with_grasps(subject, result)
        previous = _grasps(last) if last.label == result.label else ()
        return self._with_grasps(subject, steadied(result, last, subject.cutout.points), previous)

    def _is_blocked(self, subject: Subject, result: Recognition) -> bool:
        """Anything may have come into the way of a kept grasp, whether it is an object or not."""
        grasps, widest = _grasps(result), self.rules.gripper_width
        return bool(grasps) and not self.surroundings.clearance(subject, result).allows(grasps, widest).all()

    def _judged(self, subject: Subject) -> Judged | None:
        judged = subject.track.judged.get(self.moment.camera) if subject.track else None
        return judged if judged and judged.rules is self.rules else None

    def _unmoved(self, judged: Mapping[Subject, Judged]) -> dict[Subject, Judged]:
        """An error in the camera's pose seems to move every object alike, and is no reason to judge them."""
        pairs = [(each.sighting, kept) for each, kept in judged.items() if each.sighting]
        steps = np.array([sighting.place - kept.sighting.place for sighting, kept in pairs])
        if len(steps) >= _FEWEST_TO_AGREE:
            steps -= np.sort(steps, axis=0)[len(steps) // 2]
        for (sighting, kept), step in zip(pairs, steps, strict=True):
            kept.follow(sighting, step)
        return {subject: kept for subject, kept in judged.items() if not kept.has_moved}

    def _carry(self, subject: Subject, judged: Judged) -> bool:
        assert subject.track and subject.sighting
        points = subject.cutout.points
        has_gaps = isinstance(subject.cutout.rows, slice) and not valid_rows(points).all()
        if has_gaps or _differs(self._testimony(subject), judged.testimony):
            return False
        subject.recognition = judged.carried_to(points)
        if subject.recognition:
            subject.judgement, subject.is_carried = judged.judgement, True
            subject.track.see(subject.sighting)
        return subject.is_carried


def _with_term(judgement: Judgement, name: str, scores: Floats) -> Judgement:
    return judgement.with_evidence(name, scores) if scores.any() else judgement


def _grasps(result: Recognition) -> list[Grasp]:
    return [grasp for part in result.parts for grasp in part.grasps]


def _differs(terms: Mapping[str, Floats], others: Mapping[str, Floats]) -> bool:
    return terms.keys() != others.keys() or any(
        np.abs(terms[name] - others[name]).max() > _NEW_TESTIMONY for name in terms
    )
