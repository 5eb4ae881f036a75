"""Prints where each mug's handle is, from the node's coloured cloud.

ros2 launch dcc_perception dcc.launch.py demo:=true
python3 examples/find_handle.py
"""

import json
from contextlib import suppress

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2
from sensor_msgs_py import point_cloud2
from std_msgs.msg import String


class HandleFinder(Node):
    def __init__(self) -> None:
        super().__init__("handle_finder")
        self._ids: dict[str, dict[str, int]] = {}
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(String, "dcc/names", self._on_names, latched)
        self.create_subscription(PointCloud2, "dcc/parts", self._on_parts, 10)

    def _on_names(self, message: String) -> None:
        names = json.loads(message.data)
        self._ids = {
            kind: {name: int(key) for key, name in names[kind].items()} for kind in ("classes", "parts")
        }

    def _on_parts(self, message: PointCloud2) -> None:
        if "mug" not in self._ids.get("classes", {}):
            return
        points = point_cloud2.read_points(message)
        mugs = points[points["class_id"] == self._ids["classes"]["mug"]]
        for instance in np.unique(mugs["instance"]):
            handle = mugs[(mugs["instance"] == instance) & (mugs["part_id"] == self._ids["parts"]["handle"])]
            if len(handle):
                x, y, z = (handle[axis].mean() for axis in "xyz")
                self.get_logger().info(
                    f"mug {instance}: handle at {x:.3f} {y:.3f} {z:.3f} in {message.header.frame_id}"
                )
            else:
                self.get_logger().info(f"mug {instance}: its handle is hidden; look from another side")


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(HandleFinder())
