"""One capture in; its objects and finished frames out."""

from collections.abc import Iterable, Iterator
from itertools import tee
from threading import Lock
from time import perf_counter
from typing import Any

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError, Notices
from dcc_perception.inputs.capture import Capture, CaptureReader
from dcc_perception.inputs.envelope import Shot
from dcc_perception.inputs.placement import Placement
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.recognizer import Recognizer
from dcc_perception.stream.bursts import Burst
from dcc_perception.stream.detector import Detector
from dcc_perception.stream.emitting import Emitter, Listener
from dcc_perception.stream.following import Stopwatch, TrackedTurn
from dcc_perception.stream.levelling import Leveller
from dcc_perception.stream.lookout import Lookout
from dcc_perception.stream.scene import describe_scene
from dcc_perception.stream.settings import Settings
from dcc_perception.stream.splitting import Split, Splitter
from dcc_perception.stream.subjects import Subject, Witness
from dcc_perception.stream.surroundings import Surroundings
from dcc_perception.stream.turns import Rules, Turn
from dcc_perception.tracking.sighting import Sighting
from dcc_perception.tracking.tracker import Tracker

__all__ = ["Listener", "Pipeline"]


class Pipeline:
    def __init__(
        self,
        settings: Settings,
        recognizer: Recognizer,
        listener: Listener,
        *,
        live: bool = False,
    ) -> None:
        """When `live`, the image model works beside the geometry; otherwise each frame waits for it."""
        self._warn = warn = Notices(listener.on_warning)
        self._detector = detector = Detector(warn, many_cameras=len(settings.sources) > 1)
        self.hear_detections = detector.hear
        witnesses: list[Witness] = [detector] if settings.hints_topic else []
        witnesses += [Lookout(listener.on_warning, live=live)] if recognizer.senses.looks else []
        self._reader = CaptureReader(settings.scale, settings.instance_field, warn)
        self._leveller = Leveller(settings, warn)
        self._splitter, self._emitter = Splitter(settings, warn), Emitter(listener)
        self._tracker = Tracker(self._forget) if settings.tracking else None
        self._stopwatch, self._witnesses, self._busy = Stopwatch(), witnesses, Lock()
        self.close_frames = self._emitter.close_frames
        self.configure(settings, recognizer)

    def configure(self, settings: Settings, recognizer: Recognizer) -> None:
        """Takes effect from the next message. Raises, and changes nothing, if the two disagree."""
        wanted = recognizer.resolve_classes(settings.classes or None)
        self._rules = Rules(recognizer, wanted, settings.gripper_width, self._witnesses)

    @property
    def recognizer(self) -> Recognizer:
        return self._rules.recognizer

    def answer(self, shot: Shot, burst: Burst, placement: Placement) -> dict[str, float]:
        """Returns the seconds spent by stage."""
        if placement.refusal:
            raise DccError(placement.refusal)
        started = perf_counter()
        capture = self._leveller.levelled(self._reader.read(shot, self._emitter.begin(burst, placement)))
        split = self._splitter.split(capture)
        decoded = perf_counter()
        with self._busy:
            turn = self._turn(capture, burst, split)
            for subject, judgement in _judge(turn):
                turn.label(subject, turn.track(subject, judgement))
            turn.end()
            self._detector.check(capture, split.cutouts, turn.rules.recognizer)
            recognised = perf_counter()
            self._emitter.emit(capture, burst, shot.time, turn.subjects, recognised - started)
        return {
            "decode": decoded - started,
            "recognize": recognised - decoded,
            "publish": perf_counter() - recognised,
        }

    def scene(self, now: float) -> list[dict[str, Any]]:
        """Every live track as JSON. Any thread may ask. `now` is on the clock of the arrivals."""
        if self._tracker is None:
            raise DccError("there is no scene without tracks; set tracking:=true")
        with self._busy:
            return describe_scene(self._tracker, self._emitter.newest, now)

    def _turn(self, capture: Capture, burst: Burst, split: Split) -> Turn:
        moment = self._stopwatch.moment(capture, burst)
        subjects = [
            Subject(each, None if each.refusal else Sighting.of(each.points, moment))
            for each in split.cutouts
        ]
        earlier, expected = self._emitter.rest_of(burst)
        elsewhere = earlier + expected if self._tracker else earlier
        surroundings = Surroundings(capture, subjects, elsewhere, split.table, self._warn)
        if self._tracker is None:
            return Turn(capture, subjects, surroundings, self._rules)
        taken = {each.track for each in earlier if each.track}
        return TrackedTurn(capture, subjects, surroundings, self._rules, self._tracker, moment, taken)

    def _forget(self, track: int) -> None:
        for witness in self._witnesses:
            witness.forget(track)


def _judge(turn: Turn) -> Iterator[tuple[Subject, Judgement]]:
    stale, judged = tee(turn.stale())
    clouds: Iterable[Floats] = (subject.cutout.points for subject in stale)
    # One object has no other work to overlap with, and handing it to another thread would only delay it.
    clouds = clouds if len(turn.subjects) > 1 else list(clouds)
    placement = turn.capture.placement
    for judgement in turn.rules.recognizer.judge_many(clouds, placement.up, placement.viewpoint):
        yield next(judged), judgement
