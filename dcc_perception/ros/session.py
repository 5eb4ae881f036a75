"""The real node in a process of its own, with a client to talk to it: for `dcc demo` and `dcc bench`."""

import os
import random
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from time import monotonic
from typing import Any, TypeVar

import rclpy
from rclpy.executors import SingleThreadedExecutor

from dcc_perception.errors import DccError
from dcc_perception.outputs.topics import LATCHED_OUTPUTS, OUTPUTS
from dcc_perception.ros.transport import LATCHED, message_class

_Session = TypeVar("_Session", bound="NodeSession")


def start_process(
    executable: str, namespace: str, parameters: Mapping[str, object], **options: Any
) -> "subprocess.Popen[Any]":
    command = [sys.executable, "-c", f"from dcc_perception.ros.main import {executable}; {executable}()"]
    command += ["--ros-args", "-r", f"__ns:={namespace}"]
    for name, value in parameters.items():
        quoted = "'{}'".format(value.replace("'", "''")) if isinstance(value, str) else value
        command += ["-p", f"{name}:={quoted}"]
    return subprocess.Popen(command, **options)


class NodeSession:
    """It stays on this machine, in a namespace of its own, away from any robot's topics."""

    def __init__(self, parameters: Mapping[str, object], outputs: Sequence[str], **options: Any) -> None:
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        if os.environ.get("ROS_DISTRO") == "humble":
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        os.environ.setdefault("ROS_DOMAIN_ID", str(random.randint(60, 100)))
        self.namespace = f"/dcc_{random.getrandbits(32):08x}"
        self._context = rclpy.Context()
        self._context.init(args=[])
        self.node = rclpy.create_node("client", namespace=self.namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.received: dict[str, list[Any]] = defaultdict(list)
        self.objects = self.node.create_publisher(message_class("sensor_msgs/PointCloud2"), "objects", 256)
        self._subscriptions = [
            self.node.create_subscription(
                message_class(OUTPUTS[name]),
                f"dcc/{name}",
                self.received[name].append,
                LATCHED if name in LATCHED_OUTPUTS else 512,
            )
            for name in outputs
        ]
        self.process = start_process("dcc_node", self.namespace, parameters, **options)

    def __enter__(self: _Session) -> _Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def wait_until(self, condition: Callable[[], object], what: str, seconds: float = 90) -> None:
        deadline = monotonic() + seconds
        while not condition():
            if self.process.poll() is not None:
                raise DccError(f"the node ended while waiting for {what}")
            if monotonic() > deadline:
                raise DccError(f"gave up waiting for {what} after {seconds:g} s")
            self._executor.spin_once(timeout_sec=0.02)

    def wait_for_node(self, is_heard: Callable[[], object] | None = None) -> None:
        """`is_heard` says whether it has subscribed, if the input is not `objects`."""

        def connected() -> bool:
            heard = all(self.node.count_publishers(each.topic_name) for each in self._subscriptions)
            return heard and bool((is_heard or self.objects.get_subscription_count)())

        self.wait_until(connected, "the node to start")

    def call(self, kind: Any, name: str, request: Any) -> Any:
        """One of the node's services."""
        client = self.node.create_client(kind, f"dcc/{name}")
        self.wait_until(client.service_is_ready, name)
        answer = client.call_async(request)
        self.wait_until(answer.done, name)
        self.node.destroy_client(client)
        return answer.result()
