"""The one thread that takes messages from the backlog and answers them."""

from collections.abc import Callable
from math import inf
from threading import Event, Thread
from time import monotonic

from dcc_perception.errors import DccError
from dcc_perception.model.device import is_gpu_fault
from dcc_perception.stream.backlog import Arrival, Backlog
from dcc_perception.stream.pipeline import Pipeline
from dcc_perception.stream.poses import Pose, PoseSource
from dcc_perception.stream.settings import Settings
from dcc_perception.stream.statistics import Statistics

MAX_DEVICE_FAULTS = 5
_IDLE_SECONDS = 0.01


class Worker:
    def __init__(
        self,
        settings: Settings,
        pipeline: Pipeline,
        poses: PoseSource,
        statistics: Statistics,
        warn: Callable[[str], None],
    ) -> None:
        self.backlog = Backlog(settings.max_latency, statistics.counts)
        self.fatal: str | None = None
        self._settings, self._pipeline, self._poses = settings, pipeline, poses
        self._statistics, self._warn = statistics, warn
        self._device_faults = 0
        self._stopping = Event()
        self._thread = Thread(target=self._run, name="dcc worker", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(timeout=2)
        self.backlog.discard()

    def _run(self) -> None:
        while not self._stopping.is_set() and not self.fatal:
            arrival = self.backlog.take(monotonic(), _IDLE_SECONDS)
            try:
                if arrival:
                    self._answer(arrival)
                self._pipeline.close_finished(self.backlog.oldest_arrival() or monotonic())
            except DccError as error:
                self._statistics.counts["malformed"] += 1
                self._warn(f"skipped a message on {arrival and arrival.topic}: {error}")
            except Exception as error:  # One message must never take the node down.
                self._failed(error)
        self._pipeline.close_finished(inf)

    def _answer(self, arrival: Arrival) -> None:
        def find_pose() -> Pose:
            if not arrival.pose.problems:
                return arrival.pose
            return self._poses.wait_for(arrival.message.header, arrival.time + self._settings.tf_timeout)

        queued = monotonic() - arrival.time
        stages = self._pipeline.handle(arrival.topic, arrival.message, arrival.time, find_pose)
        now, self._device_faults = monotonic(), 0
        self._statistics.record(now, {"queue": queued, **stages, "latency": now - arrival.time})

    def _failed(self, error: Exception) -> None:
        self._statistics.counts["failed"] += 1
        reason = f"{type(error).__name__}: {str(error)[:200]}"
        self._warn(f"dropped a message after {reason}")
        if is_gpu_fault(error):
            self._device_faults += 1
            if self._device_faults >= MAX_DEVICE_FAULTS:
                self.fatal = f"the GPU failed {MAX_DEVICE_FAULTS} messages in a row ({reason})"
