"""Hands answers to a listener: each object at once, and each frame when it is over."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from dcc_perception.inputs.capture import Capture
from dcc_perception.inputs.placement import Placement
from dcc_perception.outputs.frames import Found, Frame
from dcc_perception.stream.bursts import MAX_SECONDS, Burst
from dcc_perception.stream.subjects import Subject
from dcc_perception.tracking.motion import Motion


class Listener(Protocol):
    def on_object(self, frame: Frame, found: Found) -> None: ...

    def on_frame(self, frame: Frame) -> None: ...

    def on_warning(self, text: str) -> None: ...


@dataclass
class _Draft:
    burst: Burst
    frame: Frame
    subjects: list[Subject] = field(default_factory=list)


class Emitter:
    def __init__(self, listener: Listener) -> None:
        self.newest: dict[str, Frame] = {}  # by topic, without its objects
        self._listener = listener
        self._open: dict[str, _Draft] = {}
        self._last_burst: dict[str, _Draft] = {}

    def begin(self, burst: Burst, placement: Placement) -> Placement:
        """Ends the topic's frame if this message is not of it. Returns the frame's one placement."""
        self.close_frames(lambda other: other.topic == burst.topic and other is not burst)
        return self._open[burst.topic].frame.placement if burst.topic in self._open else placement

    def rest_of(self, burst: Burst) -> tuple[list[Subject], list[Subject]]:
        """The objects that the frame has had so far, and those that the frame before had."""
        draft, last = self._open.get(burst.topic), self._last_burst.get(burst.topic)
        is_recent = last and burst.opened - last.burst.latest < MAX_SECONDS / 2
        return draft.subjects if draft else [], last.subjects if last and is_recent else []

    def emit(
        self, capture: Capture, burst: Burst, now: float, subjects: Sequence[Subject], seconds: float
    ) -> None:
        # Opened only now: a message that failed must not be published as a frame with nothing in it.
        draft = self._open.get(burst.topic) or self._new_draft(capture, burst)
        frame, number, to_target = draft.frame, next(burst.numbers), capture.placement.to_target
        frame.latest = self.newest[burst.topic].latest = now
        draft.subjects += subjects
        motion = None if to_target is None else Motion(to_target)
        for subject in subjects:
            cutout, result = subject.cutout, subject.recognition
            assert result
            result = result.without_grasps() if capture.placement.lost_target else result
            found = Found(
                instance=number if cutout.instance is None else cutout.instance,
                points=cutout.points,
                recognition=result,
                reported=motion.recognition(result) if motion else result,
                judgement=subject.judgement,
                seconds=seconds / len(subjects),
                capture=capture,
                rows=cutout.rows,
                track=subject.track.id if subject.track else None,
            )
            frame.objects.append(found)
            self._listener.on_object(frame, found)
            if result.warning and result.points:
                self._listener.on_warning(f"{frame.topic}: {result.warning}")
        # A cloud with several objects, or none, is a whole frame; a single object may be one of a burst.
        burst.whole |= len(subjects) > 1
        self.close_frames(lambda other: other is burst and (burst.whole or not subjects))

    def close_frames(self, is_over: Callable[[Burst], bool]) -> None:
        for topic, draft in list(self._open.items()):
            if is_over(draft.burst):
                del self._open[topic]
                self._last_burst.pop(topic, None)
                if len(draft.subjects) > 1 and not draft.burst.whole:
                    self._last_burst[topic] = draft
                self._listener.on_frame(draft.frame)

    def _new_draft(self, capture: Capture, burst: Burst) -> _Draft:
        placement = capture.placement
        frame = Frame(
            capture.topic, capture.stamp, placement.target_frame or capture.frame_id, placement, burst.opened
        )
        self.newest[burst.topic] = replace(frame, objects=[])
        for problem in placement.warnings:
            self._listener.on_warning(problem)
        return self._open.setdefault(burst.topic, _Draft(burst, frame))
