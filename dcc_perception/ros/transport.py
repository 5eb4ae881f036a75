"""Subscribing so that every publisher is heard, and building messages."""

import os
from array import array
from collections import OrderedDict
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from time import monotonic
from typing import Any
from zlib import crc32

import numpy as np
from rclpy.clock import Clock, ClockType
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from dcc_perception.resources import shipped
from dcc_perception.ros.log import Throttled

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATIC_TF = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_TWIN_SECONDS = 10.0
_LARGE_BUFFER = 4 * 2**20


def has_large_udp_buffers() -> bool:
    limit = Path("/proc/sys/net/core/rmem_max")
    return limit.exists() and int(limit.read_text()) >= _LARGE_BUFFER


def choose_dds_profile() -> None:
    """A Fast DDS profile that carries camera-sized clouds, unless the user has set their own."""
    if not any(name in os.environ for name in _PROFILE_VARIABLES):
        profile = shipped(f"config/fastdds_{'udp' if has_large_udp_buffers() else 'shm'}.xml")
        os.environ.update(dict.fromkeys(_PROFILE_VARIABLES, str(profile)))


def wall_clock() -> Any:
    """For timers that must tick while simulated time stands still."""
    return Clock(clock_type=ClockType.STEADY_TIME)


@cache
def message_class(message_type: str) -> Any:
    """The class of a type such as `std_msgs/String`, or None where its package is not installed."""
    package, name = message_type.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), name)
    except ImportError:
        return None


def make(message_type: str, /, **fields: Any) -> Any:
    if isinstance(fields.get("data"), np.ndarray):
        # rclpy copies an array('B') whole, but anything else a byte at a time.
        data = array("B")
        data.frombytes(fields["data"])
        fields["data"] = data
    return message_class(message_type)(**fields)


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
        self._topic, self._on_damaged = topic, on_damaged or Throttled(node.get_logger()).warning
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
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _receiver(self, side: int) -> Callable[[bytes], None]:
        def receive(raw: bytes) -> None:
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
