"""Bytes in and out: PointCloud2, cloud files, bags and transforms. No ROS is needed."""
