"""A frame for RViz that needs no robot: under the objects, with z up and x away from the camera."""

from textwrap import fill

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.vectors import cross, lengths
from dcc_perception.inputs.message_types import Make, Message
from dcc_perception.outputs.camera_messages import link_of
from dcc_perception.outputs.geometry import header_of
from dcc_perception.outputs.markers import DELETE, text_marker
from dcc_perception.scene import Scene

_TILTED, _MOVED, _SAME = np.cos(np.radians(5)), 0.4, 1e-4  # after which the frame is laid anew; or sent
_SAMPLES = 500
_NOTICE_AT, _LETTERS, _COLUMNS, _LONGEST, _AMBER = (0.0, 0.0, 0.3), 0.04, 56, 400, (255, 200, 70)


class View:
    """Its links are static, so that RViz can draw whatever has any stamp. The first camera places it."""

    def __init__(self, make: Make, name: str) -> None:
        self._make, self._name = make, name
        self._topic, self._fixed_frame, self._is_settled = "", "", False
        self._pose = np.eye(4)  # in the fixed frame
        self._link: tuple[str, Floats] | None = None

    def transforms(self) -> Message:
        """It has a child, so that TF knows it before any frame has come."""
        links = [self._stamped(self._name, f"{self._name}_origin", np.eye(4))]
        links += [self._stamped(self._link[0], self._name, self._link[1])] if self._link else []
        return self._make("tf2_msgs/TFMessage", transforms=links)

    def follow(self, scene: Scene) -> bool:
        """Whether its link has changed."""
        pose, self._topic = scene.pose, self._topic or scene.topic
        if scene.topic != self._topic or not scene.frame_id:
            return False
        is_held = self._is_settled and pose.fixed_frame == self._fixed_frame
        up = _up(scene)
        feet = [box.center - up * box.size[2] / 2 for each in scene.found if (box := each.recognition.box)]
        if feet or not is_held:
            wanted = pose.to_fixed @ _under(np.array(feet), up, scene)
            if not (is_held and _is_near(self._pose, wanted)):
                self._pose, self._fixed_frame, self._is_settled = wanted, pose.fixed_frame, bool(feet)
        # RViz does not hear the TF of a robot in a namespace.
        is_heard = pose.fixed_frame == f"/{pose.anchor}"
        link = (pose.anchor, self._pose) if is_heard else (scene.frame_id, scene.from_fixed @ self._pose)
        if self._link and self._link[0] == link[0] and np.abs(self._link[1] - link[1]).max() < _SAME:
            return False
        self._link = link
        return True

    def notice(self, text: str) -> Message:
        """RViz's font has only ASCII."""
        lines = fill(text[:_LONGEST].encode("ascii", "replace").decode(), _COLUMNS)
        fields = text_marker(self._make, lines, _NOTICE_AT, _LETTERS, _AMBER) if text else {"action": DELETE}
        header = header_of(self._make, 0, self._name)
        return self._make("visualization_msgs/Marker", header=header, ns="notice", **fields)

    def _stamped(self, parent: str, child: str, matrix: Floats) -> Message:
        return link_of(self._make, header_of(self._make, 0, parent), child, matrix)


def _is_near(one: Floats, other: Floats) -> bool:
    return bool(one[:3, 2] @ other[:3, 2] > _TILTED and np.linalg.norm(one[:3, 3] - other[:3, 3]) < _MOVED)


def _up(scene: Scene) -> Floats:
    up, is_optical = scene.pose.up, scene.pose.viewpoint is not None and not scene.pose.viewpoint.any()
    return np.array([0.0, -1, 0] if is_optical else [0.0, 0, 1]) if up is None else up / np.linalg.norm(up)


def _under(feet: Floats, z: Floats, scene: Scene) -> Floats:
    """`[4, 4]`, in the input's frame. With no objects, it lies amid the frame's points."""
    frame, camera = scene.frame, scene.pose.camera
    if not len(feet) and frame:
        feet = frame.points(frame.with_reading(frame.spread(_SAMPLES).ravel())).clip(-1e6, 1e6)
    origin = np.median(feet, axis=0) if len(feet) else np.zeros(3)
    sight = origin if camera is None else origin - camera
    # From straight above, the picture's right stays the view's right.
    guesses = np.array([sight / (np.linalg.norm(sight) + 1e-9), cross(z, np.eye(3)[0]), np.eye(3)[1]])
    level = guesses - np.outer(guesses @ z, z)
    x = level[np.argmax(lengths(level) > 0.3)]
    x, pose = x / np.linalg.norm(x), np.eye(4)
    pose[:3] = np.stack([x, cross(z, x), z, origin], axis=1)
    return pose
