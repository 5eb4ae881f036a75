"""Points, ids, colour and the camera's pose, from messages, files and bags. No ROS is needed."""
