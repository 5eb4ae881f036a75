"""Matches one camera's depth images with their masks, colour images and calibration, by stamp."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from dcc_perception.inputs.envelope import Envelope, Messages
from dcc_perception.inputs.transforms import JUMP, SECOND

MAX_SKEW = 0.02  # seconds between a mask's stamp and its depth image's
_COLOUR_SKEW = SECOND // 20
_PATIENCE = 0.15  # seconds that a frame waits for an image with a closer stamp
_GIVE_UP = 2.0  # seconds that it waits for one that it cannot do without
_MAX_WAITING = 30
_MISSES = 3  # fewer are only images that were lost
# A mask can trail its depth image by a slow segmenter's whole delay.
_MAX_IMAGES, _MAX_BYTES = 90, 96 * 2**20
_TRANSPORTS = ("compressed", "compressedDepth", "zstd")


class CameraTopics(NamedTuple):
    depth: str
    camera_info: str
    mask: str = ""
    colour: str = ""

    @property
    def trigger(self) -> str:
        """Each message on this topic gets one answer."""
        return self.mask or self.depth


def is_compressed(topic: str) -> bool:
    return topic.rpartition("/")[2] in _TRANSPORTS


def raw_topic(topic: str) -> str:
    return topic.rpartition("/")[0] if is_compressed(topic) else topic


def camera_info_beside(topic: str) -> str:
    return "".join(raw_topic(topic).rpartition("/")[:2]) + "camera_info"


class _History:
    """One topic's recent images, oldest first."""

    def __init__(self) -> None:
        self._images: deque[Envelope[Any]] = deque(maxlen=_MAX_IMAGES)

    def add(self, image: Envelope[Any]) -> None:
        if self._images and image.stamp < self._images[-1].stamp - JUMP:
            self._images.clear()
        self._images.append(image)
        while len(self._images) > 1 and len(self._images) * image.size > _MAX_BYTES:
            self._images.popleft()

    def nearest(self, stamp: int, skew: float) -> Envelope[Any] | None:
        """Of equals the newest, which pairs the images of a camera that never stamps them."""
        best = min(reversed(self._images), key=lambda image: abs(image.stamp - stamp), default=None)
        return best if best and abs(best.stamp - stamp) <= skew else None

    def offset_from(self, other: Envelope[Any]) -> float | None:
        """Seconds from its stamp to that of the image that arrived with it. None if none did."""
        image = min(self._images, key=lambda image: abs(image.time - other.time), default=None)
        offset = (image.stamp - other.stamp) / SECOND if image else 0
        is_fresh = image and abs(image.time - other.time) < min(_GIVE_UP, abs(offset) / 2)
        return offset if is_fresh else None

    def has_reached(self, stamp: int) -> bool:
        """Whether no image that is yet to come could be nearer."""
        return bool(self._images) and self._images[-1].stamp - stamp >= 0

    def forget_before(self, image: Envelope[Any] | None) -> None:
        while image and self._images[0] is not image:
            self._images.popleft()


class ImagePairing:
    def __init__(
        self, topics: CameraTopics, on_dropped: Callable[[str], None], max_skew: float = MAX_SKEW
    ) -> None:
        self.topics, self._on_dropped, self._max_skew = topics, on_dropped, max_skew * SECOND
        self._camera_info: Envelope[Any] | None = None
        self._depths, self._colours = _History(), _History()
        self._waiting: deque[Envelope[Any]] = deque()
        self._colour_is_coming = bool(topics.colour)
        self._misses = _MISSES - 1  # frames in a row without colour

    def add(self, envelope: Envelope[Any]) -> None:
        if envelope.topic == self.topics.camera_info:
            self._camera_info = envelope
        elif envelope.topic == self.topics.trigger:
            self._waiting.append(envelope)
        elif envelope.topic == self.topics.depth:
            self._depths.add(envelope)
        elif envelope.topic == self.topics.colour:
            self._colours.add(envelope)
            self._colour_is_coming = True

    def ready(self, now: float) -> list[Messages]:
        """The frames that are whole, or that have waited long enough, in order."""
        frames = []
        while self._waiting:
            trigger = self._waiting[0]
            waited = _GIVE_UP if len(self._waiting) > _MAX_WAITING else now - trigger.time
            depth = self._depths.nearest(trigger.stamp, self._max_skew) if self.topics.mask else trigger
            if depth and self._camera_info:
                if waited < _PATIENCE and self._may_improve(trigger, depth):
                    break
                frames.append(self._messages(trigger, depth, self._camera_info))
            elif waited < _GIVE_UP and (depth or not self._is_overtaken(trigger)):
                break
            else:
                self._on_dropped(self._lack(trigger))
            self._waiting.popleft()
        return frames

    def _may_improve(self, trigger: Envelope[Any], depth: Envelope[Any]) -> bool:
        if self.topics.mask and not self._depths.has_reached(trigger.stamp):
            return True
        return self._colour_is_coming and not self._colours.has_reached(depth.stamp)

    def _is_overtaken(self, mask: Envelope[Any]) -> bool:
        """A later mask has its depth, so this one's was lost."""
        later = self._waiting[-1]
        return later is not mask and self._depths.nearest(later.stamp, self._max_skew) is not None

    def _messages(self, trigger: Envelope[Any], depth: Envelope[Any], info: Envelope[Any]) -> Messages:
        colour = self._colours.nearest(depth.stamp, _COLOUR_SKEW)
        self._misses = 0 if colour else self._misses + 1
        # A colour topic that has fallen silent must not hold up every frame.
        self._colour_is_coming = colour is not None
        self._colours.forget_before(colour)
        self._depths.forget_before(depth if self.topics.mask else None)
        mask = trigger if self.topics.mask else None
        offset = self._colours.offset_from(depth) if self._misses >= _MISSES else None
        return Messages(depth, max(trigger.time, depth.time), info, mask, colour, offset)

    def _lack(self, trigger: Envelope[Any]) -> str:
        lacking = f"no image on {self.topics.depth} has a stamp within {self._max_skew / SECOND:g} s of it"
        if not self._camera_info:
            lacking = f"no CameraInfo has come on {self.topics.camera_info}; set camera_info_topic"
        return f"dropped a message on {trigger.topic}: {lacking}"
