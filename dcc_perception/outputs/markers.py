"""What RViz draws of the objects. Each kind of marker has a namespace, so that it can be turned off."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from heapq import nsmallest
from math import dist
from typing import Any

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.boxes import Box
from dcc_perception.grasping import outline
from dcc_perception.inputs.message_types import Make, Message
from dcc_perception.motion import Motion
from dcc_perception.outputs.geometry import xyz_of
from dcc_perception.outputs.palette import part_colour
from dcc_perception.results import UNKNOWN, Recognition
from dcc_perception.scene import Scene

Fields = dict[str, Any]
_LINES, _TEXT, DELETE, _DELETE_ALL = 5, 9, 2, 3
_NAME, _PART_NAME, _SPACE, _LEADING = 0.038, 0.026, 0.4, 1.15  # metres; and shares of a line's height
_FAR_EDGE, _GAP, _CROWDED, _PALER = 0.35, 0.015, 0.08, 0.35
_BOX_LINE, _GRIPPER_LINE = 0.0012, 0.004
_WHITE, _GREY, _GREEN = (255, 255, 255), (135, 145, 160), (110, 235, 80)
_EDGES = [
    end for corner in range(8) for bit in (1, 2, 4) if not corner & bit for end in (corner, corner | bit)
]
_MOST_PARTS, _MOST_HIDDEN = 5, 64
_IDS_A_CAMERA, _REPEATS = 100_000, 3


def text_marker(make: Make, text: str, place: Sequence[float], height: float, rgb: Sequence[int]) -> Fields:
    pose = make("geometry_msgs/Pose", position=xyz_of(make, "Point", place))
    return {"type": _TEXT, "text": text, "pose": pose, **_style(make, _SPACE * height, height, tuple(rgb))}


@lru_cache(256)
def _style(make: Make, width: float, height: float, rgb: tuple[int, ...]) -> Fields:
    """`width` is a line's, or that of a space in a text."""
    colour = make("std_msgs/ColorRGBA", r=rgb[0] / 255, g=rgb[1] / 255, b=rgb[2] / 255, a=1.0)
    return {"scale": xyz_of(make, "Vector3", (width, 0.0, height)), "color": colour}


class Markers:
    """They do not expire, so that a paused bag can be studied."""

    def __init__(self, make: Make) -> None:
        self._make = make
        # By camera: how many markers each namespace had lately. A deletion is repeated, in case it is lost.
        self._counts: dict[str, dict[str, deque[int]]] = {}

    def of(self, scene: Scene, header: Message) -> Message:
        def marker(**fields: Any) -> Message:
            return self._make("visualization_msgs/Marker", header=header, **fields)

        markers = [] if self._counts else [marker(action=_DELETE_ALL)]  # of an earlier run
        counts = self._counts.setdefault(scene.topic, defaultdict(lambda: deque(maxlen=_REPEATS)))
        first = [*self._counts].index(scene.topic) * _IDS_A_CAMERA
        for namespace, shown in self._shown(scene).items():
            gone = [{"action": DELETE}] * (max(counts[namespace], default=0) - len(shown))
            counts[namespace].append(len(shown))
            markers += [marker(ns=namespace, id=n, **fields) for n, fields in enumerate(shown + gone, first)]
        return self._make("visualization_msgs/MarkerArray", markers=markers)

    def _shown(self, scene: Scene) -> dict[str, list[Fields]]:
        up, to_target = scene.pose.up, scene.pose.to_target
        up = np.array([0.0, -1, 0]) if up is None else up / np.linalg.norm(up)
        up = up if to_target is None else to_target[:3, :3] @ up
        seen = [(result, box) for result in scene.objects if (box := result.whole_box)]
        names, parts, taken = [], [], list[tuple[Floats, float]]()
        tops = [(result, _above(box, up)) for result, box in seen]
        for result, top in sorted(tops, key=lambda pair: pair[1] @ up):
            place = _clear_of(taken, top, up)
            for name, text in reversed(list(_part_names(result))):
                parts.append(self._text(text, place, up, _PART_NAME, _lightened(part_colour(name))))
                place = place + up * _PART_NAME * _LEADING
            text = "?" if result.label == UNKNOWN else f"{result.label} {result.confidence:.2f}"
            names.append(self._text(text, place, up, _NAME, _WHITE))
            taken.append((place, float(place @ up) + _NAME * _LEADING))
        grippers = [outline(grasp, scene.gripper) for result, _ in seen for grasp in result.best_grasps]
        return {
            "names": names,
            "parts": parts,
            "boxes": self._boxes([box for _, box in seen], _WHITE),
            "grasps": self._lines(
                [end for own in grippers for end in self._points(own)], _GRIPPER_LINE, _GREEN
            ),
            "hidden": self._hidden(scene, up),
        }

    def _hidden(self, scene: Scene, up: Floats) -> list[Fields]:
        tracks = (each for each in scene.remembered if each.topic == scene.topic and not each.is_visible)
        latest = nsmallest(_MOST_HIDDEN, (each for each in tracks if each.is_held), lambda t: t.unseen_for)
        boxes = [*map(Motion(scene.from_fixed).box, (each.memory.box for each in latest))]
        labels = [each.memory.answer.label for each in latest]
        return self._boxes(boxes, _GREY) + [
            self._text("?" if label == UNKNOWN else label, _above(box, up), up, _PART_NAME, _GREY)
            for label, box in zip(labels, boxes, strict=True)
        ]

    def _text(self, text: str, foot: Floats, up: Floats, height: float, rgb: Sequence[int]) -> Fields:
        return text_marker(self._make, text, (foot + up * height * _LEADING / 2).tolist(), height, rgb)

    def _boxes(self, boxes: Sequence[Box], rgb: Sequence[int]) -> list[Fields]:
        corners = [self._points(box.corners) for box in boxes]
        return self._lines([own[end] for own in corners for end in _EDGES], _BOX_LINE, rgb)

    def _points(self, places: Floats) -> list[Message]:
        return [self._make("geometry_msgs/Point", x=x, y=y, z=z) for x, y, z in places.tolist()]

    def _lines(self, points: list[Message], width: float, rgb: Sequence[int]) -> list[Fields]:
        style = _style(self._make, width, 0.0, tuple(rgb))
        return [{"type": _LINES, "points": points, **style}] if points else []


def _above(box: Box, up: Floats) -> Floats:
    """RViz looks down, so a text must also clear the object's far edge."""
    return box.center + up * (np.abs(box.axes @ up) @ box.size / 2 + _FAR_EDGE * min(box.size[:2]) + _GAP)


def _clear_of(taken: Sequence[tuple[Floats, float]], place: Floats, up: Floats) -> Floats:
    """Above the texts of objects in much the same place. Each of those comes with the height of its top."""
    height = float(place @ up)
    tops = [top for other, top in taken if dist(other - up * (other @ up - height), place) < _CROWDED]
    return place + up * (max([height, *tops]) - height)


def _lightened(rgb: Sequence[int]) -> list[int]:
    """So that it can be read against its own part."""
    return [round(value + _PALER * (255 - value)) for value in rgb]


def _part_names(result: Recognition) -> Iterator[tuple[str, str]]:
    """Each with its text. Those of an unknown object are guesses, which only explain its colours."""
    names = [*dict.fromkeys(part.name for part in result.parts)][:_MOST_PARTS]
    for name in names if result.has_named_parts or len(names) > 1 else ():
        yield name, name if result.has_named_parts else f"{name}?"
