"""Messages as they wait: addressed, but not yet opened."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from dcc_perception.inputs.message_types import AnyImage, CameraInfo, Stamped
from dcc_perception.inputs.transforms import nanoseconds

Content = TypeVar("Content", covariant=True)
_OVERHEAD = 4096  # bytes, so that empty messages count too


@dataclass(frozen=True, eq=False)
class Envelope(Generic[Content]):
    """One that is dropped under load costs no decoding."""

    topic: str
    stamp: int  # nanoseconds
    frame_id: str
    time: float  # of arrival, in seconds on the receiver's clock
    size: int  # bytes
    open: Callable[[], Content]  # raises DccError if the bytes are damaged
    transit: float = 0.0  # seconds from the publisher to `time`, where the middleware tells


def enclose(topic: str, message: Stamped, time: float) -> Envelope[Any]:
    """For a message that has been decoded already."""
    header, size = message.header, len(getattr(message, "data", ()))
    return Envelope(topic, nanoseconds(header.stamp), header.frame_id, time, size, lambda: message)


@dataclass(frozen=True)
class Messages:
    """Those that make one frame: a cloud, or a depth image with its companions."""

    lead: Envelope[Any]  # the cloud or the depth
    time: float  # when the last of these arrived
    camera_info: Envelope[CameraInfo] | None = None  # None for a cloud
    mask: Envelope[AnyImage] | None = None
    colour: Envelope[AnyImage] | None = None
    colour_offset: float | None = None  # seconds, where colour images come but their stamps never match

    @property
    def size(self) -> int:
        return sum(each.size for each in (self.lead, self.mask, self.colour) if each) + _OVERHEAD
