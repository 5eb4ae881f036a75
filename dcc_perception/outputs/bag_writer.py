"""Writes a ROS 2 bag, with no ROS installed."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any

from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer

from dcc_perception.files import refuse_existing
from dcc_perception.inputs.bag_messages import typestore

_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=1,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=_NEVER,
    lifespan=_NEVER,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_NEVER,
    avoid_ros_namespace_conventions=False,
)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds back Ctrl-C, which in the middle of a write would leave half a record."""
    caught: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    handlers = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in stops}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


class BagWriter:
    """A new bag folder. It is readable once closed, however few messages it got."""

    def __init__(self, path: Path, storage: StoragePlugin = StoragePlugin.MCAP) -> None:
        refuse_existing(path)
        self._store = typestore()
        self._links: dict[str, Any] = {}
        # Version 8 is the newest that Jazzy's rosbag2 both writes and reads.
        self._writer = Writer(path, version=8, storage_plugin=storage)
        self._writer.open()

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *_: object) -> None:
        with _uninterrupted():
            self._writer.close()

    def write(self, topic: str, time: int, message: Any, *, latched: bool = False) -> None:
        kind = message.__msgtype__
        raw = self._store.serialize_cdr(message, kind)
        with _uninterrupted():
            if topic not in self._links:
                self._links[topic] = self._writer.add_connection(
                    topic, kind, typestore=self._store, offered_qos_profiles=[_LATCHED] * latched
                )
            self._writer.write(self._links[topic], time, raw)
