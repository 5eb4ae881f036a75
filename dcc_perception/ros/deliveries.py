"""Keeps count of what a topic's readers deliver: the second copies, and the messages that never came."""

from collections import Counter, OrderedDict
from collections.abc import Hashable

_TWIN_SECONDS = 10.0
_MAX_REMEMBERED = 4096


class Copies:
    """Counts copies by reader, so that a message really sent twice is delivered twice."""

    def __init__(self) -> None:
        self._seen: OrderedDict[Hashable, tuple[float, Counter[int]]] = OrderedDict()

    def is_first(self, identity: Hashable, reader: int, now: float) -> bool:
        while self._seen and (
            now - next(iter(self._seen.values()))[0] > _TWIN_SECONDS or len(self._seen) > _MAX_REMEMBERED
        ):
            self._seen.popitem(last=False)
        _, counts = self._seen.pop(identity, (now, Counter[int]()))
        delivered = max(counts.values(), default=0)
        counts[reader] += 1
        self._seen[identity] = now, counts
        return counts[reader] > delivered


class Gaps:
    """Finds lost messages by their sequence numbers.

    rclpy does not say who sent a message, so a number is taken to continue the nearest sequence below it.
    """

    def __init__(self) -> None:
        self._newest: list[int] = []  # of each publisher, the one heard last at the end
        self._missing: OrderedDict[int, None] = OrderedDict()

    def follows(self, number: int) -> bool:
        return number - 1 in self._newest

    def add(self, number: int, publishers: int) -> int:
        """How many more are missing now: -1 if this is one that came late."""
        if not self.follows(number) and number in self._missing:
            del self._missing[number]
            return -1
        before = max((newest for newest in self._newest if newest < number), default=None)
        if before is None or (not self.follows(number) and len(self._newest) < publishers):
            self._newest = [*self._newest, number][-max(publishers, 1) :]
            return 0
        self._newest.remove(before)
        self._newest.append(number)
        self._missing.update(dict.fromkeys(range(max(before + 1, number - _MAX_REMEMBERED), number)))
        while len(self._missing) > _MAX_REMEMBERED:
            self._missing.popitem(last=False)
        return number - before - 1
