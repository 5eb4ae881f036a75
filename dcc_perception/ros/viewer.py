"""What RViz needs beside the results: a frame to draw in, and a word on why there is nothing to draw."""

from collections.abc import Sequence
from math import inf
from threading import Lock
from time import monotonic
from typing import Any

from rclpy.duration import Duration

from dcc_perception.outputs.view import View
from dcc_perception.ros.log import Throttled
from dcc_perception.ros.transport import LATCHED, make, message_class
from dcc_perception.scene import Scene

_QUIET_SECONDS = 3.0
_FIRST_LINK_WAIT = Duration(seconds=0.2)


class Viewer:
    def __init__(self, node: Any, log: Throttled) -> None:
        self._node, self._log = node, log
        self._view: View | None = None
        self._name, self._notice, self._saying = "", "", Lock()
        self._publishers: dict[str, Any] = {}
        self._heard = self._answered = -inf  # when a frame last came through; and one with an object

    def open(self, view_frame: str) -> None:
        links = message_class("tf2_msgs/TFMessage")
        if view_frame == self._name or not links:
            return
        self._name, self._view = view_frame, View(make, view_frame) if view_frame else None
        if self._view:
            marker = message_class("visualization_msgs/Marker")
            self._publishers = self._publishers or {
                "tf": self._node.create_publisher(links, "/tf_static", LATCHED),
                "notice": self._node.create_publisher(marker, "~/notice", LATCHED),
            }
            self._publishers["tf"].publish(self._view.transforms())

    def on_scene(self, scene: Scene) -> None:
        is_first, self._heard = self._heard == -inf, monotonic()
        if any(found.recognition.parts for found in scene.found):
            self._answered = self._heard
            self.say("")
        if self._view and self._view.follow(scene):
            self._publishers["tf"].publish(self._view.transforms())
            if is_first:
                # The clouds that follow can overwrite it in shared memory, and a resend takes three seconds.
                self._publishers["tf"].wait_for_all_acked(_FIRST_LINK_WAIT)

    def say(self, text: str) -> None:
        with self._saying:
            if self._view and text != self._notice:
                self._notice = text
                self._publishers["notice"].publish(self._view.notice(text))

    def explain(self, topics: Sequence[str], trouble: str) -> None:
        """`trouble` is why nothing may be arriving on the topics."""
        now, (warned, warning) = monotonic(), self._log.latest
        if now - self._answered < _QUIET_SECONDS:
            self.say("")
        elif now - warned < _QUIET_SECONDS:
            self.say(warning)
        elif now - self._heard < _QUIET_SECONDS:
            self.say("")
        else:
            self.say(trouble or f"no frames are coming on {', '.join(topics)}")
