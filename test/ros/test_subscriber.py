from time import monotonic, sleep

import numpy as np
import pytest

from test.messages import cloud

rclpy = pytest.importorskip("rclpy", reason="needs rclpy")

from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.subscription import Subscription  # noqa: E402
from sensor_msgs.msg import PointCloud2  # noqa: E402

from dcc_perception.ros.subscriber import Subscriber  # noqa: E402
from dcc_perception.ros.transport import make  # noqa: E402


def test_large_clouds_cannot_pile_up_in_the_middleware_and_their_loss_and_age_are_known():
    context = rclpy.Context()
    context.init(args=[])
    node, executor = rclpy.create_node("reader", context=context), SingleThreadedExecutor(context=context)
    executor.add_node(node)
    heard, lost = [], []
    Subscriber(node, PointCloud2, "large", heard.append, depth=256, max_lag=60, on_lost=lost.append)
    publisher, message = (
        node.create_publisher(PointCloud2, "large", 100),
        cloud(np.ones((700_000, 3)), make=make),
    )

    def spin(seconds):
        end = monotonic() + seconds
        while monotonic() < end:
            executor.spin_once(timeout_sec=0.02)

    try:
        publisher.publish(message)
        spin(1.5)
        for _ in range(12):
            publisher.publish(message)
        sleep(0.5)
        taken = monotonic()
        spin(1)
    finally:
        node.destroy_node()
        context.shutdown()
    assert 1 < len(heard) <= 5
    if not hasattr(Subscription, "CallbackType"):
        pytest.skip("Humble's rclpy gives a callback neither a message's number nor its time of arrival")
    assert len(heard) + sum(lost) == 13
    assert taken - heard[-1].time > 0.4
