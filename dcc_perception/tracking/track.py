"""One object, over time."""

from dataclasses import dataclass, field, replace

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.result import Recognition
from dcc_perception.tracking.evidence import Evidence
from dcc_perception.tracking.judged import Judged
from dcc_perception.tracking.likeness import Likeness, likeness
from dcc_perception.tracking.motion import Motion
from dcc_perception.tracking.sighting import Sighting

_NO_ROWS = np.empty(0, np.int32)
_STEADY_SECONDS = 0.5  # for which a speed is taken to hold
_WANDER = 0.1  # radii


@dataclass(eq=False)
class Track:
    id: int
    sighting: Sighting  # the newest
    sightings: int = 0
    velocity: Floats = field(default_factory=lambda: np.zeros(3))
    evidence: Evidence | None = None
    judged: dict[str, Judged] = field(default_factory=dict)  # by camera
    shown: tuple[Sighting, Recognition] | None = None  # the newest answer, of those with parts if any had
    _is_resting: bool = False

    def expected_at(self, time: float) -> Floats:
        elapsed = time - self.sighting.moment.time
        return (
            self.sighting.place + self.velocity * elapsed
            if 0 < elapsed < _STEADY_SECONDS
            else self.sighting.place
        )

    def see(self, sighting: Sighting) -> None:
        last, elapsed = self.sighting, sighting.moment.time - self.sighting.moment.time
        is_next = last.moment.camera == sighting.moment.camera and 0 < elapsed < _STEADY_SECONDS
        self.velocity = (
            (self.velocity + (sighting.place - last.place) / elapsed) / 2 if is_next else np.zeros(3)
        )
        self.sighting, self.sightings = sighting, self.sightings + 1

    def likeness_to(self, sighting: Sighting, judgement: Judgement) -> Likeness:
        if self.evidence is None or judgement.verdict is None:
            return Likeness.SAME
        own = judgement.probabilities
        overlaps = self.evidence.overlaps(own) if self.evidence.prior is judgement.prior else own / 2
        return likeness(self.sighting, sighting, overlaps)

    def earlier_views(self, sighting: Sighting, judgement: Judgement) -> Floats:
        """Adds this view to the evidence, and returns what the others add to its scores."""
        if self.evidence is None or self.evidence.prior is not judgement.prior:
            self.evidence = Evidence(judgement.prior)
        own = judgement.probabilities
        tiny = np.finfo(float).tiny
        return np.log(self.evidence.add(sighting, own) + tiny) - np.log(own + tiny)

    def show(self, sighting: Sighting, result: Recognition) -> None:
        if result.parts or self.shown is None:
            self.shown, self._is_resting = (sighting, result), False

    def last_answer(self, sighting: Sighting) -> Recognition | None:
        """Moved to where the object now is, in that sighting's frame."""
        if self.shown is None:
            return None
        then, result = self.shown
        # The centre of what is seen wanders with noise and with the view, though the object stands still.
        has_moved = np.linalg.norm(then.place - sighting.place) > _WANDER * sighting.radius
        return Motion(then.following(sighting) if has_moved else then.motion_to(sighting)).recognition(result)

    def shift_world(self, motion: Floats) -> None:
        held = [
            self.sighting,
            *(one for each in self.judged.values() for one in (each.sighting, each.answer.sighting)),
        ]
        for sighting in {*held, *(self.shown[:1] if self.shown else ())}:
            sighting.shift_world(motion)

    def rest(self) -> None:
        """Lets go of the points while the object is out of view."""
        if self.shown and not self._is_resting:
            sighting, result = self.shown
            parts = tuple(replace(part, rows=_NO_ROWS) for part in result.parts)
            self.shown = sighting, replace(result, part_ids=_NO_ROWS, parts=parts)
        self._is_resting = True
        self.judged.clear()
