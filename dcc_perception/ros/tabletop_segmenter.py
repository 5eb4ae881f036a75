"""A node that publishes the objects in a depth camera's cloud as `objects`, for other nodes to read too."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from dcc_perception.errors import DccError, Notices
from dcc_perception.inputs.envelope import Envelope, Messages
from dcc_perception.inputs.frames import NO_FIELD, FrameReader
from dcc_perception.inputs.pointcloud2 import instance_cloud
from dcc_perception.model.device import choose_device
from dcc_perception.outputs.geometry import header_of
from dcc_perception.parameters import NONE
from dcc_perception.ros.inputs import PoseInputs, resolve
from dcc_perception.ros.log import Throttled
from dcc_perception.ros.parameters import declare_settings
from dcc_perception.ros.subscriber import Subscriber
from dcc_perception.ros.transport import make
from dcc_perception.segmentation.segmenter import Segmenter
from dcc_perception.stream.locator import Locator


class TabletopSegmenter(Node):
    def __init__(self) -> None:
        super().__init__("tabletop_segmenter")
        settings = declare_settings(self, ("scale", "reliability", "sensor_frame", "device", "threads"))
        settings = replace(settings, segment=True, tracking=False, upright_frame=NONE)
        settings = settings.with_full_names(partial(resolve, self))
        self._log, self._scale = Throttled(self.get_logger()), settings.scale
        self._locator = Locator(settings)
        self._reader = FrameReader(settings.scale, NO_FIELD, Notices(self._log.warning), segment=True)
        self._segmenter = Segmenter(
            (), Notices(self._log.warning), choose_device(settings.device), settings.threads
        )
        PoseInputs(self, settings, self._locator)
        self._objects = self.create_publisher(PointCloud2, "objects", 10)
        # A queue of one: when the camera is quicker than this node, only its newest frame matters.
        Subscriber(self, PointCloud2, "points", self._receive, depth=1, reliability=settings.reliability)

    def _receive(self, envelope: Envelope[Any]) -> None:
        if not self._objects.get_subscription_count():
            return
        try:
            self._publish(Messages(envelope, envelope.time))
        except Exception as error:  # One cloud must never take the node down.
            self._log.warning(f"skipped a cloud: {error}")

    def _publish(self, messages: Messages) -> None:
        pose = self._locator.locate(messages)
        if pose.refusal:
            raise DccError(pose.refusal)
        segments, _ = self._segmenter.segments(self._reader.read(messages, pose))
        points = np.concatenate([np.empty((0, 3)), *(segment.points for segment in segments)]) / self._scale
        ids = np.repeat(np.arange(len(segments)) + 1, [len(segment.points) for segment in segments])
        header = header_of(make, messages.lead.stamp, messages.lead.frame_id)
        self._objects.publish(instance_cloud(make, header, points, ids))
