"""Takes one frame's messages through perception to a listener."""

from dataclasses import replace
from time import perf_counter
from typing import Any

from dcc_perception.camera import CameraPose
from dcc_perception.errors import DccError, Notices
from dcc_perception.inputs.envelope import Messages
from dcc_perception.inputs.frames import FrameReader
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.perception import Perception
from dcc_perception.recognizer import Recognizer
from dcc_perception.stream.bursts import Burst
from dcc_perception.stream.emitting import Emitter, Listener
from dcc_perception.stream.hint_buffer import HintBuffer
from dcc_perception.stream.live_tracks import live_tracks, track_json
from dcc_perception.stream.settings import Settings


class Pipeline:
    def __init__(
        self, settings: Settings, recognizer: Recognizer, listener: Listener, *, live: bool = False
    ) -> None:
        warn, self._tracking = Notices(listener.on_warning), settings.tracking
        self.perception = Perception(recognizer=recognizer, warn=warn, live=live, **settings.of_perception)
        self.hints = HintBuffer(warn, many_cameras=len(settings.sources) > 1)
        self.emitter = Emitter(listener)
        self._reader = FrameReader(settings.scale, settings.instance_field, warn, settings.segment)
        self._first_arrivals: dict[str, tuple[int, float]] = {}  # of each topic's newest stamp

    @property
    def recognizer(self) -> Recognizer:
        return self.perception.rules.recognizer

    def answer(self, messages: Messages, burst: Burst, pose: CameraPose) -> dict[str, float]:
        """Returns the seconds spent by stage."""
        if pose.refusal:
            raise DccError(pose.refusal)
        started = perf_counter()
        pose, earlier, previous = self.emitter.begin(burst, pose)
        frame = replace(
            self._reader.read(messages, pose),
            time=self._time_of(burst),
            detections=self.hints.nearest(messages.lead),
            earlier=earlier,
            previous=previous if self._tracking else (),
        )
        decoded = perf_counter()
        scene = self.perception.step(frame)
        recognised = perf_counter()
        self.emitter.emit(scene, burst, messages.time, recognised - started)
        return {
            "decode": decoded - started,
            "recognize": recognised - decoded,
            "publish": perf_counter() - recognised,
        }

    def scene(self, now: float) -> list[dict[str, Any]]:
        """Every live track as JSON. Any thread may ask. `now` is on the clock of the arrivals."""
        if not self._tracking:
            raise DccError("there is no scene without tracks; set tracking:=true")
        return [track_json(*each) for each in live_tracks(self.emitter.newest, now)]

    def _time_of(self, burst: Burst) -> float:
        """A publisher whose stamp never changes is timed by its arrivals."""
        stamp, since = self._first_arrivals.get(burst.topic, (None, 0))
        if stamp != burst.stamp:
            stamp, since = self._first_arrivals[burst.topic] = burst.stamp, burst.opened
        return burst.stamp / SECOND + burst.opened - since
