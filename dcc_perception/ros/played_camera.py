"""Publishes arrays as a driver would."""

from typing import Any

from dcc_perception.arrays import Colours, Floats, Ints
from dcc_perception.outputs.camera_messages import camera_info_of, image_of, link_of
from dcc_perception.outputs.geometry import header_of
from dcc_perception.ros.launch_inputs import DEMO_INPUTS
from dcc_perception.ros.transport import make, message_class

OPTICAL = "demo_optical_frame"


class PlayedCamera:
    """On the topics of DEMO_INPUTS. TF places it in base_link, where tf2_msgs is installed."""

    def __init__(self, node: Any) -> None:
        image, info = message_class("sensor_msgs/Image"), message_class("sensor_msgs/CameraInfo")
        self._depth = node.create_publisher(image, DEMO_INPUTS["depth_topic"], 5)
        self._colour = node.create_publisher(image, DEMO_INPUTS["image_topic"], 5)
        self._info = node.create_publisher(info, DEMO_INPUTS["camera_info_topic"], 5)
        links = message_class("tf2_msgs/TFMessage")
        self._tf = links and node.create_publisher(links, "/tf", 100)

    def is_heard(self) -> bool:
        publishers = filter(None, (self._depth, self._colour, self._info, self._tf))
        return all(each.get_subscription_count() for each in publishers)

    def show(self, stamp: int, depth: Ints, colour: Colours, intrinsics: Floats, pose: Floats) -> None:
        header = header_of(make, stamp, OPTICAL)
        if self._tf:
            link = link_of(make, header_of(make, stamp, "base_link"), OPTICAL, pose)
            self._tf.publish(make("tf2_msgs/TFMessage", transforms=[link]))
        self._info.publish(camera_info_of(make, header, intrinsics, depth.shape))
        self._colour.publish(image_of(make, header, colour))
        self._depth.publish(image_of(make, header, depth))
