"""The node's subscriptions. Callbacks only enqueue: waiting in one would block TF itself."""

from functools import partial
from time import monotonic
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu, PointCloud2

from dcc_perception.errors import DccError
from dcc_perception.ros.log import Throttled
from dcc_perception.ros.subscriber import Subscriber
from dcc_perception.ros.transport import STATIC_TF, message_class
from dcc_perception.segmentation.instances import MAX_OBJECTS
from dcc_perception.stream.backlog import Arrival, Backlog
from dcc_perception.stream.poses import PoseSource
from dcc_perception.stream.settings import Settings
from dcc_perception.stream.statistics import Statistics


def resolve(node: Any, topic: str) -> str:
    try:
        return str(node.resolve_topic_name(topic))
    except (InvalidTopicNameException, RuntimeError, ValueError) as error:
        raise DccError(f"{topic!r} is not a valid topic name") from error


def subscribe_to_poses(node: Any, settings: Settings, poses: PoseSource) -> list[Any]:
    subscriptions = []
    transforms = message_class("tf2_msgs/TFMessage")
    if poses.needs_tf and transforms:
        for topic, qos, static in (("/tf", 100, False), ("/tf_static", STATIC_TF, True)):
            callback = partial(poses.add_transforms, static=static)
            subscriptions.append(node.create_subscription(transforms, topic, callback, qos))
    elif poses.gravity == "tf" or settings.sensor_frame:
        node.get_logger().warning("tf2_msgs is not installed, so TF is not heard; set up or imu_topic")
    if settings.imu_topic:
        topic = resolve(node, settings.imu_topic)
        subscriptions.append(node.create_subscription(Imu, topic, poses.add_imu, qos_profile_sensor_data))
    return subscriptions


def subscribe_to_clouds(
    node: Any, settings: Settings, poses: PoseSource, backlog: Backlog, statistics: Statistics
) -> list[Subscriber]:
    def enqueue(topic: str, message: Any) -> None:
        statistics.counts["received"] += 1
        backlog.put(Arrival(topic, message, monotonic(), poses.lookup(message.header)))

    log = Throttled(node.get_logger())

    def count_damaged(problem: str) -> None:
        statistics.counts.update(["received", "malformed"])
        log.warning(problem)

    topics = {resolve(node, topic): topic for topic in settings.topics}
    return [
        Subscriber(
            node,
            PointCloud2,
            topic,
            partial(enqueue, name),
            depth=MAX_OBJECTS,
            reliability=settings.reliability,
            on_damaged=count_damaged,
        )
        for name, topic in topics.items()
    ]
