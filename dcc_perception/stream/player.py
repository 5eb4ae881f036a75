"""Drives the pipeline from one thread, with messages that are at hand."""

from typing import Any

from dcc_perception.inputs.envelope import enclose
from dcc_perception.recognizer import Recognizer
from dcc_perception.stream.emitting import Listener
from dcc_perception.stream.intake import Arrival, Intake
from dcc_perception.stream.locator import Locator
from dcc_perception.stream.pipeline import Pipeline
from dcc_perception.stream.settings import Settings


class Player:
    def __init__(self, settings: Settings, recognizer: Recognizer, listener: Listener) -> None:
        self.pipeline, self.locator = Pipeline(settings, recognizer, listener), Locator(settings)
        self.intake = Intake(settings, self.skip, self.pipeline.hints.hear)
        self.skipped = 0
        self._listener = listener

    def show(self, topic: str, message: Any, time: float) -> None:
        """Answers at once whatever this message completes, with the transforms that `locator` has."""
        for arrival in self.intake.add(enclose(topic, message, time)):
            self.answer(arrival)

    def answer(self, arrival: Arrival) -> None:
        messages, burst, _ = arrival
        self.pipeline.emitter.close(lambda other: other is not burst and other.ends <= messages.time)
        self.pipeline.answer(messages, burst, self.locator.locate(messages))

    def skip(self, problem: str) -> None:
        self.skipped += 1
        self._listener.on_warning(problem)

    def finish(self) -> None:
        self.pipeline.emitter.close(lambda _: True)
