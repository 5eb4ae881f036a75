"""Publishes what the pipeline finds, building only what somebody subscribes to."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from dcc_perception.outputs.backdrop import backdrop
from dcc_perception.outputs.messages import Outputs
from dcc_perception.outputs.topics import LATCHED_OUTPUTS, OUTPUTS
from dcc_perception.ros.log import Throttled
from dcc_perception.ros.transport import LATCHED, make, message_class
from dcc_perception.ros.viewer import Viewer
from dcc_perception.scene import Found, Scene
from dcc_perception.segmentation.instances import MAX_OBJECTS
from dcc_perception.stream.statistics import Statistics

_QUEUES = {"labels": 2 * MAX_OBJECTS} | dict.fromkeys(LATCHED_OUTPUTS, LATCHED)


class Publishers:
    def __init__(self, node: Any, log: Throttled, statistics: Statistics, viewer: Viewer) -> None:
        self.newest: dict[str, Scene] = {}  # by topic
        self.troubles: dict[str, str] = {}  # of each topic's last frame
        self._log, self._counts = log, statistics.counts
        self._viewer, self._outputs = viewer, Outputs(make)
        self._builders = self._outputs.per_scene.copy()
        self._builders["backdrop"] = partial(backdrop, make)
        self._publishers = {
            name: node.create_publisher(message_class(kind), f"~/{name}", _QUEUES.get(name, 20))
            for name, kind in OUTPUTS.items()
            if message_class(kind)
        }

    def announce(self, class_names: Sequence[str], part_names: Sequence[str], threshold: float) -> None:
        self._outputs.register(class_names, part_names)
        self._publishers["names"].publish(self._outputs.names())
        if "label_info" in self._publishers:
            self._publishers["label_info"].publish(self._outputs.label_info(threshold))

    def on_object(self, scene: Scene, found: Found) -> None:
        self._counts["objects"] += 1
        if self._wanted("labels"):
            self._publishers["labels"].publish(self._outputs.label(scene, found))

    def on_scene(self, scene: Scene) -> None:
        self._counts["frames"] += 1
        self._counts["frames without gravity"] += scene.pose.up is None
        self.troubles[scene.topic] = "; ".join(scene.pose.warnings)
        self.newest[scene.topic] = scene
        self._viewer.on_scene(scene)
        for name, build in self._builders.items():
            if self._wanted(name):
                self._publishers[name].publish(build(scene))

    def on_warning(self, text: str) -> None:
        self._log.warning(text)

    def _wanted(self, name: str) -> bool:
        return name in self._publishers and self._publishers[name].get_subscription_count() > 0
