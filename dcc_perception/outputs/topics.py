"""The node's output topics, under its own name, and their types."""

OUTPUTS = {
    "labels": "std_msgs/String",
    "parts": "sensor_msgs/PointCloud2",
    "markers": "visualization_msgs/MarkerArray",
    "backdrop": "sensor_msgs/PointCloud2",
    "grasps": "geometry_msgs/PoseArray",
    "names": "std_msgs/String",
    "detections": "vision_msgs/Detection3DArray",
    "part_detections": "vision_msgs/Detection3DArray",
    "label_info": "vision_msgs/LabelInfo",
}
LATCHED_OUTPUTS = ("names", "label_info")
