"""Gives each object the labels of the detection that lies on it."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dcc_perception.appearance.hints import HINTS, unknown_hint
from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError, Notices
from dcc_perception.inputs.capture import Capture
from dcc_perception.inputs.envelope import Envelope
from dcc_perception.inputs.transforms import SECOND, frame_name
from dcc_perception.recognition.recognizer import Recognizer
from dcc_perception.stream.splitting import Cutout

_MAX_SKEW = SECOND // 2  # a detector is often slower than its camera
_MIN_OVERLAP = 0.4
_KEPT_MESSAGES, _MAX_DETECTIONS, _MAX_LABELS = 60, 1000, 8
# Each message moves a track's beliefs this far towards its own, so that one missed detection changes nothing.
_UPDATE, _FORGOTTEN = 0.3, 0.05


@dataclass(eq=False)
class _Detections:
    envelope: Envelope[Any]
    warn: Callable[[str], None]

    @cached_property
    def listed(self) -> list[Any]:
        try:
            return list(self.envelope.open().detections[:_MAX_DETECTIONS])
        except DccError as error:
            self.warn(f"skipped a message on {self.envelope.topic}: {error}")
            return []

    @cached_property
    def boxes(self) -> Floats:
        """Left, top, right and bottom, `[4, detections]`."""
        boxes = [
            (e.bbox.center.position.x, e.bbox.center.position.y, e.bbox.size_x, e.bbox.size_y)
            for e in self.listed
        ]
        centre, size = np.split(np.nan_to_num(np.reshape(boxes, (-1, 4)).T).clip(-1e6, 1e6), 2)
        return np.concatenate([centre - size / 2, centre + size / 2])

    def names_a_class(self, recognizer: Recognizer) -> bool:
        labels = (result.hypothesis.class_id for each in self.listed for result in each.results)
        return any(map(recognizer.senses.hints.knows, labels))

    def labels_on(self, capture: Capture, cutout: Cutout) -> dict[str, float]:
        """By its box where the input is an image or an organised cloud; or else by its id."""
        if len(capture.shape) == 2 and not isinstance(cutout.rows, slice):
            y, x = np.divmod(cutout.rows, capture.shape[1])
            own = np.array([[x.min()], [y.min()], [x.max() + 1], [y.max() + 1]])
            shared = (
                (np.minimum(own[2:], self.boxes[2:]) - np.maximum(own[:2], self.boxes[:2]))
                .clip(0)
                .prod(axis=0)
            )
            areas = [(box[2:] - box[:2]).clip(0).prod(axis=0) for box in (own, self.boxes)]
            overlaps = shared / (areas[0] + areas[1] - shared)
            found = [self.listed[overlaps.argmax()]] if overlaps.max(initial=0) >= _MIN_OVERLAP else []
        else:
            found = [each for each in self.listed if each.id == str(cutout.instance)]
            if self.listed and not any(each.id for each in self.listed):
                self.warn(
                    f"with no pixels, detections on {self.envelope.topic} need the instance as their id"
                )
        guesses = [
            result.hypothesis for each in found[:1] for result in each.results if result.hypothesis.score > 0
        ]
        guesses.sort(key=lambda guess: guess.score)
        return {guess.class_id: min(guess.score, 1.0) for guess in guesses[-_MAX_LABELS:]}


class Detector:
    """A witness. `hear` may be called from another thread."""

    def __init__(self, warn: Notices, *, many_cameras: bool) -> None:
        self._warn, self._many_cameras = warn, many_cameras
        self._heard: deque[_Detections] = deque(maxlen=_KEPT_MESSAGES)
        self._beliefs: dict[int, tuple[_Detections, dict[str, float]]] = {}
        self._has_matched = False

    def hear(self, envelope: Envelope[Any]) -> None:
        self._heard.append(_Detections(envelope, self._warn.once))

    def testify(
        self, capture: Capture, cutout: Cutout, track: int | None, recognizer: Recognizer
    ) -> Mapping[str, Floats]:
        last, beliefs = (None, {}) if track is None else self._beliefs.get(track, (None, {}))
        if (message := self._nearest(capture)) and message is not last and len(cutout.points):
            beliefs = _updated(beliefs, message.labels_on(capture, cutout))
            if track is not None:
                self._beliefs[track] = message, beliefs
        reader = recognizer.senses.hints
        for label in beliefs:
            if not reader.knows(label):
                self._warn.once(unknown_hint(label))
        return {HINTS: reader.scores(beliefs)} if beliefs else {}

    def check(self, capture: Capture, cutouts: Sequence[Cutout], recognizer: Recognizer) -> None:
        """Says why, if no hint has ever reached an object."""
        if self._has_matched or not (cutouts and self._heard):
            return
        newest, message = self._heard[-1].envelope, self._nearest(capture)
        offset = (newest.stamp - capture.stamp) / SECOND
        if message is None and abs(offset) > _MAX_SKEW / SECOND:
            self._warn.once(
                f"the hints on {newest.topic} are stamped {offset:+.3g} s from the frames, and do not count; "
                "a detector must copy its image's stamp, and keep within half a second"
            )
        elif message and any(message.labels_on(capture, each) for each in cutouts if len(each.points)):
            self._has_matched = True
        elif message and len(capture.shape) == 2 and message.names_a_class(recognizer):
            self._warn.once(
                f"no box on {newest.topic} lies on an object; boxes must be in the pixels of the "
                f"{capture.shape[1]}x{capture.shape[0]} depth image, not of a resized or letterboxed picture"
            )

    def forget(self, track: int) -> None:
        self._beliefs.pop(track, None)

    def _nearest(self, capture: Capture) -> _Detections | None:
        near = [
            each
            for each in reversed(self._heard.copy())
            if abs(each.envelope.stamp - capture.stamp) <= _MAX_SKEW
            and (not self._many_cameras or frame_name(each.envelope.frame_id) == frame_name(capture.frame_id))
        ]
        return min(near, key=lambda each: abs(each.envelope.stamp - capture.stamp), default=None)


def _updated(beliefs: dict[str, float], heard: dict[str, float]) -> dict[str, float]:
    if not beliefs:
        return heard
    mixed = {
        label: (1 - _UPDATE) * beliefs.get(label, 0) + _UPDATE * heard.get(label, 0)
        for label in beliefs | heard
    }
    return {label: belief for label, belief in mixed.items() if belief > _FORGOTTEN}
