"""The queue between the subscriptions and the worker, bounded by age and by bytes."""

from collections import Counter, deque
from dataclasses import dataclass, field
from threading import Condition
from typing import Any

from dcc_perception.inputs.transforms import nanoseconds
from dcc_perception.stream.poses import Pose

MAX_BYTES = 128 * 2**20
MESSAGE_OVERHEAD = 4096  # bytes, so that empty messages count too
_LONGEST_BURST = 0.5  # seconds


@dataclass(frozen=True)
class Arrival:
    topic: str
    message: Any
    time: float
    pose: Pose  # as known on arrival

    @property
    def size(self) -> int:
        return len(self.message.data) + MESSAGE_OVERHEAD


@dataclass(eq=False)
class _QueuedFrame:
    topic: str
    stamp: int
    opened: float
    arrivals: deque[Arrival] = field(default_factory=deque)
    received: int = 0  # bytes
    started: bool = False


class Backlog:
    """Under overload the oldest frames go whole; one that was begun, and each topic's newest, stay."""

    def __init__(self, max_seconds: float, counts: Counter[str], max_bytes: int = MAX_BYTES) -> None:
        self._max_seconds, self._max_bytes = max_seconds, max_bytes
        self._frames: deque[_QueuedFrame] = deque()
        self._newest: dict[str, _QueuedFrame] = {}
        self._changed = Condition()
        self._bytes = 0
        self._counts = counts

    def put(self, arrival: Arrival) -> None:
        stamp = nanoseconds(arrival.message.header.stamp)
        with self._changed:
            frame = self._newest.get(arrival.topic)
            # A publisher that never changes its stamp still gets frames that can be dropped.
            endless = frame and (
                frame.received > self._max_bytes / 2 or arrival.time - frame.opened > _LONGEST_BURST
            )
            if frame is None or frame.stamp != stamp or endless:
                frame = self._newest[arrival.topic] = _QueuedFrame(arrival.topic, stamp, arrival.time)
            if not frame.arrivals:
                self._frames.append(frame)
            frame.arrivals.append(arrival)
            frame.received += arrival.size
            self._bytes += arrival.size
            self._shed(arrival.time)
            self._changed.notify()

    def take(self, now: float, timeout: float) -> Arrival | None:
        with self._changed:
            self._shed(now)
            if not self._changed.wait_for(lambda: self._frames, timeout):
                return None
            frame = self._frames[0]
            frame.started, arrival = True, frame.arrivals.popleft()
            self._bytes -= arrival.size
            if not frame.arrivals:
                self._frames.popleft()
            return arrival

    def oldest_arrival(self) -> float | None:
        """When the longest-waiting message came: the worker's clock runs that far behind."""
        with self._changed:
            return min((frame.arrivals[0].time for frame in self._frames), default=None)

    def discard(self) -> None:
        with self._changed:
            while self._frames:
                self._drop(self._frames[0])

    def _shed(self, now: float) -> None:
        doomed = []
        for frame in self._frames:
            if now - frame.opened <= self._max_seconds and self._bytes <= self._max_bytes:
                break
            if not frame.started and frame is not self._newest[frame.topic]:
                doomed.append(frame)
                self._bytes -= sum(arrival.size for arrival in frame.arrivals)
        for frame in doomed:
            self._drop(frame)

    def _drop(self, frame: _QueuedFrame) -> None:
        self._frames.remove(frame)
        self._counts["dropped frames"] += 1
        self._counts["dropped messages"] += len(frame.arrivals)
