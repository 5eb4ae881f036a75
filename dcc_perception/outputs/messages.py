"""Builds the output messages, for rclpy and rosbags alike."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from dcc_perception.inputs.message_types import Make, Message
from dcc_perception.inputs.pointcloud2 import XYZ, point_cloud
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.outputs.frames import Found, Frame
from dcc_perception.outputs.palette import colour_table, part_colour
from dcc_perception.recognition.result import Box

NO_ID = 65535
_PART_POINT = np.dtype([*XYZ, ("rgb", "<f4"), ("part_id", "<u2"), ("class_id", "<u2"), ("instance", "<u4")])
_CUBE, _TEXT, _DELETE = 1, 9, 2
_MARKER_SECONDS = 1


def header_of(make: Make, stamp: int, frame_id: str) -> Message:
    sec, nanosec = divmod(stamp, SECOND)
    return make(
        "std_msgs/Header", stamp=make("builtin_interfaces/Time", sec=sec, nanosec=nanosec), frame_id=frame_id
    )


class Outputs:
    """The messages of each output topic. Class ids are never reused, whatever the prior becomes."""

    def __init__(self, make: Make) -> None:
        self._make = make
        self._class_ids: dict[str, int] = {}
        self._marker_counts: dict[str, int] = {}
        self.per_frame: dict[str, Callable[[Frame], Message]] = {
            "parts": self.parts,
            "markers": self.markers,
            "detections": self.detections,
            "part_detections": self.part_detections,
        }

    def register(self, class_names: Iterable[str], part_names: Sequence[str]) -> None:
        """Call this before the first message, and whenever the prior changes."""
        rgb = colour_table(part_names).astype("<u4")
        self._part_names = part_names
        self._packed_colours = (rgb[:, 0] << 16 | rgb[:, 1] << 8 | rgb[:, 2]).view("<f4")
        for name in class_names:
            self._class_ids.setdefault(name, min(len(self._class_ids), NO_ID))

    def names(self) -> Message:
        table = {
            "classes": {str(number): name for name, number in self._class_ids.items()},
            "parts": {str(number): name for number, name in enumerate(self._part_names)},
            "colors": {name: "#" + bytes(part_colour(name)).hex() for name in self._part_names},
        }
        return self._make("std_msgs/String", data=json.dumps(table))

    def label_info(self, threshold: float) -> Message:
        classes = [
            self._make("vision_msgs/VisionClass", class_id=number, class_name=name)
            for name, number in self._class_ids.items()
        ]
        return self._make("vision_msgs/LabelInfo", class_map=classes, threshold=threshold)

    def label(self, frame: Frame, found: Found) -> Message:
        return self._make("std_msgs/String", data=json.dumps(frame.to_json(found)))

    def parts(self, frame: Frame) -> Message:
        """Every valid input point, in order. One that was dropped is grey, with no part."""
        blocks = [np.empty(0, _PART_POINT)]
        for found in frame.objects:
            result, valid = found.recognition, found.valid
            block = np.empty(result.points, _PART_POINT)
            part_ids = result.part_ids[valid]
            block["x"], block["y"], block["z"] = found.points[valid].T.clip(-1e30, 1e30)
            block["rgb"], block["part_id"] = self._packed_colours[part_ids], part_ids.astype("<u2")
            block["class_id"], block["instance"] = self._class_ids.get(result.label, NO_ID), found.instance
            blocks.append(block)
        rows = np.concatenate([block.view(np.uint8) for block in blocks]).view(_PART_POINT)
        return point_cloud(self._make, self._header(frame), rows)

    def markers(self, frame: Frame) -> Message:
        make = self._make
        shown: list[dict[str, Any]] = []
        for found in frame.objects:
            result = found.recognition
            if (box := result.box) is None:
                continue
            height = min(max(max(box.size) / 6, 0.02), 0.12)
            up = (
                np.zeros(3)
                if frame.placement.up is None
                else frame.placement.up / np.linalg.norm(frame.placement.up)
            )
            above = self._xyz("Point", (box.center + up * (box.size[2] / 2 + 1.5 * height)).tolist())
            shown += [
                {
                    "type": _CUBE,
                    "pose": self._pose(box),
                    "scale": self._xyz("Vector3", [max(side, 0.001) for side in box.size]),
                    "color": make("std_msgs/ColorRGBA", r=1.0, g=1.0, b=1.0, a=0.15),
                },
                {
                    "type": _TEXT,
                    # RViz draws a space about a metre wide.
                    "text": f"{result.label}\n{result.confidence:.2f}",
                    "pose": make("geometry_msgs/Pose", position=above),
                    "scale": self._xyz("Vector3", (0.0, 0.0, height)),
                    "color": make("std_msgs/ColorRGBA", r=1.0, g=1.0, b=1.0, a=1.0),
                },
            ]
        gone = [{"action": _DELETE}] * (self._marker_counts.get(frame.topic, 0) - len(shown))
        self._marker_counts[frame.topic] = len(shown)
        lifetime = make("builtin_interfaces/Duration", sec=_MARKER_SECONDS)
        markers = [
            make(
                "visualization_msgs/Marker",
                header=self._header(frame),
                ns=frame.topic,
                id=number,
                lifetime=lifetime,
                **fields,
            )
            for number, fields in enumerate(shown + gone)
        ]
        return make("visualization_msgs/MarkerArray", markers=markers)

    def detections(self, frame: Frame) -> Message:
        results = [found.recognition for found in frame.objects]
        return self._detection_array(
            frame, [(r.label, r.confidence, r.box.center, r.box) for r in results if r.box]
        )

    def part_detections(self, frame: Frame) -> Message:
        parts = [part for found in frame.objects for part in found.recognition.parts]
        return self._detection_array(
            frame, [(part.name, part.score, part.centroid, part.box) for part in parts]
        )

    def _detection_array(self, frame: Frame, rows: list[tuple[str, float, Sequence[float], Box]]) -> Message:
        make = self._make
        detections = []
        for name, score, position, box in rows:
            result = make(
                "vision_msgs/ObjectHypothesisWithPose",
                hypothesis=make("vision_msgs/ObjectHypothesis", class_id=name, score=score),
                pose=make("geometry_msgs/PoseWithCovariance", pose=self._pose(box, position)),
            )
            bbox = make(
                "vision_msgs/BoundingBox3D", center=self._pose(box), size=self._xyz("Vector3", box.size)
            )
            detections.append(
                make("vision_msgs/Detection3D", header=self._header(frame), results=[result], bbox=bbox)
            )
        return make("vision_msgs/Detection3DArray", header=self._header(frame), detections=detections)

    def _header(self, frame: Frame) -> Message:
        return header_of(self._make, frame.stamp, frame.frame_id)

    def _xyz(self, kind: str, values: Sequence[float]) -> Message:
        return self._make(f"geometry_msgs/{kind}", **dict(zip("xyzw", values, strict=False)))

    def _pose(self, box: Box, position: Sequence[float] | None = None) -> Message:
        point = self._xyz("Point", position or box.center)
        turn = self._xyz("Quaternion", box.quaternion)
        return self._make("geometry_msgs/Pose", position=point, orientation=turn)
