"""A node that plays the generated frame in place of a camera, and logs the answers as they change."""

import json

from rclpy.node import Node
from std_msgs.msg import String

from dcc_perception.outputs.text import describe_grasp, describe_parts
from dcc_perception.resources import demo_frame
from dcc_perception.ros.played_camera import PlayedCamera


class DemoCamera(Node):
    def __init__(self) -> None:
        super().__init__("demo_camera")
        self._frame, self._camera = demo_frame(), PlayedCamera(self)
        self._said: dict[int, str] = {}  # by object
        self.create_subscription(String, "dcc/labels", self._on_label, 100)
        self.create_timer(0.5, self._publish)

    def _publish(self) -> None:
        arrays = (self._frame[name] for name in ("depth", "colour", "K", "pose"))
        self._camera.show(self.get_clock().now().nanoseconds, *arrays)

    def _on_label(self, message: String) -> None:
        answer = json.loads(message.data)
        number, label = answer["track"] or answer["instance"], answer["label"]
        if self._said.get(number) != label:
            self._said[number] = label
            name = f"{number:>2} {label:<11} {answer['confidence']:.2f}"
            self.get_logger().info(f"{name}  grasp: {describe_grasp(answer):<17}  {describe_parts(answer)}")
