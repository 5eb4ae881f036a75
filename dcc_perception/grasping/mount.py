"""How a gripper is bolted on and driven: what a planner needs beside its shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import pi

from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats
from dcc_perception.geometry.poses import inverse, matrix_of
from dcc_perception.grasping.gripper import Gripper, preset_name
from dcc_perception.results import Grasp

# The joints, a joint's value when closed and when open, and a grasp's frame in the parent link.
_PRESETS = {
    "franka_hand": (("panda_finger_joint1", "panda_finger_joint2"), (), (0, 0, 0.1034, 0, 0, -pi / 4)),
    "robotiq_2f85": (("robotiq_85_left_knuckle_joint",), (0.8, 0.0), (0, 0, 0.145, 0, 0, pi / 2)),
}
_SLIDING = ("left_finger_joint", "right_finger_joint"), (), ()


@dataclass(frozen=True, eq=False)
class Mount:
    joints: Sequence[str]
    closed: float
    per_metre: float  # of the width between the fingers
    to_grasp: Floats  # [4, 4], from the parent link's frame to a grasp's

    @classmethod
    def of(
        cls, name: str, gripper: Gripper, joints: Sequence[str], travel: Sequence[float], tcp: Sequence[float]
    ) -> "Mount":
        """What is empty is the preset's. `tcp` is x, y, z, roll, pitch and yaw, as in a URDF."""
        own_joints, own_travel, own_tcp = _PRESETS.get(preset_name(name), _SLIDING)
        closed, opened = travel or own_travel or (0.0, gripper.opening / 2)
        tcp = tcp or own_tcp or (0, 0, gripper.finger_length + gripper.palm_length, 0, 0, 0)
        to_parent = matrix_of(tcp[:3], Rotation.from_euler("xyz", tcp[3:]).as_quat())
        return cls(joints or own_joints, closed, (opened - closed) / gripper.opening, inverse(to_parent))

    def parent_pose(self, grasp: Grasp) -> Floats:
        return matrix_of(grasp.position, grasp.quaternion) @ self.to_grasp

    def posture(self, width: float) -> list[float]:
        return [self.closed + self.per_metre * width] * len(self.joints)
