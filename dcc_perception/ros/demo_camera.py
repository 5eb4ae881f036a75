"""A node that publishes the bundled scene, in place of a camera and a segmenter."""

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from dcc_perception.inputs.pointcloud2 import instance_cloud
from dcc_perception.resources import DEMO_SCENE, shipped
from dcc_perception.ros.transport import make


class DemoCamera(Node):
    def __init__(self) -> None:
        super().__init__("demo_camera")
        with np.load(shipped(DEMO_SCENE)) as scene:
            header = Header(frame_id="base_link")
            self._cloud = instance_cloud(make, header, scene["points"], scene["instance"])
        self._objects = self.create_publisher(PointCloud2, "objects", 10)
        self.create_timer(0.5, self._publish)

    def _publish(self) -> None:
        self._cloud.header.stamp = self.get_clock().now().to_msg()
        self._objects.publish(self._cloud)
