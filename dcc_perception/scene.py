"""What comes out of perception: the objects of one frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from dcc_perception.arrays import Colours, Floats, Ints, Mask
from dcc_perception.camera import CameraPose
from dcc_perception.frame import Frame
from dcc_perception.geometry.points import valid_rows
from dcc_perception.geometry.poses import inverse
from dcc_perception.grasping.gripper import Gripper
from dcc_perception.motion import Motion
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.results import Recognition
from dcc_perception.segment import Segment
from dcc_perception.tracking.presence import Remembered


@dataclass
class Found:
    """A segment with its answer."""

    frame: Frame
    segment: Segment
    recognition: Recognition  # in the input's frame; its `part_ids` have one entry for each of `points`
    judgement: Judgement | None = None  # that the answer rests on, which may be of an earlier frame
    track: int | None = None
    number: int = 0  # in its burst, for a cloud that is one object
    seconds: float = 0.0  # its share of the time that its message took

    @property
    def instance(self) -> int:
        return self.number if self.segment.instance is None else self.segment.instance

    @cached_property
    def reported(self) -> Recognition:
        return replace(
            as_reported(self.recognition, self.frame.pose), instance=self.instance, track=self.track
        )

    @property
    def points(self) -> Floats:
        return self.segment.points

    @property
    def valid(self) -> Mask | slice:
        return slice(None) if self.recognition.points == len(self.points) else valid_rows(self.points)

    @property
    def colours(self) -> Colours | None:
        return self.frame.colours_of(self.segment)

    def has(self, name: str) -> bool:
        return self.frame.fields is not None and self.frame.fields.has(name)

    def ids(self, name: str) -> Ints:
        """Another field of the cloud, for this object's rows."""
        assert self.frame.fields
        return self.frame.fields.ids(name, self.segment.rows)


@dataclass
class Scene:
    topic: str
    stamp: int  # nanoseconds
    frame_id: str  # of the results
    pose: CameraPose
    shape: tuple[int, ...]  # of the input
    found: list[Found] = field(default_factory=list)
    remembered: Sequence[Remembered] = ()  # every live track, of any camera
    frame: Frame | None = None  # the first, of a burst
    gripper: Gripper = field(default_factory=Gripper)  # that the grasps are for
    opened: float = 0.0  # when its first message arrived, in seconds
    latest: float = 0.0  # and its last

    @classmethod
    def of(
        cls, frame: Frame, found: list[Found], remembered: Sequence[Remembered], gripper: Gripper
    ) -> "Scene":
        frame_id = frame.pose.target_frame or frame.frame_id
        return cls(
            frame.topic, frame.stamp, frame_id, frame.pose, frame.shape, found, remembered, frame, gripper
        )

    @property
    def from_fixed(self) -> Floats:
        """Into the frame of the results."""
        back = inverse(self.pose.to_fixed)
        return back if self.pose.to_target is None else self.pose.to_target @ back

    @property
    def still_frame(self) -> tuple[str, Floats]:
        """The frame in which a planner is told of things, and the matrix from the fixed frame into it."""
        is_own = self.frame is None or self.frame_id == self.frame.frame_id
        return (
            (self.pose.anchor, np.eye(4)) if is_own and self.pose.anchor else (self.frame_id, self.from_fixed)
        )

    @property
    def objects(self) -> list[Recognition]:
        """In the frame of the results, each with its `instance` and `track`."""
        return [each.reported for each in self.found]

    @cached_property
    def ids(self) -> Ints:
        """Each pixel's `instance`, and 0 for none."""
        ids = np.zeros(self.shape, np.uint32)
        for each in self.found:
            ids.ravel()[each.segment.rows] = each.instance
        return ids

    @property
    def source(self) -> dict[str, Any]:
        stamp = dict(zip(("sec", "nanosec"), divmod(self.stamp, 10**9), strict=True))
        return {"stamp": stamp, "frame_id": self.frame_id, "topic": self.topic}

    def to_json(self, found: Found) -> dict[str, Any]:
        return found.reported.to_json() | self.source


def as_reported(result: Recognition, pose: CameraPose) -> Recognition:
    """In the target frame. A grasp in any other would be taken for one in that."""
    result = result.without_grasps("unsure") if pose.lost_target else result
    return result if pose.to_target is None else Motion(pose.to_target).recognition(result)
