"""One object, over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.points import valid_rows
from dcc_perception.motion import Motion
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.results import Grasp, Recognition
from dcc_perception.segment import Segment
from dcc_perception.tracking.carrying import KeptAnswer
from dcc_perception.tracking.headings import steadied
from dcc_perception.tracking.likeness import Likeness, likeness
from dcc_perception.tracking.presence import Presence
from dcc_perception.tracking.sight import Sight
from dcc_perception.tracking.views import Views

_STEADY_SECONDS = 0.5  # for which a speed is taken to hold
_WANDER = 0.1  # radii


@dataclass(eq=False)
class Track:
    segment: Segment  # the newest that is confirmed to be of it
    id: int = 0  # until the tracker has confirmed it
    hits: int = 0
    weight: float = 0.0  # the sum of its segments' squared radii
    velocity: Floats = field(default_factory=lambda: np.zeros(3))
    views: Views | None = None
    notes: dict[str, Any] = field(default_factory=dict)  # what each source of evidence remembers of it
    kept: dict[str, KeptAnswer] = field(default_factory=dict)  # by topic
    shown: tuple[Segment, Recognition] | None = None  # the newest answer, of those with parts if any had
    presence: Presence = field(default_factory=Presence)

    def expected_at(self, time: float) -> Floats:
        elapsed = time - self.segment.time
        return self.segment.place + self.velocity * elapsed * (0 < elapsed < _STEADY_SECONDS)

    def see(self, segment: Segment) -> None:
        last, elapsed = self.segment, segment.time - self.segment.time
        is_next = last.topic == segment.topic and 0 < elapsed < _STEADY_SECONDS
        self.velocity = (
            (self.velocity + (segment.place - last.place) / elapsed) / 2 if is_next else np.zeros(3)
        )
        self.segment, self.hits = segment, self.hits + 1
        self.weight += segment.radius**2

    def likeness_to(self, segment: Segment, judgement: Judgement, sight: Sight) -> Likeness:
        if self.views is None or judgement.output is None:
            return Likeness.SAME
        own = judgement.probabilities
        overlaps = self.views.overlaps(own) if self.views.prior is judgement.prior else own / 2
        return likeness(self.segment, segment, overlaps, has_left=self.presence.has_left(sight))

    def earlier_views(self, so_far: Judgement) -> Floats | None:
        """A term of the score: adds this view to the others, and returns what those add to it."""
        if self.views is None or self.views.prior is not so_far.prior:
            self.views = Views(so_far.prior)
        own, tiny = so_far.probabilities, np.finfo(float).tiny
        scores = np.log(self.views.add(self.segment, own) + tiny) - np.log(own + tiny)
        return scores if scores.any() else None

    def last_answer(self, min_confidence: float, so_far: Judgement) -> Floats | None:
        """A term of the score: in a near tie, the object keeps its name."""
        assert self.views
        scores = self.views.hysteresis(so_far.scores, min_confidence)
        return scores if scores.any() else None

    def steadied(self, result: Recognition) -> tuple[Recognition, Sequence[Grasp]]:
        """With boxes that keep their heading; and its last grasps, moved to where the object now is."""
        if not (self.shown and result.parts):
            return result, []
        (then, last), now = self.shown, self.segment
        # The centre of what is seen wanders with noise and with the view, though the object stands still.
        has_moved = np.linalg.norm(then.place - now.place) > _WANDER * now.radius
        last = Motion(then.following(now) if has_moved else then.motion_to(now)).recognition(last)
        return steadied(result, last, now.points), last.every_grasp if last.label == result.label else []

    def carried(self) -> Recognition | None:
        """The last answer on the newest points, if it has grasps and only its age had it judged again."""
        kept = self.kept.get(self.segment.topic)
        is_still = (
            kept and kept.newest is self.segment and kept.recognition.every_grasp and not kept.has_moved
        )
        return kept.carried() if kept and is_still and valid_rows(self.segment.points).all() else None

    def keep(
        self, result: Recognition, judgement: Judgement, evidence: Mapping[str, Floats], rules: object
    ) -> None:
        """Takes the answer to a fresh judgement."""
        now = self.segment
        self.kept.pop(now.topic, None)
        if self.views and result.parts:
            self.views.note_parts(result)
            self.kept[now.topic] = KeptAnswer(now, result, judgement, evidence, rules, now.time, now)
        if result.parts or self.shown is None:
            self.shown = now, result

    def keep_replanned(self, result: Recognition) -> None:
        """Takes a carried answer that has new grasps."""
        now, kept = self.segment, self.kept[self.segment.topic]
        self.kept[now.topic] = replace(kept, segment=now, recognition=result, drift=np.zeros(3))
        self.shown = now, result

    def shift_world(self, motion: Floats) -> None:
        kept = [segment for each in self.kept.values() for segment in (each.segment, each.newest)]
        for segment in {self.segment, *kept, *(self.shown[:1] if self.shown else ())}:
            segment.shift_world(motion)
        self.presence.shift_world(motion)

    def rest(self) -> None:
        """Lets go of the points while the object is out of view. It is known again by its fullest view."""
        if self.shown and len(self.segment.points):
            (segment, result), memory, last = self.shown, self.presence.memory, self.segment
            self.shown = segment.without_points(), result.without_rows()
            self.segment = replace(
                memory.view if memory else last.without_points(), time=last.time, topic=last.topic
            )
            self.segment.pose = replace(self.segment.pose, fixed_frame=last.pose.fixed_frame)
        self.kept.clear()
