"""A frame: the objects that share a topic and a stamp."""

from dataclasses import dataclass, field
from typing import Any

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.inputs.capture import Capture
from dcc_perception.inputs.images import Colours
from dcc_perception.inputs.placement import Placement
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.preprocessing.points import valid_rows
from dcc_perception.recognition.result import Recognition


@dataclass(frozen=True)
class Found:
    instance: int
    points: Floats  # metres, in the input's frame; `recognition.part_ids` has one entry a row
    recognition: Recognition
    reported: Recognition  # the same, in the frame of the results
    judgement: Judgement | None  # the one that the answer rests on, which may be of an earlier frame
    seconds: float  # its share of the time that its message took
    capture: Capture
    rows: Ints | slice  # of `points`, in the capture
    track: int | None = None

    @property
    def valid(self) -> Mask | slice:
        return slice(None) if self.recognition.points == len(self.points) else valid_rows(self.points)

    @property
    def colours(self) -> Colours | None:
        """One a row of `points`."""
        colour = self.capture.colour
        return None if colour is None else colour.reshape(-1, 3)[self.rows]

    def has(self, field: str) -> bool:
        return self.capture.fields is not None and self.capture.fields.has(field)

    def ids(self, field: str) -> Ints:
        """Another field of the cloud, for this object's rows."""
        assert self.capture.fields
        return self.capture.fields.ids(field, self.rows)


@dataclass
class Frame:
    topic: str
    stamp: int  # nanoseconds
    frame_id: str  # of the results
    placement: Placement
    latest: float  # when its last message arrived, in seconds
    objects: list[Found] = field(default_factory=list)

    @property
    def source(self) -> dict[str, Any]:
        stamp = dict(zip(("sec", "nanosec"), divmod(self.stamp, SECOND), strict=True))
        return {"stamp": stamp, "frame_id": self.frame_id, "topic": self.topic}

    def to_json(self, found: Found) -> dict[str, Any]:
        return found.reported.to_json() | self.source | {"instance": found.instance, "track": found.track}
