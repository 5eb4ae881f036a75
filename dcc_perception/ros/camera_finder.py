"""Watches the graph for a driver's topics. The driver may start later, or again with other options."""

from collections.abc import Callable
from time import monotonic
from typing import Any

from dcc_perception.errors import DccError
from dcc_perception.inputs.drivers import camera_under, find_cameras
from dcc_perception.inputs.pairing import CameraTopics
from dcc_perception.ros.inputs import resolve
from dcc_perception.ros.transport import wall_clock

_PERIOD_SECONDS = 0.3
_PATIENCE_SECONDS = 5.0  # discovery takes up to three


class CameraFinder:
    def __init__(
        self, node: Any, camera: str, on_found: Callable[[CameraTopics], None], warn: Callable[[str], None]
    ) -> None:
        self.trouble = "looking for the camera"
        self._node, self._on_found, self._warn = node, on_found, warn
        self._namespace = resolve(node, f"{camera.rstrip('/')}/depth").removesuffix("/depth")
        self._seen: CameraTopics | None = None
        self._chosen: CameraTopics | None = None
        self._patient_until = monotonic() + _PATIENCE_SECONDS
        self._timer = node.create_timer(_PERIOD_SECONDS, self._look, clock=wall_clock())

    def destroy(self) -> None:
        self._node.destroy_timer(self._timer)

    def _look(self) -> None:
        cameras = find_cameras(
            {
                topic: kinds[0]
                for topic, kinds in self._node.get_topic_names_and_types()
                if kinds[0].startswith("sensor_msgs/") and self._node.count_publishers(topic)
            }
        )
        is_late, last = monotonic() > self._patient_until, self._seen
        # Once its own camera has been heard, another must never stand in for it.
        is_own = self._chosen is not None and self._chosen.depth.startswith(f"{self._namespace}/")
        try:
            self._seen = camera_under(self._namespace, cameras, or_only=is_late and not is_own)
        except DccError as error:
            self._seen, self.trouble = None, str(error)
            if is_late:
                self._warn(self.trouble)
            return
        self.trouble = ""
        # A driver's topics are discovered one by one, so a choice must hold twice.
        if self._seen == last and self._seen != self._chosen:
            self._chosen = self._seen
            self._on_found(self._seen)
