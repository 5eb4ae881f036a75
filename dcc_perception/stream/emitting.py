"""Hands answers to a listener: each object at once, and each scene when its burst is over."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from dcc_perception.camera import CameraPose
from dcc_perception.scene import Found, Scene
from dcc_perception.segment import Segment
from dcc_perception.stream.bursts import MAX_SECONDS, Burst


class Listener(Protocol):
    def on_object(self, scene: Scene, found: Found) -> None: ...

    def on_scene(self, scene: Scene) -> None: ...

    def on_warning(self, text: str) -> None: ...


class Emitter:
    def __init__(self, listener: Listener) -> None:
        self.newest: dict[str, Scene] = {}  # by topic, without its objects
        self._listener = listener
        self._open: dict[str, tuple[Burst, Scene]] = {}
        self._last_burst: dict[str, tuple[Burst, list[Segment]]] = {}

    def begin(self, burst: Burst, pose: CameraPose) -> tuple[CameraPose, list[Segment], list[Segment]]:
        """Ends the topic's scene if this burst is another.

        Returns the burst's one pose, the segments that it has had so far, and those of the burst before.
        """
        self.close(lambda other: other.topic == burst.topic and other is not burst)
        last, previous = self._last_burst.get(burst.topic, (burst, []))
        previous = previous if burst.opened - last.latest < MAX_SECONDS / 2 else []
        if burst.topic not in self._open:
            return pose, [], previous
        _, scene = self._open[burst.topic]
        return scene.pose, [each.segment for each in scene.found], previous

    def emit(self, part: Scene, burst: Burst, now: float, seconds: float) -> None:
        """Adds one message's objects to the burst's scene."""
        _, scene = self._open.setdefault(burst.topic, (burst, replace(part, found=[], opened=burst.opened)))
        scene.latest, scene.remembered, number = now, part.remembered, next(burst.numbers)
        self.newest[burst.topic] = replace(scene, found=[])
        for found in part.found:
            found.number, found.seconds = number, seconds / len(part.found)
            scene.found.append(found)
            self._listener.on_object(scene, found)
            if found.recognition.warning and found.recognition.points:
                self._listener.on_warning(f"{scene.topic}: {found.recognition.warning}")
        # A cloud with several objects, or none, is a whole frame; a single object may be one of a burst.
        burst.whole |= len(part.found) > 1
        self.close(lambda other: other is burst and (burst.whole or not part.found))

    def close(self, is_over: Callable[[Burst], bool]) -> None:
        for topic, (burst, scene) in list(self._open.items()):
            if is_over(burst):
                del self._open[topic]
                self._last_burst.pop(topic, None)
                if len(scene.found) > 1 and not burst.whole:
                    self._last_burst[topic] = burst, [each.segment for each in scene.found]
                self._listener.on_scene(scene)
