"""Subscribes so that every publisher is heard, and so that little can pile up in the middleware."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from math import inf
from time import monotonic, time_ns
from typing import Any
from zlib import crc32

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription
from std_msgs.msg import Header

from dcc_perception.errors import DccError
from dcc_perception.inputs.envelope import Envelope
from dcc_perception.inputs.transforms import SECOND, nanoseconds
from dcc_perception.ros.deliveries import Copies, Gaps
from dcc_perception.ros.log import Throttled
from dcc_perception.ros.silence import explain_silence
from dcc_perception.ros.transport import wall_clock

_PATIENCE_SECONDS = 5.0  # discovery takes up to three
_HANDOVER_SECONDS = 0.5
_QUEUE_BYTES, _MIN_DEPTH = 32 * 2**20, 2
_LARGE, _MIN_LAG = 2**20, 1.0  # bytes, and seconds
_HEADER_BYTES = 1024
_EMPTY_TAKES = 500  # a stuck reader makes that many in about 50 ms
_POLICIES = {"reliable": ReliabilityPolicy.RELIABLE, "best_effort": ReliabilityPolicy.BEST_EFFORT}
_HAS_MESSAGE_INFO = hasattr(Subscription, "CallbackType")  # Humble's rclpy has not


class Subscriber:
    """Hears reliable and best-effort publishers alike, and delivers each message once, unopened.

    A reliable reader hears nothing from a best-effort publisher, and a best-effort reader loses
    large messages. So there is one of each, and the second copy of a message is skipped.
    A reader's queue is counted in messages, so large ones make it change to a shorter queue.
    """

    def __init__(
        self,
        node: Any,
        kind: Any,
        topic: str,
        callback: Callable[[Envelope[Any]], None],
        *,
        depth: int,
        reliability: str = "both",
        max_lag: float = 0.0,
        on_damaged: Callable[[str], None] | None = None,
        on_lost: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._node, self._kind, self._callback = node, kind, callback
        self._topic, self._full_name = topic, str(node.resolve_topic_name(topic))
        self._on_damaged, self._on_lost = on_damaged or Throttled(node.get_logger()).warning, on_lost
        self._reliability, self.explanation = reliability, ""
        self._copies, self._gaps, self._reader_numbers = Copies(), Gaps(), count()
        self._timer = node.create_timer(_PATIENCE_SECONDS, self._explain_silence, clock=wall_clock())
        self._depth, self._readers = depth, self._new_readers(depth)
        self._retiring: list[Any] = []
        self._empty_takes, self._max_empty_takes = 0, _EMPTY_TAKES
        self._max_lag, self._least_transit, self._last_lag = max(max_lag, _MIN_LAG), inf, inf

    def destroy(self) -> None:
        self._retiring += self._readers
        self._retire()

    def _new_readers(self, depth: int) -> list[Any]:
        without_info: dict[str, Any] = {} if _HAS_MESSAGE_INFO else {"info": {}}
        return [
            self._node.create_subscription(
                self._kind,
                self._topic,
                partial(self._receive, next(self._reader_numbers), **without_info),
                QoSProfile(depth=depth, reliability=policy),
                raw=True,
                event_callbacks=_silent_events(),
            )
            for name, policy in _POLICIES.items()
            if self._reliability in (name, "both")
        ]

    def _receive(self, reader: int, raw: bytes, info: Mapping[str, int | None]) -> None:
        if not raw:
            self._on_empty_take()
            return
        now, clock = monotonic(), time_ns()
        sent, number = info.get("source_timestamp"), info.get("publication_sequence_number")
        self.explanation = ""
        if not self._retiring:
            self._stop_timer()
        self._fit_queue(len(raw))
        if not self._copies.is_first((len(raw), (sent, number) if sent else crc32(raw)), reader, now):
            return
        if number:
            publishers = 1 if self._gaps.follows(number) else self._node.count_publishers(self._full_name)
            self._on_lost(self._gaps.add(number, publishers))
        try:
            header = self._decoded(raw[:_HEADER_BYTES] if len(raw) > 64 * _HEADER_BYTES else raw, Header)
        except DccError as error:
            self._on_damaged(f"skipped a message on {self._full_name}: {error}")
            return
        # The time spent in the reader's queue counts, or an old message would pass for a new one.
        received = min(info.get("received_timestamp") or clock, clock)
        arrived, transit = now - (clock - received) / SECOND, (received - (sent or received)) / SECOND
        if self._is_behind(transit, len(raw)):
            self._on_lost(1)
            return
        opened = partial(self._decoded, raw, self._kind)
        stamp = nanoseconds(header.stamp)
        self._callback(
            Envelope(self._full_name, stamp, header.frame_id, arrived, len(raw), opened, max(transit, 0))
        )

    def _decoded(self, raw: bytes, kind: Any) -> Any:
        try:
            return deserialize_message(raw, kind)
        except (MemoryError, RuntimeError, UnicodeError):
            raise DccError(f"its bytes are not a {self._kind.__name__}") from None

    def _fit_queue(self, size: int) -> None:
        depth = max(_QUEUE_BYTES // size, _MIN_DEPTH)
        if depth < self._depth / 2 and not self._retiring:
            self._hand_over(depth)

    def _on_empty_take(self) -> None:
        """A Fast DDS reader that starts in the middle of a large message may keep its fragments for good.

        It is then always ready, with nothing to take, and would keep the executor spinning.
        """
        self._empty_takes += not self._retiring
        if self._empty_takes > self._max_empty_takes:
            # Longer each time, in case the rest of the message is only slow to come.
            self._empty_takes, self._max_empty_takes = 0, 2 * self._max_empty_takes
            self._hand_over(self._depth)

    def _hand_over(self, depth: int) -> None:
        """The old readers stay until the publishers have had time to find the new ones."""
        self._stop_timer()
        self._retiring = self._readers
        self._depth, self._readers = depth, self._new_readers(depth)
        self._timer = self._node.create_timer(_HANDOVER_SECONDS, self._retire, clock=wall_clock())

    def _retire(self) -> None:
        self._stop_timer()
        while self._retiring:
            self._node.destroy_subscription(self._retiring.pop())

    def _is_behind(self, transit: float, size: int) -> bool:
        """A reliable publisher that outruns the link sends all its queue, oldest first. New readers skip it.

        The least transit so far stands for the difference between the two machines' clocks.
        """
        self._least_transit = min(self._least_transit, transit)
        if size < _LARGE or transit - self._least_transit < self._max_lag:
            self._last_lag = inf
            return False
        self._retiring += self._readers
        self._retire()
        # Twice running, it is one of the clocks that has been set.
        self._least_transit = (
            transit if abs(transit - self._last_lag) < self._max_lag else self._least_transit
        )
        self._last_lag = transit
        self._readers = self._new_readers(self._depth)
        return True

    def _stop_timer(self) -> None:
        if self._timer:
            self._node.destroy_timer(self._timer)
            self._timer = None

    def _explain_silence(self) -> None:
        explanation = explain_silence(self._node, self._kind, self._full_name, self._reliability)
        if explanation and explanation != self.explanation:
            self.explanation = explanation
            self._node.get_logger().warning(explanation)


def _silent_events() -> Any:
    """The reliable reader is meant not to match a best-effort publisher, so it should not warn."""
    try:
        from rclpy.event_handler import SubscriptionEventCallbacks
    except ImportError:  # Humble
        from rclpy.qos_event import SubscriptionEventCallbacks
    return SubscriptionEventCallbacks(use_default_callbacks=False)
