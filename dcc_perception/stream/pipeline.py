"""One PointCloud2 in, its objects and finished frames out."""

from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Any, Protocol

from dcc_perception.arrays import Floats, Ints
from dcc_perception.io.pointcloud2 import Cloud
from dcc_perception.io.transforms import nanoseconds
from dcc_perception.labelling.parts import whole_scene
from dcc_perception.recognizer import Recognizer
from dcc_perception.result import Recognition
from dcc_perception.segmentation.instances import MAX_OBJECTS, split_by_id
from dcc_perception.segmentation.scenes import is_whole_scene
from dcc_perception.segmentation.tabletop import segment_tabletop
from dcc_perception.stream.frames import Found, Frame
from dcc_perception.stream.poses import Pose
from dcc_perception.stream.settings import NONE, Settings

# A publisher that never changes its stamp must still get its frames.
MAX_FRAME_SECONDS = 1.0
MAX_FRAME_POINTS = 5_000_000


class Listener(Protocol):
    def on_object(self, frame: Frame, found: Found) -> None: ...

    def on_frame(self, frame: Frame) -> None: ...

    def on_warning(self, text: str) -> None: ...


class Pipeline:
    def __init__(
        self, settings: Settings, recognizer: Recognizer, listener: Listener, *, segment: bool = False
    ) -> None:
        self._listener, self._segment = listener, segment
        self._latest: dict[str, Frame] = {}
        self._open: dict[str, Frame] = {}
        self.configure(settings, recognizer)

    def configure(self, settings: Settings, recognizer: Recognizer) -> None:
        """Takes effect from the next message. Raises, and changes nothing, if the two disagree."""
        recognizer.resolve_classes(settings.classes)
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
        objects = self._split(cloud, points, settings)
        decoded = perf_counter()
        frame = self._frame(topic, message.header, now, find_pose)
        posed = perf_counter()

        up, viewpoint = frame.pose.up, frame.pose.viewpoint
        rows: dict[int, Ints | slice] = {frame.arrivals: slice(None)} if objects is None else {**objects}
        clouds = [points if objects is None else points.take(own, axis=0) for own in rows.values()]  # type: ignore[arg-type]
        results: list[Recognition]
        if objects is None and is_whole_scene(points, viewpoint, organised=message.height > 1):
            results = [whole_scene(points, up, recognizer.part_names)]
        else:
            results = recognizer.recognize_many(clouds, up, viewpoint, classes=settings.classes or None)
        recognised = perf_counter()

        each = (recognised - posed + decoded - started) / max(len(results), 1)
        # Only now: a message that failed must not be published as a frame with nothing in it.
        self._open[topic] = frame
        frame.arrivals, frame.latest = frame.arrivals + 1, now
        for (instance, own), own_points, result in zip(rows.items(), clouds, results, strict=True):
            frame.objects.append(Found(instance, own_points, result, each, cloud, own))
            self._listener.on_object(frame, frame.objects[-1])
            if result.warning and result.points:
                self._listener.on_warning(f"{topic}: {result.warning}")
        full = (
            len(frame.objects) >= MAX_OBJECTS or sum(f.cloud.size for f in frame.objects) > MAX_FRAME_POINTS
        )
        # A cloud with several objects, or none, is a whole frame; a single object may be one of a burst.
        if len(results) != 1 or full:
            self._close(topic)
        return {
            "decode": decoded - started,
            "gravity": posed - decoded,
            "recognize": recognised - posed,
            "publish": perf_counter() - recognised,
        }

    def close_finished(self, now: float) -> None:
        """Ends the frames that have had no message for `frame_gap`."""
        for topic, frame in list(self._open.items()):
            if now - frame.latest >= self._configuration[0].frame_gap:
                self._close(topic)

    def _close(self, topic: str) -> None:
        if frame := self._open.pop(topic, None):
            self._latest[topic] = replace(frame, objects=[])
            self._listener.on_frame(frame)

    def _frame(self, topic: str, header: Any, now: float, find_pose: Callable[[], Pose]) -> Frame:
        frame = self._open.get(topic) or self._latest.get(topic)
        if frame and (frame.stamp != nanoseconds(header.stamp) or now - frame.latest > MAX_FRAME_SECONDS):
            frame = None
        if (
            frame is None
            or frame.header.frame_id != header.frame_id
            or now - frame.opened > MAX_FRAME_SECONDS
        ):
            self._close(topic)
            frame = Frame(topic, header, find_pose(), now, now, frame.arrivals if frame else 0)
            for problem in frame.pose.problems:
                self._listener.on_warning(problem)
        return frame

    def _split(self, cloud: Cloud, points: Floats, settings: Settings) -> dict[int, Ints] | None:
        """Each object's rows by instance id, or None when the cloud is one object."""
        if self._segment:
            return split_by_id(points, segment_tabletop(points), [0], semantic=False)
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
