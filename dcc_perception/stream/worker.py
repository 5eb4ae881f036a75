"""The one thread that takes messages from the backlog and answers them."""

from collections.abc import Callable
from math import inf
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any

from dcc_perception.errors import DccError
from dcc_perception.inputs.envelope import Envelope
from dcc_perception.model.device import is_gpu_fault
from dcc_perception.stream.backlog import Backlog
from dcc_perception.stream.intake import Arrival, Intake
from dcc_perception.stream.locator import Locator
from dcc_perception.stream.pipeline import Pipeline
from dcc_perception.stream.settings import Settings
from dcc_perception.stream.statistics import Statistics

MAX_DEVICE_FAULTS = 5
_IDLE_SECONDS = 0.01


class Worker:
    def __init__(
        self,
        settings: Settings,
        pipeline: Pipeline,
        locator: Locator,
        statistics: Statistics,
        warn: Callable[[str], None],
    ) -> None:
        self.fatal: str | None = None
        self._settings, self._pipeline, self._locator = settings, pipeline, locator
        self._statistics, self._warn = statistics, warn
        self._triggers = settings.triggers
        self._intake, self._intake_lock = Intake(settings, self._unpaired, pipeline.hints.hear), Lock()
        self._backlog = Backlog(settings.max_latency, statistics.counts)
        self._device_faults = 0
        self._stopping = Event()
        self._thread = Thread(target=self._run, name="dcc worker", daemon=True)
        self._thread.start()

    def receive(self, envelope: Envelope[Any]) -> None:
        """For the subscriptions' thread. It never waits for an answer, nor for TF."""
        self._statistics.counts["received"] += envelope.topic in self._triggers
        with self._intake_lock:
            self._enqueue(self._intake.add(envelope))

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(timeout=2)
        with self._intake_lock:
            self._enqueue(self._intake.ready(inf))
        self._backlog.discard()

    def _enqueue(self, arrivals: list[Arrival]) -> None:
        for messages, burst, _ in arrivals:
            self._backlog.put(Arrival(messages, burst, self._locator.locate(messages)))

    def _run(self) -> None:
        while not self._stopping.is_set() and not self.fatal:
            arrival = self._backlog.take(monotonic(), _IDLE_SECONDS)
            try:
                if arrival:
                    self._answer(arrival)
                self._keep_time(monotonic())
            except DccError as error:
                self._statistics.counts["malformed"] += 1
                self._warn(f"skipped a message on {arrival and arrival.burst.topic}: {error}")
            except Exception as error:  # One message must never take the node down.
                self._failed(error)
        self._pipeline.emitter.close(lambda _: True)

    def _keep_time(self, now: float) -> None:
        """Queues the frames that have waited long enough, and publishes the scenes whose bursts are over."""
        with self._intake_lock:
            self._enqueue(self._intake.ready(now))
        self._pipeline.emitter.close(lambda burst: burst.ends <= now and not self._backlog.holds(burst))

    def _answer(self, arrival: Arrival) -> None:
        messages, burst, pose = arrival
        taken = monotonic()
        if pose is None or pose.warnings or pose.refusal or pose.may_improve:
            pose = self._locator.wait_for(messages, burst.opened + self._settings.tf_timeout)
        waits = {"queue": taken - messages.time, "gravity": monotonic() - taken}
        stages = self._pipeline.answer(messages, burst, pose)
        now, self._device_faults = monotonic(), 0
        ages = {"latency": now - messages.time, "age": now - messages.lead.time + messages.lead.transit}
        self._statistics.record(now, waits | stages | ages)

    def _unpaired(self, problem: str) -> None:
        self._statistics.counts["dropped messages"] += 1
        self._warn(problem)

    def _failed(self, error: Exception) -> None:
        self._statistics.counts["failed"] += 1
        reason = f"{type(error).__name__}: {str(error)[:200]}"
        self._warn(f"dropped a message after {reason}")
        if is_gpu_fault(error):
            self._device_faults += 1
            if self._device_faults >= MAX_DEVICE_FAULTS:
                self.fatal = f"the GPU failed {MAX_DEVICE_FAULTS} messages in a row ({reason})"
