"""Message classes, QoS profiles and the clock that the nodes share."""

from array import array
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from rclpy.clock import Clock, ClockType
from rclpy.qos import DurabilityPolicy, QoSProfile

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATIC_TF = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def wall_clock() -> Any:
    """For timers that must tick while simulated time stands still."""
    return Clock(clock_type=ClockType.STEADY_TIME)


@cache
def message_class(message_type: str, kind: str = "msg") -> Any:
    """The class of a type such as `std_msgs/String`, or None where its package is not installed."""
    package, name = message_type.split("/")
    try:
        return getattr(import_module(f"{package}.{kind}"), name)
    except ImportError:
        return None


def make(message_type: str, /, **fields: Any) -> Any:
    if isinstance(fields.get("data"), np.ndarray):
        # rclpy copies an array('B') whole, but anything else a byte at a time.
        data = array("B")
        data.frombytes(fields["data"])
        fields["data"] = data
    return message_class(message_type)(**fields)
