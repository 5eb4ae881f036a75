import json
from itertools import count
from time import monotonic

import pytest

pytest.importorskip("rclpy", reason="needs rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from dcc_perception.ros.session import NodeSession, start_process


class Live(NodeSession):
    """The real node in another process, with its log in a file."""

    def __init__(self, folder, **parameters):
        self.log, self._helpers = folder / "node.log", []
        with self.log.open("w") as file:
            super().__init__(parameters, ["labels", "parts", "markers", "names"], stderr=file)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def _on_diagnostics(self, message):
        if message.status[0].name.startswith(self.namespace):
            self.received["diagnostics"].append(message)

    def __exit__(self, *details):
        for helper in self._helpers:
            helper.terminate()
            helper.wait()
        super().__exit__(*details)

    def start(self, executable, stderr=None, **parameters):
        self._helpers.append(start_process(executable, self.namespace, parameters, stderr=stderr))
        return self._helpers[-1]

    def publisher(self, kind, topic, qos=10):
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait_until(publisher.get_subscription_count, f"a subscriber on {topic}")
        return publisher

    def ask(self, *messages, answers=1, publisher=None):
        for name in ("labels", "parts", "markers"):
            self.received[name].clear()
        for message in messages:
            (publisher or self.objects).publish(message)
        self.wait_until(lambda: len(self.received["labels"]) >= answers, "labels", 30)
        return [json.loads(message.data) for message in self.received["labels"]]

    def film(self, helper, send_frame, answers):
        """Sends frames until one is answered: a new node loses those sent before it has found its peers."""
        labels = self.received["labels"]
        labels.clear()
        for second in count():
            assert second < 30, "no frame was answered"
            send_frame(second)
            later = monotonic() + 1
            self.wait_until(lambda later=later: monotonic() > later, "the next frame")
            if len(labels) >= answers:
                break
        helper.terminate()
        helper.wait()
        self.diagnostics()
        return [json.loads(message.data) for message in labels[:answers]]

    def set(self, name, value):
        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.call(SetParameters, "set_parameters", request).results[0]

    def diagnostics(self):
        self.received["diagnostics"].clear()
        self.wait_until(lambda: len(self.received["diagnostics"]) > 1, "diagnostics")
        return {pair.key: pair.value for pair in self.received["diagnostics"][-1].status[0].values}
