"""An object on its way through the pipeline, and the other sources of evidence about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from dcc_perception.arrays import Floats
from dcc_perception.inputs.capture import Capture
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.recognizer import Recognizer
from dcc_perception.recognition.result import Recognition
from dcc_perception.stream.splitting import Cutout
from dcc_perception.tracking.sighting import Sighting
from dcc_perception.tracking.track import Track


@dataclass(eq=False)
class Subject:
    """Each stage fills in its own fields."""

    cutout: Cutout
    sighting: Sighting | None  # None if it has no valid point, or cannot be one object
    track: Track | None = None
    judgement: Judgement | None = None
    testimony: Mapping[str, Floats] = field(default_factory=dict)
    recognition: Recognition | None = None
    is_carried: bool = False  # whether it has an earlier frame's answer


class Witness(Protocol):
    """Evidence from beside the shape, which may come late: the colour image, or a detector."""

    def testify(
        self, capture: Capture, cutout: Cutout, track: int | None, recognizer: Recognizer
    ) -> Mapping[str, Floats]:
        """Log-likelihoods `[classes + 1]` by name, as far as they are known now.

        It is asked of every object in every frame, so it must be quick. Terms are not added up over
        views: the newest count. When they change, the object is judged again at once.
        """

    def forget(self, track: int) -> None: ...
