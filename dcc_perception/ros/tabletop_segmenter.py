"""A node that cuts a depth camera's cloud into the objects on its table."""

from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from dcc_perception.errors import DccError
from dcc_perception.io.pointcloud2 import Cloud
from dcc_perception.ros.log import Throttled
from dcc_perception.ros.parameters import declare_settings
from dcc_perception.ros.transport import Subscriber, make
from dcc_perception.segmentation.tabletop import load_open3d, segment_tabletop
from dcc_perception.stream.messages import instance_cloud


class TabletopSegmenter(Node):
    def __init__(self) -> None:
        super().__init__("tabletop_segmenter")
        load_open3d()
        settings = declare_settings(self, ("scale", "reliability"))
        self._scale, self._log = settings.scale, Throttled(self.get_logger())
        self._objects = self.create_publisher(PointCloud2, "objects", 10)
        # A queue of one: when the camera is quicker than this node, only its newest frame matters.
        Subscriber(self, PointCloud2, "points", self._on_cloud, depth=1, reliability=settings.reliability)

    def _on_cloud(self, message: Any) -> None:
        if not self._objects.get_subscription_count():
            return
        try:
            points = Cloud(message).points()
        except DccError as error:
            self._log.warning(f"skipped a cloud: {error}")
            return
        ids = segment_tabletop(points * self._scale)
        self._objects.publish(instance_cloud(make, message.header, points[ids > 0], ids[ids > 0]))
