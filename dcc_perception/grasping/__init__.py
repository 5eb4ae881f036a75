"""Grasps for a parallel gripper, from one view of an object and what lies around it."""

from dcc_perception.grasping.gripper import Gripper, outline
from dcc_perception.grasping.planner import with_grasps

__all__ = ["Gripper", "outline", "with_grasps"]
