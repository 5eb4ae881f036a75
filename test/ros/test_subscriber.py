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


@pytest.fixture
def node():
    context = rclpy.Context()
    context.init(args=[])
    node, executor = rclpy.create_node("reader", context=context), SingleThreadedExecutor(context=context)
    executor.add_node(node)
    yield node
    node.destroy_node()
    context.shutdown()


def spin(node, seconds):
    end = monotonic() + seconds
    while monotonic() < end:
        node.executor.spin_once(timeout_sec=0.02)


def test_large_clouds_cannot_pile_up_in_the_middleware_and_their_loss_and_age_are_known(node):
    heard, lost = [], []
    Subscriber(node, PointCloud2, "large", heard.append, depth=256, max_lag=60, on_lost=lost.append)
    publisher = node.create_publisher(PointCloud2, "large", 100)
    message = cloud(np.ones((700_000, 3)), make=make)
    publisher.publish(message)
    spin(node, 1.5)
    for _ in range(12):
        publisher.publish(message)
    sleep(0.5)
    taken = monotonic()
    spin(node, 1)
    assert 1 < len(heard) <= 5
    if not hasattr(Subscription, "CallbackType"):
        pytest.skip("Humble's rclpy gives a callback neither a message's number nor its time of arrival")
    assert len(heard) + sum(lost) == 13
    assert taken - heard[-1].time > 0.4


def test_a_reader_that_is_always_ready_with_nothing_is_replaced_and_no_message_is_blamed(node):
    heard, damaged = [], []
    Subscriber(node, PointCloud2, "stuck", heard.append, depth=5, on_damaged=damaged.append)
    publisher, stuck = node.create_publisher(PointCloud2, "stuck", 10), next(node.subscriptions)
    # Fast DDS gets stuck only by a race, and this is what rclpy then passes on, without end.
    for _ in range(2000):
        stuck.callback(b"", info={})
    assert len(list(node.subscriptions)) == 4
    for _ in range(2):
        publisher.publish(cloud(np.ones((50, 3)), make=make))
        spin(node, 0.8)
    assert len(heard) == 2 and not damaged
    assert stuck not in node.subscriptions and len(list(node.subscriptions)) == 2
