"""Grasps for a parallel gripper, from one view of an object and its parts."""

from dcc_perception.grasping.gripper import DEFAULT_GRIPPER_WIDTH, outline
from dcc_perception.grasping.planner import with_grasps

__all__ = ["DEFAULT_GRIPPER_WIDTH", "outline", "with_grasps"]
