"""From ROS messages to ROS messages, with no ROS: what the node and replay share."""
