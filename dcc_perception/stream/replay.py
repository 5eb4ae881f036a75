"""Runs a bag through the node's pipeline, on the bag's own clock."""

from collections import deque
from collections.abc import Iterator
from math import inf

from dcc_perception.errors import DccError
from dcc_perception.inputs.bags import Bag, Record
from dcc_perception.inputs.envelope import enclose
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.recognizer import Recognizer
from dcc_perception.stream.backlog import MAX_BYTES
from dcc_perception.stream.bag_inputs import input_topics, sensor_topics
from dcc_perception.stream.emitting import Listener
from dcc_perception.stream.intake import Arrival
from dcc_perception.stream.player import Player
from dcc_perception.stream.settings import Settings


def replay(bag: Bag, settings: Settings, recognizer: Recognizer, listener: Listener) -> Iterator[bool]:
    """Yields, for each cloud or depth frame, whether it could be used. Nothing is dropped for lateness.

    The settings are those that `choose_inputs` gives.
    """
    return _Replay(settings, recognizer, listener).run(bag)


class _Replay:
    def __init__(self, settings: Settings, recognizer: Recognizer, listener: Listener) -> None:
        self._settings, self._player = settings, Player(settings, recognizer, listener)
        self._waiting: deque[Arrival] = deque()
        self._held = 0  # bytes

    def run(self, bag: Bag) -> Iterator[bool]:
        sensors, (moving, static) = sensor_topics(self._settings), bag.tf_topics(self._settings.sources)
        # A live node hears latched transforms first, though a recorder may store them after a cloud.
        for record in reversed(list(bag.read(static))):
            self._add_transforms(record)
        for record in bag.read(input_topics(bag, self._settings)):
            yield from self._answer_until(record.time / SECOND)
            if record.topic in moving + static:
                self._add_transforms(record)
            elif record.topic in sensors:
                self._receive(record)
            elif record.message:
                self._player.locator.add_imu(record.message)
        yield from self._answer_until(inf)
        self._player.finish()

    def _add_transforms(self, record: Record) -> None:
        namespace, _, name = record.topic.rpartition("/")
        if record.message:
            self._player.locator.add_transforms(
                record.message, static=name == "tf_static", namespace=namespace
            )

    def _receive(self, record: Record) -> None:
        if record.message:
            self._hold(self._player.intake.add(enclose(record.topic, record.message, record.time / SECOND)))
        elif record.topic in self._settings.triggers:
            self._player.skip(f"skipped a message on {record.topic}: its bytes are damaged")

    def _hold(self, arrivals: list[Arrival]) -> None:
        self._waiting += arrivals
        self._held += sum(arrival.messages.size for arrival in arrivals)

    def _answer_until(self, now: float) -> Iterator[bool]:
        """Answers each frame once the transforms that the live node would have waited for have been read."""
        self._hold(self._player.intake.ready(now))
        while self._waiting and (
            now - self._waiting[0].messages.time > self._settings.tf_timeout or self._held > MAX_BYTES
        ):
            arrival = self._waiting.popleft()
            self._held -= arrival.messages.size
            try:
                self._player.answer(arrival)
            except DccError as error:
                self._player.skip(f"skipped a message on {arrival.burst.topic}: {error}")
            else:
                yield True
        yield from [False] * self._player.skipped
        self._player.skipped = 0
