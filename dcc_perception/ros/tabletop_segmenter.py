"""A node that cuts a depth camera's cloud into the objects on its table."""

from dataclasses import replace
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from dcc_perception.inputs.pointcloud2 import Cloud, instance_cloud
from dcc_perception.ros.inputs import subscribe_to_poses
from dcc_perception.ros.log import Throttled
from dcc_perception.ros.parameters import declare_settings
from dcc_perception.ros.subscriber import Subscriber
from dcc_perception.ros.transport import make
from dcc_perception.segmentation.tabletop import segment_tabletop
from dcc_perception.stream.poses import PoseSource
from dcc_perception.stream.settings import NONE


class TabletopSegmenter(Node):
    def __init__(self) -> None:
        super().__init__("tabletop_segmenter")
        settings = replace(
            declare_settings(self, ("scale", "reliability", "sensor_frame")), upright_frame=NONE
        )
        self._poses = PoseSource(settings)
        subscribe_to_poses(self, settings, self._poses)
        self._scale = settings.scale
        self._log = Throttled(self.get_logger())
        self._objects = self.create_publisher(PointCloud2, "objects", 10)
        # A queue of one: when the camera is quicker than this node, only its newest frame matters.
        Subscriber(self, PointCloud2, "points", self._on_cloud, depth=1, reliability=settings.reliability)

    def _on_cloud(self, message: Any) -> None:
        if not self._objects.get_subscription_count():
            return
        try:
            points = Cloud(message).points()
            ids = segment_tabletop(points * self._scale, self._poses.camera_position(message.header))
        except Exception as error:  # One cloud must never take the node down.
            self._log.warning(f"skipped a cloud: {error}")
            return
        self._objects.publish(instance_cloud(make, message.header, points[ids > 0], ids[ids > 0]))
