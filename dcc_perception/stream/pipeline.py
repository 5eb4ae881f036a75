"""One PointCloud2 in, its objects and finished frames out."""

from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Any, Protocol

from dcc_perception.arrays import Floats, Ints
from dcc_perception.inputs.pointcloud2 import EVERY_ROW, Cloud
from dcc_perception.inputs.transforms import nanoseconds
from dcc_perception.recognition.preprocessing.points import valid_rows
from dcc_perception.recognition.recognizer import Recognizer
from dcc_perception.recognition.result import Recognition
from dcc_perception.segmentation.instances import MAX_OBJECTS, split_by_id
from dcc_perception.segmentation.scenes import WHOLE_SCENE, is_whole_scene
from dcc_perception.stream.frames import Found, Frame
from dcc_perception.stream.poses import Pose
from dcc_perception.stream.settings import NONE, Settings

# A publisher that never changes its stamp must still get its frames.
MAX_FRAME_SECONDS = 1.0
MAX_FRAME_POINTS = 5_000_000

Segmenter = Callable[[Any, Floats], Ints]  # a header and its points; each point's instance, or 0


class Listener(Protocol):
    def on_object(self, frame: Frame, found: Found) -> None: ...

    def on_frame(self, frame: Frame) -> None: ...

    def on_warning(self, text: str) -> None: ...


class Pipeline:
    def __init__(
        self,
        settings: Settings,
        recognizer: Recognizer,
        listener: Listener,
        segmenter: Segmenter | None = None,
    ) -> None:
        self._listener, self._segmenter = listener, segmenter
        self._open: dict[str, Frame] = {}
        # A straggler that comes after its frame has closed carries on that frame's numbering.
        self._last_closed: dict[str, Frame] = {}
        self.configure(settings, recognizer)

    def configure(self, settings: Settings, recognizer: Recognizer) -> None:
        """Takes effect from the next message. Raises, and changes nothing, if the two disagree."""
        recognizer.resolve_classes(settings.classes)
        # One attribute, so that the worker's thread never sees half a change.
        self._configuration = settings, recognizer

    @property
    def recognizer(self) -> Recognizer:
        return self._configuration[1]

    def handle(self, topic: str, message: Any, now: float, find_pose: Callable[[], Pose]) -> dict[str, float]:
        """Answers a message that arrived at `now`, and returns the seconds spent by stage."""
        settings, recognizer = self._configuration
        started = perf_counter()
        cloud = Cloud(message)
        points = cloud.points() if settings.scale == 1 else cloud.points() * settings.scale
        objects = self._split(message.header, cloud, points, settings)
        decoded = perf_counter()

        frame = self._frame(topic, message.header, now, find_pose)
        up, viewpoint, classes = frame.pose.up, frame.pose.viewpoint, settings.classes or None
        posed = perf_counter()

        rows: dict[int, Ints | slice]
        if objects is None:
            rows, clouds = {frame.arrivals: EVERY_ROW}, [points]
            if is_whole_scene(points, viewpoint, organised=message.height > 1):
                results = [
                    Recognition.unjudged(
                        WHOLE_SCENE,
                        recognizer.part_names,
                        rows=len(points),
                        points=int(valid_rows(points).sum()),
                        upright=up is not None,
                    )
                ]
            else:
                results = recognizer.recognize_many(clouds, up, viewpoint, classes=classes)
        else:
            rows = {**objects}
            clouds = [points.take(own, axis=0) for own in objects.values()]
            results = recognizer.recognize_many(clouds, up, viewpoint, classes=classes)
        recognised = perf_counter()

        each = (recognised - posed + decoded - started) / max(len(results), 1)
        found = [
            Found(instance, own_points, result, each, cloud, own_rows)
            for (instance, own_rows), own_points, result in zip(rows.items(), clouds, results, strict=True)
        ]
        self._add(frame, found, now)
        return {
            "decode": decoded - started,
            "gravity": posed - decoded,
            "recognize": recognised - posed,
            "publish": perf_counter() - recognised,
        }

    def close_finished(self, now: float) -> None:
        """Ends the frames that have had no message for `frame_gap`."""
        settings, _ = self._configuration
        for topic, frame in list(self._open.items()):
            if now - frame.latest >= settings.frame_gap:
                self._close(topic)

    def _split(self, header: Any, cloud: Cloud, points: Floats, settings: Settings) -> dict[int, Ints] | None:
        """Each object's rows by instance id, or None when the cloud is one object."""
        if self._segmenter:
            return split_by_id(points, self._segmenter(header, points), [0], semantic=False)
        name = settings.instance_field
        if name in ("auto", ""):
            name = next((name for name in ("instance", "label") if cloud.has(name)), NONE)
        if name == NONE:
            return None
        if not cloud.size:
            return {}
        ids, semantic = cloud.ids(name), name.lower() == "label"
        # PCL's labelled point types carry a label of 0 when nobody has set one.
        if semantic and not ids.any():
            return None
        objects = split_by_id(points, ids, settings.background_ids, semantic=semantic)
        if not objects:
            self._listener.on_warning(
                f"every point's {name} is among background_ids {list(settings.background_ids)}"
            )
        return objects

    def _frame(self, topic: str, header: Any, now: float, find_pose: Callable[[], Pose]) -> Frame:
        """The frame that this message continues, or a new one."""
        frame = self._open.get(topic) or self._last_closed.get(topic)
        arrivals = 0
        if frame and frame.stamp == nanoseconds(header.stamp) and now - frame.latest <= MAX_FRAME_SECONDS:
            if frame.header.frame_id == header.frame_id and now - frame.opened <= MAX_FRAME_SECONDS:
                return frame
            arrivals = frame.arrivals
        self._close(topic)
        frame = Frame(topic, header, find_pose(), now, now, arrivals)
        for problem in frame.pose.problems:
            self._listener.on_warning(problem)
        return frame

    def _add(self, frame: Frame, objects: list[Found], now: float) -> None:
        # Opened only now: a message that failed must not be published as a frame with nothing in it.
        self._open[frame.topic] = frame
        frame.arrivals, frame.latest = frame.arrivals + 1, now
        for found in objects:
            frame.objects.append(found)
            self._listener.on_object(frame, found)
            if found.recognition.warning and found.recognition.points:
                self._listener.on_warning(f"{frame.topic}: {found.recognition.warning}")
        held = sum(found.cloud.size for found in frame.objects)
        # A cloud with several objects, or none, is a whole frame; a single object may be one of a burst.
        if len(objects) != 1 or len(frame.objects) >= MAX_OBJECTS or held > MAX_FRAME_POINTS:
            self._close(frame.topic)

    def _close(self, topic: str) -> None:
        if frame := self._open.pop(topic, None):
            self._last_closed[topic] = replace(frame, objects=[])
            self._listener.on_frame(frame)
