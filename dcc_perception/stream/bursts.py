"""The one rule for which messages make a frame. The backlog drops by it, and the pipeline publishes by it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from dcc_perception.inputs.envelope import Messages
from dcc_perception.segmentation.instances import MAX_OBJECTS

# A publisher that never changes its stamp must still get frames.
MAX_SECONDS = 1.0
MAX_BYTES = 64 * 2**20


@dataclass(eq=False)
class Burst:
    """The messages of one frame. They share a topic and a stamp, and come with no long silence between."""

    topic: str
    stamp: int
    frame_id: str
    opened: float  # when the first arrived, in seconds
    latest: float
    ends: float  # when it is over, unless another comes
    numbers: Iterator[int] = field(default_factory=count)  # for the objects that bring no id
    messages: int = 0
    size: int = 0  # bytes
    begun: bool = False  # whether a part of it has been answered, so that the rest must be
    whole: bool = False  # whether each message is a frame by itself


class Assembler:
    def __init__(self, gap: float, *, whole_frames: bool) -> None:
        """`whole_frames` says that every cloud is a camera's whole picture."""
        self._gap, self._whole_frames = gap, whole_frames
        self._newest: dict[str, Burst] = {}

    def place(self, messages: Messages) -> Burst:
        lead, now = messages.lead, messages.time
        burst = self._newest.get(lead.topic)
        is_open = burst and now < burst.ends and not burst.whole
        if not (burst and is_open and (burst.stamp, burst.frame_id) == (lead.stamp, lead.frame_id)):
            burst = self._open(messages, burst)
        burst.messages, burst.size, burst.latest = burst.messages + 1, burst.size + messages.size, now
        is_full = burst.messages >= MAX_OBJECTS or burst.size > MAX_BYTES
        burst.ends = now if is_full or burst.whole else min(now + self._gap, burst.opened + MAX_SECONDS)
        return burst

    def _open(self, messages: Messages, before: Burst | None) -> Burst:
        lead, now = messages.lead, messages.time
        burst = self._newest[lead.topic] = Burst(lead.topic, lead.stamp, lead.frame_id, now, now, now)
        burst.whole = self._whole_frames or messages.camera_info is not None
        if before:
            before.ends = min(before.ends, now)
            # A straggler that comes after its frame has closed carries on that frame's numbering.
            if before.stamp == lead.stamp and now - before.latest <= MAX_SECONDS:
                burst.numbers, burst.whole = before.numbers, before.whole
        return burst
