"""Runs a bag through the node's pipeline, on the bag's own clock."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from math import inf
from typing import Any

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.inputs.bags import IMU, STATIC_TF, TF, Bag, Record, absolute
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.recognition.recognizer import Recognizer
from dcc_perception.segmentation.tabletop import segment_tabletop
from dcc_perception.stream.backlog import MAX_BYTES, MESSAGE_OVERHEAD
from dcc_perception.stream.pipeline import Listener, Pipeline
from dcc_perception.stream.poses import PoseSource
from dcc_perception.stream.settings import Settings


def pose_topics(bag: Bag, settings: Settings) -> list[str]:
    if settings.imu_topic and bag.types.get(absolute(settings.imu_topic)) != IMU:
        choices = ", ".join(topic for topic, kind in bag.types.items() if kind == IMU) or "none"
        raise DccError(f"{bag.path}: no Imu topic {settings.imu_topic}; it has {choices}")
    return [TF, STATIC_TF] + [absolute(settings.imu_topic)] * bool(settings.imu_topic)


def replay(
    bag: Bag, settings: Settings, recognizer: Recognizer, listener: Listener, *, segment: bool
) -> Iterator[bool]:
    """Yields after each cloud message whether it could be read. Nothing is dropped for lateness."""
    poses = PoseSource(settings)

    def tabletop(header: Any, points: Floats) -> Ints:
        return segment_tabletop(points, poses.camera_position(header))

    pipeline = Pipeline(settings, recognizer, listener, tabletop if segment else None)
    for record in _clouds(bag, settings, poses):
        now = record.time / SECOND
        pipeline.close_finished(now)
        try:
            if record.message is None:
                raise DccError("its bytes are not a PointCloud2")
            pipeline.handle(record.topic, record.message, now, partial(poses.lookup, record.message.header))
        except DccError as error:
            listener.on_warning(f"skipped a message on {record.topic}: {error}")
            yield False
        else:
            yield True
    pipeline.close_finished(inf)


def _clouds(bag: Bag, settings: Settings, poses: PoseSource) -> Iterator[Record]:
    """Each cloud, once the transforms that the live node would have waited for are in `poses`."""
    # A live node hears latched transforms first, though a recorder may store them after a cloud.
    early = [record.message for record in bag.read([STATIC_TF]) if record.message]
    for message in reversed(early):
        poses.add_transforms(message, static=True)
    waiting: deque[Record] = deque()
    held = 0
    for record in bag.read([*settings.topics, *pose_topics(bag, settings)]):
        while waiting and (record.time - waiting[0].time > settings.tf_timeout * SECOND or held > MAX_BYTES):
            held -= _size(waiting[0])
            yield waiting.popleft()
        if record.topic in settings.topics:
            waiting.append(record)
            held += _size(record)
        elif record.message and record.topic in (TF, STATIC_TF):
            poses.add_transforms(record.message, static=record.topic == STATIC_TF)
        elif record.message:
            poses.add_imu(record.message)
    yield from waiting


def _size(record: Record) -> int:
    return MESSAGE_OVERHEAD + (len(record.message.data) if record.message else 0)
