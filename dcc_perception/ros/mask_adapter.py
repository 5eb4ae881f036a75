"""A node that turns aligned depth and an instance-mask image into `objects`, for other nodes to read too."""

from time import monotonic
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from dcc_perception.camera import CameraPose, DepthImage
from dcc_perception.errors import DccError, Notices
from dcc_perception.inputs.envelope import Envelope, Messages
from dcc_perception.inputs.frames import FrameReader
from dcc_perception.inputs.pairing import MAX_SKEW, CameraTopics, ImagePairing
from dcc_perception.inputs.pointcloud2 import instance_cloud
from dcc_perception.outputs.geometry import header_of
from dcc_perception.ros.inputs import resolve
from dcc_perception.ros.log import Throttled
from dcc_perception.ros.parameters import declare
from dcc_perception.ros.subscriber import Subscriber
from dcc_perception.ros.transport import make, wall_clock

_INPUTS = {"depth": Image, "camera_info": CameraInfo, "mask": Image}


class MaskAdapter(Node):
    def __init__(self) -> None:
        super().__init__("mask_adapter")
        description = "Seconds by which a mask's stamp may differ from its depth image's."
        max_skew = float(declare(self, "max_skew", MAX_SKEW, description, (0, 1)))
        self._log = Throttled(self.get_logger())
        self._reader = FrameReader(1.0, "", Notices(self._log.warning))
        topics = CameraTopics(*(resolve(self, name) for name in _INPUTS))
        self._pairing = ImagePairing(topics, self._log.warning, max_skew)
        self._objects = self.create_publisher(PointCloud2, "objects", 10)
        for name, kind in _INPUTS.items():
            Subscriber(self, kind, name, self._receive, depth=5)
        self.create_timer(0.05, self._publish_ready, clock=wall_clock())

    def _receive(self, envelope: Envelope[Any]) -> None:
        self._pairing.add(envelope)
        self._publish_ready()

    def _publish_ready(self) -> None:
        for messages in self._pairing.ready(monotonic()):
            try:
                self._publish(messages)
            except DccError as error:
                self._log.warning(f"skipped a mask: {error}")

    def _publish(self, messages: Messages) -> None:
        frame = self._reader.read(messages, CameraPose())
        assert isinstance(frame.geometry, DepthImage) and frame.ids is not None
        rows = frame.geometry.with_reading(np.flatnonzero(frame.ids > 0))
        header = header_of(make, frame.stamp, frame.frame_id)
        self._objects.publish(instance_cloud(make, header, frame.points(rows), frame.ids[rows]))
