"""Shows each track to the image model: once, and again when there is more to see."""

import os
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Lock, get_native_id
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import Notices
from dcc_perception.frame import Frame
from dcc_perception.geometry.points import MIN_POINTS, valid_rows
from dcc_perception.recognition.appearance.colours import has_colour
from dcc_perception.recognition.appearance.looks import APPEARANCE, NO_COLOUR, Impression, Looks, Picture
from dcc_perception.recognition.appearance.pictures import crop, painting
from dcc_perception.segment import Segment

_BETTER_VIEW = 1.5  # times as many points
_OTHER_COLOUR = 50  # of 255, in the mean's red, green or blue: it may be another thing of the same shape
_NICENESS = 10


@dataclass(eq=False)
class _Sight:
    points: int = 0  # of the best view so far
    second: int | None = None  # at which its colour was last checked
    colour: Floats = field(default_factory=lambda: np.full(3, np.inf))
    impression: Impression | None = None
    said: tuple[Looks, Impression, Mapping[str, Floats]] | None = None


class ImageClassifier:
    """When `live`, the model runs on a thread of its own, and its answer joins a later frame."""

    def __init__(self, warn: Notices, *, live: bool) -> None:
        self._warn = warn
        # A sight is held by its track alone, so that one that has ended waits no longer.
        self._waiting: WeakKeyDictionary[_Sight, tuple[Looks, Callable[[], Picture]]] = WeakKeyDictionary()
        self._lock, self._is_busy = Lock(), False
        self._pool = ThreadPoolExecutor(1, "dcc appearance", _stand_back) if live else None

    def evidence(
        self, frame: Frame, segment: Segment, notes: dict[str, Any], looks: Looks
    ) -> Mapping[str, Floats]:
        """As far as it is known now. `notes` are the track's."""
        sight = notes.get(APPEARANCE) or notes.setdefault(APPEARANCE, _Sight())
        if draw := self._next_picture(frame, segment, sight):
            if self._pool:
                with self._lock:
                    self._waiting[sight] = looks, draw
                    self._start_next()
            else:
                sight.impression = looks.see(draw())
        if (impression := sight.impression) is None:
            return {}
        if not (sight.said and sight.said[0] is looks and sight.said[1] is impression):
            sight.said = looks, impression, {APPEARANCE: looks.scores(impression)}
        return sight.said[2]

    def _next_picture(self, frame: Frame, segment: Segment, sight: _Sight) -> Callable[[], Picture] | None:
        """Decoding the colour costs time, so a settled track has it looked at only once a second."""
        is_better, second = len(segment.points) > _BETTER_VIEW * sight.points, int(frame.time)
        if not is_better and second == sight.second:
            return None
        sight.second, valid = second, np.flatnonzero(valid_rows(segment.points))
        if len(valid) < MIN_POINTS:
            return None
        rows, image = valid if isinstance(segment.rows, slice) else segment.rows[valid], frame.colour
        # A screen may be all black, and a plate all white, in a picture that has colour.
        if image is None or not (
            has_colour(colours := image.reshape(-1, 3).take(rows, axis=0)) or has_colour(image)
        ):
            if not sight.points:
                self._warn.once(f"{NO_COLOUR}; set image_topic, or send clouds that have an rgb field")
            return None
        mean = colours.mean(axis=0)
        if np.abs(mean - sight.colour).max() > _OTHER_COLOUR:
            sight.points = 0
        elif not is_better:
            return None
        sight.points, sight.colour = len(segment.points), mean
        # A cloud that was cut out before it came has no colour round the object.
        if image.ndim == 3 and not isinstance(segment.rows, slice):
            return partial(Picture, crop(image, rows), is_photo=True)
        seen = segment.points[valid], colours, frame.pose.up, frame.pose.viewpoint
        return lambda: Picture(painting(*seen), is_photo=False)

    def _start_next(self) -> None:
        """One at a time, so that an exit waits for one picture at most. The caller holds the lock."""
        assert self._pool
        if not self._is_busy and (sight := next(iter(self._waiting), None)):
            with suppress(RuntimeError):  # Python is exiting.
                self._pool.submit(self._look, sight, *self._waiting.pop(sight))
                self._is_busy = True

    def _look(self, sight: _Sight, looks: Looks, draw: Callable[[], Picture]) -> None:
        try:
            sight.impression = looks.see(draw())
        except Exception as error:  # The geometry carries on without it.
            self._warn(f"the image model failed on an object: {type(error).__name__}: {error}")
        with self._lock:
            self._is_busy = False
            self._start_next()


def _stand_back() -> None:
    if sys.platform == "linux":  # where a priority is a thread's own
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, get_native_id(), _NICENESS)
