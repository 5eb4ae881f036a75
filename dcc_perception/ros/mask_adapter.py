"""A node that turns aligned depth and an instance-mask image into `objects`."""

from collections import deque
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from dcc_perception.errors import DccError
from dcc_perception.inputs.depth import masked_points
from dcc_perception.inputs.pointcloud2 import instance_cloud
from dcc_perception.inputs.transforms import SECOND, nanoseconds
from dcc_perception.ros.log import Throttled
from dcc_perception.ros.parameters import declare
from dcc_perception.ros.subscriber import Subscriber
from dcc_perception.ros.transport import make

# A mask can trail its depth image by a slow segmenter's whole delay: two seconds at 30 Hz.
_DEPTH_IMAGES = 60
_WAITING_MASKS = 10


class MaskAdapter(Node):
    def __init__(self) -> None:
        super().__init__("mask_adapter")
        description = "Seconds by which a mask's stamp may differ from its depth image's."
        self._max_skew = float(declare(self, "max_skew", 0.02, description, (0, 1))) * SECOND
        self._log = Throttled(self.get_logger())
        self._camera: Any = None
        self._depths: deque[Any] = deque(maxlen=_DEPTH_IMAGES)
        self._masks: deque[Any] = deque()
        self._objects = self.create_publisher(PointCloud2, "objects", 10)
        Subscriber(self, CameraInfo, "camera_info", self._on_camera, depth=5)
        Subscriber(self, Image, "depth", self._on_depth, depth=5)
        Subscriber(self, Image, "mask", self._on_mask, depth=5)

    def _on_camera(self, message: Any) -> None:
        self._camera = message
        self._pair()

    def _on_depth(self, message: Any) -> None:
        self._depths.append(message)
        self._pair()

    def _on_mask(self, message: Any) -> None:
        self._masks.append(message)
        self._pair()
        if len(self._masks) > _WAITING_MASKS:
            self._masks.popleft()
            lacking = "depth image within max_skew of its stamp" if self._camera else "camera_info"
            self._log.warning(f"dropped a mask: no {lacking}")

    def _pair(self) -> None:
        if self._camera is None or not self._depths:
            return
        for mask in list(self._masks):
            stamp = nanoseconds(mask.header.stamp)
            skews = [abs(nanoseconds(depth.header.stamp) - stamp) for depth in self._depths]
            if min(skews) <= self._max_skew:
                self._masks = deque(other for other in self._masks if other is not mask)
                self._publish(self._depths[skews.index(min(skews))], mask)

    def _publish(self, depth: Any, mask: Any) -> None:
        try:
            points, ids = masked_points(depth, self._camera, mask)
        except DccError as error:
            self._log.warning(f"skipped a mask: {error}")
            return
        self._objects.publish(instance_cloud(make, depth.header, points, ids))
