"""The node's subscriptions. Callbacks only enqueue: waiting in one would block TF itself."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, Imu, PointCloud2

from dcc_perception.errors import DccError
from dcc_perception.inputs.envelope import Envelope
from dcc_perception.inputs.pairing import is_compressed
from dcc_perception.ros.subscriber import Subscriber
from dcc_perception.ros.transport import STATIC_TF, message_class
from dcc_perception.segmentation.instances import MAX_OBJECTS
from dcc_perception.stream.locator import Locator, namespaces_above
from dcc_perception.stream.settings import IMAGE_TOPICS, Settings

_IMAGE_QUEUE = 30


def resolve(node: Any, topic: str) -> str:
    try:
        return str(node.resolve_topic_name(topic))
    except (InvalidTopicNameException, RuntimeError, ValueError) as error:
        raise DccError(f"{topic!r} is not a valid topic name") from error


class PoseInputs:
    """TF and the IMU. The settings' topics have their full names."""

    def __init__(self, node: Any, settings: Settings, locator: Locator) -> None:
        self._node, self._locator = node, locator
        self._subscriptions: list[Any] = []
        self._unheard: list[str] = []
        self._kind = message_class("tf2_msgs/TFMessage")
        if self._kind and (settings.needs_tf or settings.tracking):
            namespaces = {name for topic in settings.sources for name in namespaces_above(topic)} - {""}
            topics = [
                f"{namespace}/{name}" for namespace in sorted(namespaces) for name in ("tf", "tf_static")
            ]
            self._unheard = [
                topic for topic in topics if topic not in (resolve(node, "/tf"), resolve(node, "/tf_static"))
            ]
            self._listen("/tf")
            self._listen("/tf_static")
        elif settings.needs_tf and settings.gravity != "imu":
            node.get_logger().warning("tf2_msgs is not installed, so TF is not heard; set up or imu_topic")
        if settings.imu_topic:
            topic = resolve(node, settings.imu_topic)
            self._subscriptions.append(
                node.create_subscription(Imu, topic, locator.add_imu, qos_profile_sensor_data)
            )

    def find_namespaced_tf(self) -> None:
        """A robot in a namespace may keep its TF there."""
        for topic in [topic for topic in self._unheard if self._node.count_publishers(topic)]:
            self._unheard.remove(topic)
            self._listen(topic)

    def destroy(self) -> None:
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop())

    def _listen(self, topic: str) -> None:
        namespace, _, name = topic.rpartition("/")
        static = name == "tf_static"
        callback = partial(self._locator.add_transforms, static=static, namespace=namespace)
        self._subscriptions.append(
            self._node.create_subscription(self._kind, topic, callback, STATIC_TF if static else 100)
        )


def subscribe_to_sensors(
    node: Any,
    settings: Settings,
    receive: Callable[[Envelope[Any]], None],
    counts: Counter[str],
    warn: Callable[[str], None],
) -> list[Subscriber]:
    full = settings.with_full_names(partial(resolve, node))
    # Subscribed to as they were given, since a full name could be remapped a second time.
    given = [*settings.cloud_topics, *(topic for name in IMAGE_TOPICS for topic in getattr(settings, name))]
    spelling = {resolve(node, topic): topic for topic in [*given, *settings.hints_topic]}
    kinds: dict[str, Any] = dict.fromkeys(full.cloud_topics, PointCloud2)
    for camera in full.cameras:
        kinds |= {topic: CompressedImage if is_compressed(topic) else Image for topic in camera if topic}
        kinds[camera.camera_info] = CameraInfo

    detections = message_class("vision_msgs/Detection2DArray")
    if full.hints_topic and detections is None:
        raise DccError("hints_topic needs vision_msgs: sudo apt install ros-$ROS_DISTRO-vision-msgs")
    kinds |= dict.fromkeys(full.hints_topic, detections)

    def count_damaged(topic: str, problem: str) -> None:
        counts.update(["received", "malformed"] if topic in full.triggers else [])
        warn(problem)

    def count_lost(is_trigger: bool, messages: int) -> None:
        counts["lost by the middleware"] += messages * is_trigger

    return [
        Subscriber(
            node,
            kind,
            spelling.get(topic, topic),
            receive,
            depth=MAX_OBJECTS if kind is PointCloud2 and not settings.segment else _IMAGE_QUEUE,
            reliability=settings.reliability,
            max_lag=settings.max_latency,
            on_damaged=partial(count_damaged, topic),
            on_lost=partial(count_lost, topic in full.triggers),
        )
        for topic, kind in kinds.items()
    ]
