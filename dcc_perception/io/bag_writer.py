"""Writes a ROS 2 bag, with no ROS installed."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any

import numpy as np
from rosbags.interfaces import (
    Nodetype,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from dcc_perception.errors import DccError

# The wire layout of vision_msgs 4, which rosbags does not bundle.
_VISION_MSGS = {
    "ObjectHypothesis": "string class_id; float64 score",
    "ObjectHypothesisWithPose": "vision_msgs/ObjectHypothesis hypothesis; "
    "geometry_msgs/PoseWithCovariance pose",
    "BoundingBox3D": "geometry_msgs/Pose center; geometry_msgs/Vector3 size",
    "Detection3D": "std_msgs/Header header; vision_msgs/ObjectHypothesisWithPose[] results; "
    "vision_msgs/BoundingBox3D bbox; string id",
    "Detection3DArray": "std_msgs/Header header; vision_msgs/Detection3D[] detections",
    "VisionClass": "uint16 class_id; string class_name",
    "LabelInfo": "std_msgs/Header header; vision_msgs/VisionClass[] class_map; float32 threshold",
}
_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL,
    _NEVER, _NEVER, QosLiveliness.AUTOMATIC, _NEVER, False,
)  # fmt: skip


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
        if path.exists():
            raise DccError(f"{path} exists already; choose a new name")
        self._store = get_typestore(Stores.ROS2_JAZZY)
        for name, layout in _VISION_MSGS.items():
            self._store.register(get_types_from_msg(layout.replace("; ", "\n"), f"vision_msgs/msg/{name}"))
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

    def make(self, message_type: str, /, **fields: Any) -> Any:
        """A message whose other fields hold what rclpy would put there."""
        kind = message_type if "/msg/" in message_type else message_type.replace("/", "/msg/")
        if kind == "geometry_msgs/msg/Quaternion":
            fields.setdefault("w", 1.0)
        blanks = {
            name: self._blank(layout) for name, layout in self._store.fielddefs[kind][1] if name not in fields
        }
        return self._store.types[kind](**blanks, **fields)

    def _blank(self, layout: Any) -> Any:
        node, detail = layout
        if node == Nodetype.NAME:
            return self.make(detail)
        if node == Nodetype.BASE:
            return {"string": "", "bool": False}.get(detail[0], 0)
        (item_node, item), length = detail
        numeric = item_node == Nodetype.BASE and item[0] != "string"
        return np.zeros(length if node == Nodetype.ARRAY else 0, item[0]) if numeric else []
