"""The queue between the subscriptions and the worker, bounded by age and by bytes, and fair to each topic."""

from collections import Counter, OrderedDict, deque
from dataclasses import dataclass, field
from threading import Condition

from dcc_perception.stream.bursts import Burst
from dcc_perception.stream.intake import Arrival

MAX_BYTES = 128 * 2**20


@dataclass
class _Lane:
    """One topic's frames, oldest first."""

    frames: OrderedDict[Burst, deque[Arrival]] = field(default_factory=OrderedDict)
    size: int = 0  # bytes
    overloaded: bool = False

    def spare_frame(self) -> Burst | None:
        """The oldest that may be dropped: not one that was begun, nor the newest."""
        oldest = next((burst for burst in self.frames if not burst.begun), None)
        return None if oldest is None or oldest is next(reversed(self.frames)) else oldest


class Backlog:
    """Topics take turns, a frame each. Frames are dropped whole.

    A topic that has had to drop one keeps only its newest until the worker has caught up, so that
    a lasting overload gives fresh answers, and not answers that are all `max_seconds` old.
    """

    def __init__(self, max_seconds: float, counts: Counter[str], max_bytes: int = MAX_BYTES) -> None:
        self._max_seconds, self._max_bytes, self._counts = max_seconds, max_bytes, counts
        self._lanes: OrderedDict[str, _Lane] = OrderedDict()  # in the order of their turns
        self._changed = Condition()

    def put(self, arrival: Arrival) -> None:
        with self._changed:
            lane = self._lanes.setdefault(arrival.burst.topic, _Lane())
            lane.frames.setdefault(arrival.burst, deque()).append(arrival)
            lane.size += arrival.messages.size
            self._shed(arrival.messages.time)
            self._changed.notify()

    def take(self, now: float, timeout: float) -> Arrival | None:
        with self._changed:
            self._shed(now)
            if not self._next_topic():
                for lane in self._lanes.values():
                    lane.overloaded = False
            if not (topic := self._changed.wait_for(self._next_topic, timeout)):
                return None
            lane = self._lanes[topic]
            burst, waiting = next(iter(lane.frames.items()))
            burst.begun, arrival = True, waiting.popleft()
            lane.size -= arrival.messages.size
            if not waiting:
                del lane.frames[burst]
                self._lanes.move_to_end(topic)
            return arrival

    def holds(self, burst: Burst) -> bool:
        with self._changed:
            return burst.topic in self._lanes and burst in self._lanes[burst.topic].frames

    def discard(self) -> None:
        with self._changed:
            for lane in self._lanes.values():
                for burst in list(lane.frames):
                    self._drop(lane, burst)

    def _next_topic(self) -> str | None:
        return next((topic for topic, lane in self._lanes.items() if lane.frames), None)

    def _shed(self, now: float) -> None:
        for lane in self._lanes.values():
            while burst := lane.spare_frame():
                is_late = now - burst.opened > self._max_seconds
                if not (lane.overloaded or is_late or lane.size > self._max_bytes / len(self._lanes)):
                    break
                lane.overloaded = True
                self._drop(lane, burst)

    def _drop(self, lane: _Lane, burst: Burst) -> None:
        dropped = lane.frames.pop(burst)
        lane.size -= sum(arrival.messages.size for arrival in dropped)
        self._counts["dropped frames"] += 1
        self._counts["dropped messages"] += len(dropped)
