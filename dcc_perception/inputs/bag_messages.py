"""ROS 2 message types for bags, with no ROS installed."""

from functools import cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

# The wire layout of vision_msgs 4, which rosbags does not bundle.
VISION_MSGS = {
    "ObjectHypothesis": "string class_id; float64 score",
    "ObjectHypothesisWithPose": "vision_msgs/ObjectHypothesis hypothesis; "
    "geometry_msgs/PoseWithCovariance pose",
    "BoundingBox3D": "geometry_msgs/Pose center; geometry_msgs/Vector3 size",
    "Detection3D": "std_msgs/Header header; vision_msgs/ObjectHypothesisWithPose[] results; "
    "vision_msgs/BoundingBox3D bbox; string id",
    "Detection3DArray": "std_msgs/Header header; vision_msgs/Detection3D[] detections",
    "Point2D": "float64 x; float64 y",
    "Pose2D": "vision_msgs/Point2D position; float64 theta",
    "BoundingBox2D": "vision_msgs/Pose2D center; float64 size_x; float64 size_y",
    "Detection2D": "std_msgs/Header header; vision_msgs/ObjectHypothesisWithPose[] results; "
    "vision_msgs/BoundingBox2D bbox; string id",
    "Detection2DArray": "std_msgs/Header header; vision_msgs/Detection2D[] detections",
    "VisionClass": "uint16 class_id; string class_name",
    "LabelInfo": "std_msgs/Header header; vision_msgs/VisionClass[] class_map; float32 threshold",
}


@cache
def typestore() -> Any:
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, layout in VISION_MSGS.items():
        store.register(get_types_from_msg(layout.replace("; ", "\n"), f"vision_msgs/msg/{name}"))
    return store


def make(message_type: str, /, **fields: Any) -> Any:
    """A message whose other fields hold what rclpy would put there."""
    kind = message_type if "/msg/" in message_type else message_type.replace("/", "/msg/")
    if kind == "geometry_msgs/msg/Quaternion":
        fields.setdefault("w", 1.0)
    blanks = {name: _blank(layout) for name, layout in typestore().fielddefs[kind][1] if name not in fields}
    return typestore().types[kind](**blanks, **fields)


def _blank(layout: Any) -> Any:
    node, detail = layout
    if node == Nodetype.NAME:
        return make(detail)
    if node == Nodetype.BASE:
        return {"string": "", "bool": False}.get(detail[0], 0)
    (item_node, item), length = detail
    numeric = item_node == Nodetype.BASE and item[0] != "string"
    return np.zeros(length if node == Nodetype.ARRAY else 0, item[0]) if numeric else []
