"""A frame: the objects that share a topic and a stamp."""

from dataclasses import dataclass, field
from typing import Any

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.inputs.placement import Placement
from dcc_perception.inputs.pointcloud2 import Cloud
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.preprocessing.points import valid_rows
from dcc_perception.recognition.result import Recognition


@dataclass(frozen=True)
class Found:
    instance: int
    points: Floats  # metres, in the input's frame; `recognition.part_ids` has one entry a row
    recognition: Recognition
    judgement: Judgement | None  # the one that the answer rests on
    seconds: float  # its share of the time that its message took
    fields: Cloud | None  # the cloud that it came in
    rows: Ints | slice  # of `points`, in the input
    track: int | None = None

    @property
    def valid(self) -> Mask | slice:
        return slice(None) if self.recognition.points == len(self.points) else valid_rows(self.points)

    def has(self, field: str) -> bool:
        return self.fields is not None and self.fields.has(field)

    def ids(self, field: str) -> Ints:
        """Another field of the cloud, for this object's rows."""
        assert self.fields
        return self.fields.ids(field, self.rows)


@dataclass
class Frame:
    topic: str
    stamp: int  # nanoseconds
    frame_id: str  # of the results
    placement: Placement
    latest: float  # when its last message arrived, in seconds
    objects: list[Found] = field(default_factory=list)

    def to_json(self, found: Found) -> dict[str, Any]:
        source = {
            "stamp": dict(zip(("sec", "nanosec"), divmod(self.stamp, SECOND), strict=True)),
            "frame_id": self.frame_id,
            "topic": self.topic,
            "instance": found.instance,
        }
        return found.recognition.to_json() | source
