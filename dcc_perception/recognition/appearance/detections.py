"""Gives each object the labels of the detection that lies on it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import Notices
from dcc_perception.frame import Detections, Frame
from dcc_perception.recognition.appearance.hints import HINTS, HintReader, unknown_hint
from dcc_perception.segment import Segment

_MIN_OVERLAP = 0.4
# Each message moves a track's beliefs this far towards its own, so that one missed detection changes nothing.
_UPDATE, _FORGOTTEN = 0.3, 0.05


class DetectionMatcher:
    def __init__(self, warn: Notices) -> None:
        self._warn, self._has_matched = warn, False

    def evidence(
        self, frame: Frame, segment: Segment, notes: dict[str, Any], reader: HintReader
    ) -> Mapping[str, Floats]:
        """`notes` are the track's."""
        last, beliefs = notes.get(HINTS, (None, {}))
        if frame.detections is not None and frame.detections is not last:
            beliefs = _updated(beliefs, self._labels_on(frame, segment, frame.detections))
            notes[HINTS] = frame.detections, beliefs
        for label in beliefs:
            if not reader.knows(label):
                self._warn.once(unknown_hint(label))
        return {HINTS: reader.scores(beliefs)} if beliefs else {}

    def check(self, frame: Frame, segments: Sequence[Segment], reader: HintReader) -> None:
        """Says so, if no box has ever lain on an object."""
        if self._has_matched or frame.detections is None or len(frame.shape) < 2 or not segments:
            return
        if any(reader.knows(label) for labels in frame.detections.labels for label in labels):
            self._warn.once(
                f"no box on {frame.detections.topic} lies on an object; boxes must be in the pixels of the "
                f"{frame.shape[1]}x{frame.shape[0]} depth image, not of a resized or letterboxed picture"
            )

    def _labels_on(self, frame: Frame, segment: Segment, detections: Detections) -> dict[str, float]:
        """By its box where the input is an image or an organised cloud; or else by its id."""
        if len(frame.shape) == 2 and not isinstance(segment.rows, slice):
            y, x = np.divmod(segment.rows, frame.shape[1])
            own, boxes = np.array([[x.min()], [y.min()], [x.max() + 1], [y.max() + 1]]), detections.boxes
            shared = (np.minimum(own[2:], boxes[2:]) - np.maximum(own[:2], boxes[:2])).clip(0).prod(axis=0)
            areas = [(box[2:] - box[:2]).clip(0).prod(axis=0) for box in (own, boxes)]
            overlaps = shared / (areas[0] + areas[1] - shared)
            found = [int(overlaps.argmax())] if overlaps.max(initial=0) >= _MIN_OVERLAP else []
        else:
            found = [row for row, name in enumerate(detections.ids) if name == str(segment.instance)]
            if detections.ids and not any(detections.ids):
                self._warn.once(
                    f"with no pixels, detections on {detections.topic} need the instance as their id"
                )
        self._has_matched |= bool(found)
        return detections.labels[found[0]] if found else {}


def _updated(beliefs: dict[str, float], heard: dict[str, float]) -> dict[str, float]:
    if not beliefs:
        return heard
    mixed = {
        label: (1 - _UPDATE) * beliefs.get(label, 0) + _UPDATE * heard.get(label, 0)
        for label in beliefs | heard
    }
    return {label: belief for label, belief in mixed.items() if belief > _FORGOTTEN}
