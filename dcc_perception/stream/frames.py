"""A frame: the objects that share a topic and a stamp."""

from dataclasses import dataclass, field
from typing import Any

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.inputs.pointcloud2 import Cloud
from dcc_perception.inputs.transforms import nanoseconds
from dcc_perception.recognition.preprocessing.points import valid_rows
from dcc_perception.recognition.result import Recognition
from dcc_perception.stream.poses import Pose


@dataclass(frozen=True)
class Found:
    instance: int
    points: Floats  # metres; `recognition.part_ids` has one entry a row
    recognition: Recognition
    seconds: float  # its share of the time that its message took
    cloud: Cloud
    rows: Ints | slice  # of `points`, in `cloud`

    @property
    def valid(self) -> Mask | slice:
        return slice(None) if self.recognition.points == len(self.points) else valid_rows(self.points)

    def ids(self, field: str) -> Ints:
        """Another field of the cloud, for this object's rows."""
        return self.cloud.ids(field, self.rows)


@dataclass
class Frame:
    topic: str
    header: Any
    pose: Pose
    opened: float  # when its first message arrived, in seconds
    latest: float
    arrivals: int = 0
    objects: list[Found] = field(default_factory=list)

    @property
    def stamp(self) -> int:
        return nanoseconds(self.header.stamp)

    def to_json(self, found: Found) -> dict[str, Any]:
        source = {
            "stamp": {"sec": int(self.header.stamp.sec), "nanosec": int(self.header.stamp.nanosec)},
            "frame_id": self.header.frame_id,
            "topic": self.topic,
            "instance": found.instance,
        }
        return found.recognition.to_json() | source
