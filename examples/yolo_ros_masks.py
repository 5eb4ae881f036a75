"""Turns yolo_ros's detections into the node's `mask_topic` and `hints_topic`.

docs/appearance.md shows how to connect them. yolo_ros must run a segmentation model.
"""

from array import array
from contextlib import suppress

import rclpy
from PIL import Image as Canvas
from PIL import ImageDraw
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose
from yolo_msgs.msg import Detection, DetectionArray


class YoloMasks(Node):
    def __init__(self) -> None:
        super().__init__("yolo_masks")
        self._size: tuple[int, int] | None = None
        self._masks = self.create_publisher(Image, "mask", 10)
        self._hints = self.create_publisher(Detection2DArray, "hints", 10)
        self.create_subscription(CameraInfo, "camera_info", self._on_camera, qos_profile_sensor_data)
        self.create_subscription(DetectionArray, "yolo/detections", self._on_detections, 10)

    def _on_camera(self, message: CameraInfo) -> None:
        self._size = message.width, message.height

    def _on_detections(self, message: DetectionArray) -> None:
        if self._size is None:
            return
        canvas = Canvas.new("L", self._size)
        # Large objects first, so that a mug is painted over the table it stands on.
        detections = sorted(message.detections, key=lambda each: -each.bbox.size.x * each.bbox.size.y)
        hints = Detection2DArray(header=message.header)
        for instance, detection in enumerate(detections[:255], 1):
            hints.detections.append(as_hint(detection, instance))
            outline = [(corner.x, corner.y) for corner in detection.mask.data]
            if len(outline) > 2:
                ImageDraw.Draw(canvas).polygon(outline, fill=instance)
        width, height = self._size
        mask = Image(header=message.header, width=width, height=height, step=width, encoding="mono8")
        mask.data = array("B", canvas.tobytes())
        # The hints go first, so that they are there when the mask is answered.
        self._hints.publish(hints)
        self._masks.publish(mask)


def as_hint(detection: Detection, instance: int) -> Detection2D:
    guess = ObjectHypothesisWithPose()
    guess.hypothesis.class_id, guess.hypothesis.score = detection.class_name, detection.score
    hint, box = Detection2D(id=str(instance), results=[guess]), detection.bbox
    hint.bbox.center.position.x, hint.bbox.center.position.y = box.center.position.x, box.center.position.y
    hint.bbox.size_x, hint.bbox.size_y = box.size.x, box.size.y
    return hint


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(YoloMasks())
