"""The gripper that grasps are planned for, in metres: z approaches, and the fingers close along y."""

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.poses import matrix_of, moved
from dcc_perception.results import Grasp

DEFAULT_GRIPPER_WIDTH = 0.085
FINGER_BREADTH = 0.02  # along x
FINGER_THICKNESS = 0.01  # along y
FINGER_LENGTH = 0.05  # from the grasp's position back to the palm
TIP = 0.002  # how far the fingers reach past the position
PALM_BREADTH = 0.04  # along x; along y it spans the fingers at their widest
PALM_LENGTH = 0.05


def outline(grasp: Grasp) -> Floats:
    """The ends of four lines, `[8, 3]`: two open fingers, the palm and the wrist."""
    half, palm = grasp.width / 2, -FINGER_LENGTH
    fingers = [(0, side * half, z) for side in (-1, 1) for z in (TIP, palm)]
    ends = [*fingers, fingers[1], fingers[3], (0, 0, palm), (0, 0, palm - PALM_LENGTH / 2)]
    return moved(np.array(ends), matrix_of(grasp.position, grasp.quaternion))
