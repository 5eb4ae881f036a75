"""Subscribes so that every publisher is heard."""

from collections import OrderedDict
from collections.abc import Callable
from time import monotonic
from typing import Any
from zlib import crc32

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from dcc_perception.ros.log import Throttled
from dcc_perception.ros.silence import explain_silence
from dcc_perception.ros.transport import wall_clock

_TWIN_SECONDS = 10.0
_PATIENCE_SECONDS = 5.0  # discovery takes up to three


class Subscriber:
    """Hears reliable and best-effort publishers alike, and delivers each message once.

    A reliable reader hears nothing from a best-effort publisher, and a best-effort reader loses
    large messages. So there is one of each, and the second copy of a message is skipped.
    """

    def __init__(
        self,
        node: Any,
        kind: Any,
        topic: str,
        callback: Callable[[Any], None],
        *,
        depth: int,
        reliability: str = "both",
        on_damaged: Callable[[str], None] | None = None,
    ) -> None:
        self._node, self._kind, self._callback = node, kind, callback
        self._topic = topic
        self._on_damaged = on_damaged or Throttled(node.get_logger()).warning
        self._reliability, self._explanation = reliability, ""
        self._silence = node.create_timer(_PATIENCE_SECONDS, self._explain_silence, clock=wall_clock())
        self._leads: OrderedDict[tuple[int, int], tuple[int, float]] = OrderedDict()
        readers = {
            "reliable": (ReliabilityPolicy.RELIABLE, 1),
            "best_effort": (ReliabilityPolicy.BEST_EFFORT, -1),
        }
        self._subscriptions = [
            node.create_subscription(
                kind,
                topic,
                self._receiver(side),
                QoSProfile(depth=depth, reliability=policy),
                raw=True,
                event_callbacks=_silent_events(),
            )
            for name, (policy, side) in readers.items()
            if reliability in (name, "both")
        ]

    def destroy(self) -> None:
        self._node.destroy_timer(self._silence)
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _explain_silence(self) -> None:
        topic = self._node.resolve_topic_name(self._topic)
        explanation = explain_silence(self._node, self._kind, topic, self._reliability)
        if explanation and explanation != self._explanation:
            self._explanation = explanation
            self._node.get_logger().warning(explanation)

    def _receiver(self, side: int) -> Callable[[bytes], None]:
        def receive(raw: bytes) -> None:
            self._silence.cancel()
            if len(self._subscriptions) > 1 and not self._is_first_copy(raw, side):
                return
            try:
                message = deserialize_message(raw, self._kind)
            except (MemoryError, RuntimeError, UnicodeError):
                self._on_damaged(
                    f"skipped a message on {self._topic}: its bytes are not a {self._kind.__name__}"
                )
            else:
                self._callback(message)

        return receive

    def _is_first_copy(self, raw: bytes, side: int) -> bool:
        """Counts copies by reader, so that a message really sent twice is delivered twice."""
        now, key = monotonic(), (len(raw), crc32(raw))
        while self._leads and now - next(iter(self._leads.values()))[1] > _TWIN_SECONDS:
            self._leads.popitem(last=False)
        lead = self._leads.pop(key, (0, now))[0] + side
        if lead:
            self._leads[key] = lead, now
        return lead * side > 0


def _silent_events() -> Any:
    """The reliable reader is meant not to match a best-effort publisher, so it should not warn."""
    try:
        from rclpy.event_handler import SubscriptionEventCallbacks
    except ImportError:  # Humble
        from rclpy.qos_event import SubscriptionEventCallbacks
    return SubscriptionEventCallbacks(use_default_callbacks=False)
