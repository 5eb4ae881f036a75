"""Writes a ROS 2 bag, with no ROS installed."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
from rosbags.rosbag2.storage_mcap import McapWriter

from dcc_perception.files import refuse_existing
from dcc_perception.inputs.bag_messages import typestore

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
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
    stops = _STOPS if current_thread() is main_thread() else ()
    handlers = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in stops}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


class BagWriter:
    """A new bag folder. What was flushed can be read even if the process is killed."""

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
        if self._writer.storage:
            with self._writing():
                self._writer.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with _uninterrupted():
            try:
                yield
            except OSError as error:
                # The disk is full. An index would point into half a record; without one, the rest reads.
                with suppress(OSError):
                    self._writer.abort()
                raise OSError(error.errno, error.strerror, str(self._writer.path)) from error

    def write(self, topic: str, time: int, message: Any, *, latched: bool = False) -> None:
        kind = message.__msgtype__
        raw = self._store.serialize_cdr(message, kind)
        with self._writing():
            if topic not in self._links:
                self._links[topic] = self._writer.add_connection(
                    topic, kind, typestore=self._store, offered_qos_profiles=[_LATCHED] * latched
                )
            self._writer.write(self._links[topic], time, raw)

    def flush(self) -> None:
        storage = self._writer.storage
        if isinstance(storage, McapWriter) and storage.chunk.msgs:
            with self._writing():
                storage.close_chunk()
                storage.bio.flush()
