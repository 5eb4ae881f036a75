"""Results as messages, bags, files and pictures. No ROS is needed."""
