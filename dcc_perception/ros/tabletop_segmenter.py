"""A node that publishes the objects on a depth camera's table as `objects`, for other nodes to read too."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from dcc_perception.errors import DccError, Notices
from dcc_perception.inputs.capture import NO_FIELD, CaptureReader
from dcc_perception.inputs.envelope import CloudShot, Envelope
from dcc_perception.inputs.pointcloud2 import instance_cloud
from dcc_perception.outputs.geometry import header_of
from dcc_perception.ros.inputs import PlacementInputs, resolve
from dcc_perception.ros.log import Throttled
from dcc_perception.ros.parameters import declare_settings
from dcc_perception.ros.subscriber import Subscriber
from dcc_perception.ros.transport import make
from dcc_perception.stream.locator import Locator
from dcc_perception.stream.settings import NONE
from dcc_perception.stream.splitting import Splitter


class TabletopSegmenter(Node):
    def __init__(self) -> None:
        super().__init__("tabletop_segmenter")
        settings = declare_settings(self, ("scale", "reliability", "sensor_frame"))
        settings = replace(settings, segment=True, tracking=False, upright_frame=NONE)
        settings = settings.with_full_names(partial(resolve, self))
        self._log, self._scale = Throttled(self.get_logger()), settings.scale
        self._locator = Locator(settings)
        self._reader = CaptureReader(settings.scale, NO_FIELD, Notices(self._log.warning))
        self._splitter = Splitter(settings, self._log.warning)
        PlacementInputs(self, settings, self._locator)
        self._objects = self.create_publisher(PointCloud2, "objects", 10)
        # A queue of one: when the camera is quicker than this node, only its newest frame matters.
        Subscriber(self, PointCloud2, "points", self._receive, depth=1, reliability=settings.reliability)

    def _receive(self, envelope: Envelope[Any]) -> None:
        if not self._objects.get_subscription_count():
            return
        try:
            self._publish(CloudShot(envelope, envelope.time))
        except Exception as error:  # One cloud must never take the node down.
            self._log.warning(f"skipped a cloud: {error}")

    def _publish(self, shot: CloudShot) -> None:
        placement = self._locator.locate(shot)
        if placement.refusal:
            raise DccError(placement.refusal)
        cutouts = self._splitter.split(self._reader.read(shot, placement)).cutouts
        points = np.concatenate([np.empty((0, 3)), *(cutout.points for cutout in cutouts)]) / self._scale
        ids = np.repeat(np.arange(len(cutouts)) + 1, [len(cutout.points) for cutout in cutouts])
        header = header_of(make, shot.lead.stamp, shot.lead.frame_id)
        self._objects.publish(instance_cloud(make, header, points, ids))
