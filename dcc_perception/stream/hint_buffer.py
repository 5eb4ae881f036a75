"""Keeps a detector's recent messages, and gives each frame the one that is nearest in time."""

from collections import deque
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from dcc_perception.errors import DccError, Notices
from dcc_perception.frame import Detections
from dcc_perception.inputs.envelope import Envelope
from dcc_perception.inputs.transforms import SECOND, frame_name

_MAX_SKEW = SECOND // 2  # a detector is often slower than its camera
_KEPT_MESSAGES, _MAX_DETECTIONS, _MAX_LABELS = 60, 1000, 8


class HintBuffer:
    """`hear` may be called from another thread."""

    def __init__(self, warn: Notices, *, many_cameras: bool) -> None:
        self._warn, self._many_cameras, self._was_in_time = warn, many_cameras, False
        self._heard: deque[tuple[Envelope[Any], Callable[[], Detections | None]]] = deque(
            maxlen=_KEPT_MESSAGES
        )

    def hear(self, envelope: Envelope[Any]) -> None:
        self._heard.append((envelope, cache(partial(self._opened, envelope))))

    def nearest(self, lead: Envelope[Any]) -> Detections | None:
        own = [
            (envelope.stamp - lead.stamp, envelope.topic, opened)
            for envelope, opened in reversed(self._heard.copy())
            if not self._many_cameras or frame_name(envelope.frame_id) == frame_name(lead.frame_id)
        ]
        if not own:
            return None
        skew, topic, opened = min(own, key=lambda each: abs(each[0]))
        self._was_in_time |= abs(skew) <= _MAX_SKEW
        if not self._was_in_time:
            self._warn.once(
                f"the hints on {topic} are stamped {skew / SECOND:+.3g} s from the frames, and do not count; "
                "a detector must copy its image's stamp, and keep within half a second"
            )
        return opened() if abs(skew) <= _MAX_SKEW else None

    def _opened(self, envelope: Envelope[Any]) -> Detections | None:
        try:
            listed = envelope.open().detections[:_MAX_DETECTIONS]
        except DccError as error:
            self._warn.once(f"skipped a message on {envelope.topic}: {error}")
            return None
        boxes = [
            (e.bbox.center.position.x, e.bbox.center.position.y, e.bbox.size_x, e.bbox.size_y) for e in listed
        ]
        centre, size = np.split(np.nan_to_num(np.reshape(boxes, (-1, 4)).T).clip(-1e6, 1e6), 2)
        corners = np.concatenate([centre - size / 2, centre + size / 2])
        return Detections(envelope.topic, corners, [each.id for each in listed], [*map(_labels, listed)])


def _labels(detection: Any) -> dict[str, float]:
    guesses = [result.hypothesis for result in detection.results if result.hypothesis.score > 0]
    guesses.sort(key=lambda guess: guess.score)
    return {guess.class_id: min(guess.score, 1.0) for guess in guesses[-_MAX_LABELS:]}
