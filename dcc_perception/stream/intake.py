"""Gathers the messages of every input topic by frame and by burst."""

from collections.abc import Callable
from typing import Any, NamedTuple

from dcc_perception.camera import CameraPose
from dcc_perception.inputs.envelope import Envelope, Messages
from dcc_perception.inputs.pairing import ImagePairing
from dcc_perception.stream.bursts import Assembler, Burst
from dcc_perception.stream.settings import Settings


class Arrival(NamedTuple):
    messages: Messages
    burst: Burst
    pose: CameraPose | None = None  # as known on arrival, if it was looked up then


class Intake:
    def __init__(
        self,
        settings: Settings,
        on_dropped: Callable[[str], None],
        on_detections: Callable[[Envelope[Any]], None],
    ) -> None:
        self._hints, self._on_detections = settings.hints_topic, on_detections
        self._clouds = settings.cloud_topics
        self._cameras = [ImagePairing(topics, on_dropped) for topics in settings.cameras]
        self._assembler = Assembler(settings.frame_gap, whole_frames=settings.segment)

    def add(self, envelope: Envelope[Any]) -> list[Arrival]:
        """What this message completes."""
        if envelope.topic in self._clouds:
            return [self._placed(Messages(envelope, envelope.time))]
        if envelope.topic in self._hints:
            self._on_detections(envelope)
        for camera in self._cameras:
            camera.add(envelope)
        return self.ready(envelope.time)

    def ready(self, now: float) -> list[Arrival]:
        """What has waited long enough for its other images."""
        return [self._placed(messages) for camera in self._cameras for messages in camera.ready(now)]

    def _placed(self, messages: Messages) -> Arrival:
        return Arrival(messages, self._assembler.place(messages))
