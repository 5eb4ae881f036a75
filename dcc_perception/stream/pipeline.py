"""One capture in; its objects and finished frames out."""

from collections.abc import Callable
from time import perf_counter
from typing import Protocol

from dcc_perception.errors import DccError
from dcc_perception.inputs.capture import Capture, CaptureReader
from dcc_perception.inputs.envelope import Shot
from dcc_perception.inputs.placement import Placement
from dcc_perception.outputs.frames import Found, Frame
from dcc_perception.recognition.preprocessing.points import valid_rows
from dcc_perception.recognition.recognizer import Recognizer
from dcc_perception.recognition.result import Recognition
from dcc_perception.stream.bursts import Burst
from dcc_perception.stream.settings import Settings
from dcc_perception.stream.splitting import Splitter


class Listener(Protocol):
    def on_object(self, frame: Frame, found: Found) -> None: ...

    def on_frame(self, frame: Frame) -> None: ...

    def on_warning(self, text: str) -> None: ...


class Pipeline:
    def __init__(self, settings: Settings, recognizer: Recognizer, listener: Listener) -> None:
        self._listener = listener
        self._reader = CaptureReader(settings.scale, settings.instance_field, listener.on_warning)
        self._splitter = Splitter(settings, listener.on_warning)
        self._open: dict[str, tuple[Burst, Frame]] = {}
        self.configure(settings, recognizer)

    def configure(self, settings: Settings, recognizer: Recognizer) -> None:
        """Takes effect from the next message. Raises, and changes nothing, if the two disagree."""
        wanted = recognizer.resolve_classes(settings.classes or None)
        # One attribute, so that the worker's thread never sees half a change.
        self._configuration = recognizer, wanted

    @property
    def recognizer(self) -> Recognizer:
        return self._configuration[0]

    def answer(self, shot: Shot, burst: Burst, placement: Placement) -> dict[str, float]:
        """Returns the seconds spent by stage."""
        if placement.refusal:
            raise DccError(placement.refusal)
        recognizer, wanted = self._configuration
        started = perf_counter()
        self.close_frames(lambda other: other.topic == burst.topic and other is not burst)
        capture = self._reader.read(
            shot, self._open[burst.topic][1].placement if burst.topic in self._open else placement
        )
        cutouts, _ = self._splitter.split(capture)
        decoded = perf_counter()
        up, viewpoint = capture.placement.up, capture.placement.viewpoint
        judgements = list(
            recognizer.judge_many([each.points for each in cutouts if not each.refusal], up, viewpoint)
        )
        answers = [(judgement, recognizer.label(judgement, wanted)) for judgement in judgements]
        recognised = perf_counter()
        number, each, objects = next(burst.numbers), (recognised - started) / max(len(cutouts), 1), []
        for instance, rows, points, refusal in cutouts:
            valid = int(valid_rows(points).sum()) if refusal else 0
            judgement, result = (
                (
                    None,
                    Recognition.unjudged(
                        refusal, recognizer.part_names, rows=len(points), points=valid, upright=up is not None
                    ),
                )
                if refusal
                else answers.pop(0)
            )
            objects.append(
                Found(
                    number if instance is None else instance,
                    points,
                    result,
                    judgement,
                    each,
                    capture.fields,
                    rows,
                )
            )
        self._emit(capture, burst, shot.time, objects)
        return {
            "decode": decoded - started,
            "recognize": recognised - decoded,
            "publish": perf_counter() - recognised,
        }

    def close_frames(self, is_over: Callable[[Burst], bool]) -> None:
        for topic, (burst, frame) in list(self._open.items()):
            if is_over(burst):
                del self._open[topic]
                self._listener.on_frame(frame)

    def _emit(self, capture: Capture, burst: Burst, now: float, objects: list[Found]) -> None:
        # Opened only now: a message that failed must not be published as a frame with nothing in it.
        if capture.topic not in self._open:
            self._open[capture.topic] = (
                burst,
                Frame(capture.topic, capture.stamp, capture.frame_id, capture.placement, now),
            )
            for problem in capture.placement.problems:
                self._listener.on_warning(problem)
        frame = self._open[capture.topic][1]
        frame.latest = now
        for found in objects:
            frame.objects.append(found)
            self._listener.on_object(frame, found)
            if found.recognition.warning and found.recognition.points:
                self._listener.on_warning(f"{frame.topic}: {found.recognition.warning}")
        # A cloud with several objects, or none, is a whole frame; a single object may be one of a burst.
        burst.whole |= len(objects) > 1
        self.close_frames(lambda other: other is burst and (burst.whole or not objects))
