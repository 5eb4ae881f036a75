"""Shows each track to the image model: once, and again when there is more to see."""

import os
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Lock, get_native_id

import numpy as np

from dcc_perception.appearance.colours import has_colour
from dcc_perception.appearance.looks import APPEARANCE, NO_COLOUR, Impression, Looks, Picture
from dcc_perception.appearance.pictures import crop, painting
from dcc_perception.arrays import Floats
from dcc_perception.inputs.capture import Capture
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.model.image_text import keep_to_one_thread
from dcc_perception.recognition.preprocessing.points import MIN_POINTS, valid_rows
from dcc_perception.recognition.recognizer import Recognizer
from dcc_perception.stream.splitting import Cutout

_BETTER_VIEW = 1.5  # times as many points
_OTHER_COLOUR = 50  # of 255, in the mean's red, green or blue: it may be another thing of the same shape
_NICENESS = 10


@dataclass(eq=False)
class _Sight:
    points: int = 0  # of the best view so far
    second: int | None = None  # of the stamp at which its colour was last checked
    colour: Floats = field(default_factory=lambda: np.full(3, np.inf))
    impression: Impression | None = None
    said: tuple[Looks, Impression, Mapping[str, Floats]] | None = None


class Lookout:
    """A witness. When `live`, the model runs on a thread of its own, and its answer joins a later frame."""

    def __init__(self, warn: Callable[[str], None], *, live: bool) -> None:
        self._warn, self._has_warned = warn, False
        self._sights: dict[int, _Sight] = {}
        self._waiting: dict[_Sight, tuple[Looks, Callable[[], Picture]]] = {}
        self._lock, self._is_busy = Lock(), False
        self._pool = ThreadPoolExecutor(1, "dcc appearance", _stand_back) if live else None

    def testify(
        self, capture: Capture, cutout: Cutout, track: int | None, recognizer: Recognizer
    ) -> Mapping[str, Floats]:
        looks = recognizer.senses.looks
        assert looks
        sight = _Sight() if track is None else self._sights.setdefault(track, _Sight())
        if draw := self._next_picture(capture, cutout, sight):
            # With no track, there is no later frame for the answer to join.
            if self._pool and track is not None:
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

    def forget(self, track: int) -> None:
        if sight := self._sights.pop(track, None):
            with self._lock:
                self._waiting.pop(sight, None)

    def _next_picture(self, capture: Capture, cutout: Cutout, sight: _Sight) -> Callable[[], Picture] | None:
        """Decoding the colour costs time, so a settled track has it looked at only once a second."""
        is_better, second = len(cutout.points) > _BETTER_VIEW * sight.points, capture.stamp // SECOND
        if not is_better and second == sight.second:
            return None
        sight.second, valid = second, np.flatnonzero(valid_rows(cutout.points))
        if len(valid) < MIN_POINTS:
            return None
        rows, image = valid if isinstance(cutout.rows, slice) else cutout.rows[valid], capture.colour
        # A screen may be all black, and a plate all white, in a picture that has colour.
        if image is None or not (
            has_colour(colours := image.reshape(-1, 3).take(rows, axis=0)) or has_colour(image)
        ):
            if not (self._has_warned or sight.points):
                self._warn(f"{NO_COLOUR}; set image_topic, or send clouds that have an rgb field")
            self._has_warned = True
            return None
        mean = colours.mean(axis=0)
        if np.abs(mean - sight.colour).max() > _OTHER_COLOUR:
            sight.points = 0
        elif not is_better:
            return None
        sight.points, sight.colour = len(cutout.points), mean
        # A cloud that was cut out before it came has no colour round the object.
        if image.ndim == 3 and not isinstance(cutout.rows, slice):
            return partial(Picture, crop(image, rows), is_photo=True)
        seen = cutout.points[valid], colours, capture.placement.up, capture.placement.viewpoint
        return lambda: Picture(painting(*seen), is_photo=False)

    def _start_next(self) -> None:
        """One at a time, so that an exit waits for one picture at most. The caller holds the lock."""
        assert self._pool
        if self._waiting and not self._is_busy:
            sight = next(iter(self._waiting))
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
    keep_to_one_thread()
    if sys.platform == "linux":  # where a priority is a thread's own
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, get_native_id(), _NICENESS)
