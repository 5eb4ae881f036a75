"""What RViz draws: each object's whole box and name, and a gripper at each part's best grasp."""

from typing import Any

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.grasping import outline
from dcc_perception.inputs.message_types import Make, Message
from dcc_perception.outputs.geometry import pose_of, xyz_of
from dcc_perception.results import Grasp
from dcc_perception.scene import Found, Scene

_CUBE, _LINES, _TEXT, _DELETE = 1, 5, 9, 2
_SECONDS = 1
_NO_TURN = (0.0, 0.0, 0.0, 1.0)
_LINE_WIDTH = 0.003


class Markers:
    def __init__(self, make: Make) -> None:
        self._make = make
        self._counts: dict[str, int] = {}
        self._lifetime = make("builtin_interfaces/Duration", sec=_SECONDS)
        self._glass, self._white, self._green = (
            make("std_msgs/ColorRGBA", r=red, g=1.0, b=blue, a=alpha)
            for red, blue, alpha in ((1.0, 1.0, 0.15), (1.0, 1.0, 1.0), (0.2, 0.4, 1.0))
        )

    def of(self, scene: Scene, header: Message) -> Message:
        up, to_target = scene.pose.up, scene.pose.to_target
        up = np.zeros(3) if up is None else up / np.linalg.norm(up)
        up = up if to_target is None else to_target[:3, :3] @ up
        shown = [fields for found in scene.found for fields in self._object(found, up)]
        if best := [grasp for found in scene.found for grasp in found.reported.best_grasps]:
            shown.append(self._grippers(best))
        gone = [{"action": _DELETE}] * (self._counts.get(scene.topic, 0) - len(shown))
        self._counts[scene.topic] = len(shown)
        common = {"header": header, "ns": scene.topic, "lifetime": self._lifetime}
        markers = [
            self._make("visualization_msgs/Marker", id=number, **common, **fields)
            for number, fields in enumerate(shown + gone)
        ]
        return self._make("visualization_msgs/MarkerArray", markers=markers)

    def _object(self, found: Found, up: Floats) -> list[dict[str, Any]]:
        make, result = self._make, found.reported
        if (box := result.whole_box) is None:
            return []
        height = min(max(max(box.size) / 6, 0.02), 0.12)
        above = (box.center + up * (box.size[2] / 2 + 1.5 * height)).tolist()
        sides = xyz_of(make, "Vector3", [max(side, 0.001) for side in box.size])
        # RViz draws a space about a metre wide.
        text = f"{result.label}{'' if found.track is None else f'#{found.track}'}\n{result.confidence:.2f}"
        letters = xyz_of(make, "Vector3", (0.0, 0.0, height))
        return [
            {
                "type": _CUBE,
                "pose": pose_of(make, box.center, box.quaternion),
                "scale": sides,
                "color": self._glass,
            },
            {
                "type": _TEXT,
                "text": text,
                "pose": pose_of(make, above, _NO_TURN),
                "scale": letters,
                "color": self._white,
            },
        ]

    def _grippers(self, grasps: list[Grasp]) -> dict[str, Any]:
        ends = [xyz_of(self._make, "Point", end) for grasp in grasps for end in outline(grasp).tolist()]
        width = xyz_of(self._make, "Vector3", (_LINE_WIDTH, 0.0, 0.0))
        return {"type": _LINES, "points": ends, "scale": width, "color": self._green}
