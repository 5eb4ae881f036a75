"""Builds the output messages, for rclpy and rosbags alike."""

import json
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Ints
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.poses import moved
from dcc_perception.inputs.message_types import Make, Message
from dcc_perception.inputs.pointcloud2 import XYZ, point_cloud
from dcc_perception.outputs.geometry import header_of, pose_of, xyz_of
from dcc_perception.outputs.markers import Markers
from dcc_perception.outputs.palette import colour_table, packed, part_colour
from dcc_perception.scene import Found, Scene

NO_ID = 65535
_PART_POINT = np.dtype([*XYZ, ("rgb", "<f4"), ("part_id", "<u2"), ("class_id", "<u2"), ("instance", "<u4")])


class Outputs:
    """The messages of each output topic. Class ids are never reused, whatever the prior becomes."""

    def __init__(self, make: Make) -> None:
        self._make = make
        self._class_ids: dict[str, int] = {}
        self._markers = Markers(make)
        self.per_scene: dict[str, Callable[[Scene], Message]] = {
            "parts": self.parts,
            "markers": self.markers,
            "grasps": self.grasps,
            "detections": self.detections,
            "part_detections": self.part_detections,
        }

    def register(self, class_names: Iterable[str], part_names: Sequence[str]) -> None:
        """Call this before the first message, and whenever the prior changes."""
        rows = np.zeros(len(part_names) + 1, _PART_POINT)
        rows["rgb"] = packed(colour_table(part_names))
        rows["part_id"] = [*range(len(part_names)), NO_ID]
        self._part_names, self._rows_by_part = part_names, rows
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

    def label(self, scene: Scene, found: Found) -> Message:
        return self._make("std_msgs/String", data=json.dumps(scene.to_json(found)))

    def parts(self, scene: Scene) -> Message:
        """Every valid input point, in order. One that was dropped is grey, with no part."""
        rows, start = np.empty(sum(found.recognition.points for found in scene.found), _PART_POINT), 0
        # Whole rows are copied from a table, which is several times quicker than filling in each field.
        table, to_target = self._rows_by_part.copy(), scene.pose.to_target
        for found in scene.found:
            result, valid = found.recognition, found.valid
            block, start = rows[start : start + result.points], start + result.points
            table["class_id"], table["instance"] = self._class_ids.get(result.label, NO_ID), found.instance
            _words(table).take(result.part_ids[valid], axis=0, out=_words(block), mode="wrap")
            points = found.points[valid] if to_target is None else moved(found.points[valid], to_target)
            block["x"], block["y"], block["z"] = (
                points if points.dtype == np.float32 else points.clip(-1e30, 1e30)
            ).T
        return point_cloud(self._make, self._header(scene), rows)

    def grasps(self, scene: Scene) -> Message:
        """The best of each part that has any, in the order of the objects and their parts."""
        best = [part.grasps[0] for found in scene.found for part in found.reported.parts if part.grasps]
        poses = [pose_of(self._make, grasp.position, grasp.quaternion) for grasp in best]
        header = header_of(self._make, scene.stamp, scene.pose.lost_target or scene.frame_id)
        return self._make("geometry_msgs/PoseArray", header=header, poses=poses)

    def markers(self, scene: Scene) -> Message:
        return self._markers.of(scene, self._header(scene))

    def detections(self, scene: Scene) -> Message:
        results = [(found.reported, _track_id(found)) for found in scene.found]
        rows = [
            (track, each.label, each.confidence, each.box.center, each.box)
            for each, track in results
            if each.box
        ]
        return self._detection_array(scene, rows)

    def part_detections(self, scene: Scene) -> Message:
        """Each has the id of its object."""
        parts = [(part, _track_id(found)) for found in scene.found for part in found.reported.parts]
        return self._detection_array(
            scene, [(track, part.name, part.score, part.centroid, part.box) for part, track in parts]
        )

    def _detection_array(
        self, scene: Scene, rows: Sequence[tuple[str, str, float, Sequence[float], Box]]
    ) -> Message:
        make, header, detections = self._make, self._header(scene), []
        for track, name, score, position, box in rows:
            centre = pose_of(make, box.center, box.quaternion)
            pose = centre if position is box.center else pose_of(make, position, box.quaternion)
            result = make(
                "vision_msgs/ObjectHypothesisWithPose",
                hypothesis=make("vision_msgs/ObjectHypothesis", class_id=name, score=score),
                pose=make("geometry_msgs/PoseWithCovariance", pose=pose),
            )
            bbox = make("vision_msgs/BoundingBox3D", center=centre, size=xyz_of(make, "Vector3", box.size))
            detections.append(
                make("vision_msgs/Detection3D", header=header, results=[result], bbox=bbox, id=track)
            )
        return make("vision_msgs/Detection3DArray", header=header, detections=detections)

    def _header(self, scene: Scene) -> Message:
        return header_of(self._make, scene.stamp, scene.frame_id)


def _words(rows: NDArray[np.void]) -> Ints:
    return rows.view("<u4").reshape(-1, rows.itemsize // 4)


def _track_id(found: Found) -> str:
    return "" if found.track is None else str(found.track)
