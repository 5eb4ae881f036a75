"""An object's last judgement by one camera, and whether it still holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import dist, hypot

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.result import Recognition
from dcc_perception.rigid import moved
from dcc_perception.tracking.carrying import KeptAnswer
from dcc_perception.tracking.sighting import Sighting

# An object has moved when its centre has gone this far, and this share of its sweep besides.
_STIR_METRES, _STIR_RADII, _POSE_ERROR = 0.004, 0.08, 0.5


@dataclass(eq=False)
class Judged:
    answer: KeptAnswer
    judgement: Judgement
    testimony: Mapping[str, Floats]
    rules: object  # the answer lapses when these change
    time: float
    sighting: Sighting  # that camera's newest
    drift: Floats = field(default_factory=lambda: np.zeros(3))  # of its centre since, in the fixed frame
    sweep: float = 0.0  # how far the camera's own motion has taken it across the view since, in metres

    def follow(self, sighting: Sighting, step: Floats) -> None:
        then = self.answer.sighting
        self.sighting, self.drift = sighting, self.drift + step
        self.sweep = dist(moved(then.centre, then.motion_to(sighting)), then.centre)

    @property
    def has_moved(self) -> bool:
        """Seeing more or less of an object shifts its centre too, so that is left to `carried_to`."""
        allowed = _STIR_METRES + _STIR_RADII * self.sighting.radius + _POSE_ERROR * self.sweep
        return hypot(*self.drift) > allowed and not (
            self._camera_moved and self.answer.is_resized(self.sighting)
        )

    def carried_to(self, points: Floats) -> Recognition | None:
        """The answer for the newest sighting's points, or None if it needs judging."""
        result = self.answer.carried_to(self.sighting, points)
        if result is None and self._camera_moved:
            return self.answer.refitted_to(self.sighting, points, self.drift)
        return result

    @property
    def _camera_moved(self) -> bool:
        return self.sweep > _STIR_METRES
