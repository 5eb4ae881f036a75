"""A frame for RViz that needs no robot: under the objects, with z up and x away from the camera."""

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.poses import inverse, quaternion_of
from dcc_perception.geometry.vectors import cross
from dcc_perception.inputs.message_types import Make, Message
from dcc_perception.outputs.geometry import header_of, xyz_of
from dcc_perception.scene import Scene

_AHEAD = 0.8  # metres from the origin to the objects, where config/dcc.rviz looks
_TILTED, _MOVED = np.cos(np.radians(5)), 0.4  # after which the frame is laid anew


class View:
    def __init__(self, make: Make, name: str) -> None:
        self._make, self._name = make, name
        self._pose: Floats | None = None  # in the fixed frame

    def transforms(self, scene: Scene) -> Message:
        make, pose = self._make, scene.pose
        wanted, held = pose.to_fixed @ _under_objects(scene), self._pose
        if held is None or (scene.found and not _is_near(held, wanted)):
            held = wanted
            self._pose = wanted if scene.found else None
        matrix = inverse(pose.to_fixed) @ held
        matrix = matrix if pose.to_target is None else pose.to_target @ matrix
        turn = make(
            "geometry_msgs/Quaternion", **dict(zip("xyzw", quaternion_of(matrix[:3, :3]), strict=True))
        )
        shift = xyz_of(make, "Vector3", matrix[:3, 3].tolist())
        link = make(
            "geometry_msgs/TransformStamped",
            header=header_of(make, scene.stamp, scene.frame_id),
            child_frame_id=self._name,
            transform=make("geometry_msgs/Transform", translation=shift, rotation=turn),
        )
        return make("tf2_msgs/TFMessage", transforms=[link])


def _is_near(one: Floats, other: Floats) -> bool:
    return bool(one[:3, 2] @ other[:3, 2] > _TILTED and np.linalg.norm(one[:3, 3] - other[:3, 3]) < _MOVED)


def _under_objects(scene: Scene) -> Floats:
    """`[4, 4]`, in the input's frame, which is taken to be optical."""
    up = scene.pose.up
    z = np.array([0.0, -1, 0]) if up is None else up / np.linalg.norm(up)
    # The picture's right stays the view's right, also when the camera looks straight down.
    x = cross(z, np.eye(3)[0 if abs(z[0]) < 0.9 else 1])
    x /= np.linalg.norm(x)
    boxes = [box for found in scene.found if (box := found.recognition.box)]
    feet = [box.center - z * box.size[2] / 2 for box in boxes] or [np.array([0, 0, _AHEAD])]
    pose = np.eye(4)
    pose[:3] = np.stack([x, cross(z, x), z, np.median(feet, axis=0) - _AHEAD * x], axis=1)
    return pose
