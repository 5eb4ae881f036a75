"""Prints the grasp for the handle of each mug and knife, in the robot's frame.

ros2 launch dcc_perception dcc.launch.py demo:=true target_frame:=base_link
python3 examples/find_handle.py

pick_mug.py does the same with MoveIt's messages.
"""

import json
from contextlib import suppress
from typing import Any

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String

WANTED = ("mug", "knife")


class HandleFinder(Node):
    def __init__(self) -> None:
        super().__init__("handle_finder")
        self.create_subscription(String, "dcc/labels", self._on_label, 100)

    def _on_label(self, message: String) -> None:
        found = json.loads(message.data)
        if found["label"] in WANTED:
            self.get_logger().info(f"{found['label']} {found['track']}: {advice(found)}")


def advice(found: dict[str, Any]) -> str:
    handle = next((part for part in found["parts"] if part["name"] == "handle"), None)
    if handle is None:
        return "its handle is hidden; look from another side"
    if not handle["grasps"]:
        return "no grasp on its handle is safe from here"
    grasp = handle["grasps"][0]
    position, quaternion = (
        " ".join(f"{value:.3f}" for value in grasp[key]) for key in ("position", "quaternion")
    )
    return (
        f"grasp its handle at {position} in {found['frame_id']}, "
        f"turned by {quaternion}, with the fingers {grasp['width']:.3f} m apart"
    )


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(HandleFinder())
