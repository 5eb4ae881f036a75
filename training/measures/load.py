"""The real node under load, over ROS 2: `python -m training.measures.load --help`."""

import json
import signal
import subprocess
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, time_ns
from typing import Any

import numpy as np
import typer
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.serialization import serialize_message
from sensor_msgs.msg import PointCloud2

from dcc_perception.arrays import Floats
from dcc_perception.inputs.message_types import Message
from dcc_perception.inputs.pointcloud2 import instance_cloud
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.outputs.geometry import header_of
from dcc_perception.resources import demo_objects
from dcc_perception.ros.session import NodeSession
from dcc_perception.ros.transport import make
from training.measures.memory import megabytes

app = typer.Typer(add_completion=False)
_OUTCOMES = ("answered", "dropped messages", "malformed", "failed", "lost by the middleware")
_IN_FLIGHT = 100


class Rig(NodeSession):
    def __init__(self, **parameters: object) -> None:
        super().__init__(
            {"topics": "objects,more", "up": "0,0,1", **parameters}, ["labels"], stderr=subprocess.DEVNULL
        )
        self._reports: list[Any] = []
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, 10)
        self.cameras = [self.objects, self.node.create_publisher(PointCloud2, "more", 256)]
        self.wait_for_node()
        self.diagnostics()

    def _on_report(self, report: Any) -> None:
        if report.status[0].name.startswith(self.namespace):
            self._reports.append(report)

    def diagnostics(self) -> dict[str, str]:
        self._reports.clear()
        self.wait_until(lambda: len(self._reports) > 1, "diagnostics")
        return {pair.key: pair.value for pair in self._reports[-1].status[0].values}

    def pause_until(self, time: float) -> None:
        self.wait_until(lambda: monotonic() >= time, "the next frame")

    def account(self, sent: int) -> None:
        counts = self.diagnostics()
        outcomes = {name: int(counts[name]) for name in _OUTCOMES}
        print(f"sent {sent}; {outcomes}; unaccounted for: {sent - sum(outcomes.values())}")


def cloud_of(objects: list[Floats], stamp: int) -> Message:
    ids = np.repeat(np.arange(len(objects)) + 1, [len(points) for points in objects])
    return instance_cloud(make, header_of(make, stamp, "base_link"), np.concatenate(objects), ids)


@app.command()
def soak(messages: int = 200_000, whole_every: int = 40) -> None:
    """Two topics, one message in ten malformed, and a new prior every thousand. Most objects are specks."""
    objects = list(demo_objects().values())
    with TemporaryDirectory() as folder, Rig(max_latency=600) as rig:
        prior, labels, expected, memory = Path(folder) / "prior.yaml", rig.received["labels"], 0, []
        for number in range(messages):
            points = objects[number // 1000 % len(objects)]
            cloud = cloud_of(
                [points if number % whole_every == 0 else points[:20]], SECOND + number * SECOND // 60
            )
            cloud.width += number % 20 == 3
            raw = serialize_message(cloud)
            rig.cameras[number // 3 % 2].publish(raw[:60] if number % 20 == 13 else raw)
            expected += number % 10 != 3
            if number % _IN_FLIGHT == _IN_FLIGHT - 1:
                rig.wait_until(lambda count=expected: len(labels) >= count, "answers")  # type: ignore[misc]
                labels.clear()
                expected = 0
            if number % 1000 == 999:
                prior.write_text(
                    f"extends: default\nclasses: {{thing_{number // 1000 % 7}: {{parts: [body]}}}}"
                )
                change = Parameter("prior", value=str(prior)).to_parameter_msg()
                assert (
                    rig.call(SetParameters, "set_parameters", SetParameters.Request(parameters=[change]))
                    .results[0]
                    .successful
                )
                memory.append(megabytes(rig.process.pid))
        rig.account(messages)
        print("MB, after each tenth:", memory[len(memory) // 10 - 1 :: max(len(memory) // 10, 1)])


@app.command()
def cameras(seconds: int = 10) -> None:
    """Two cameras send eight objects each at 30 Hz, more than the node can answer without tracks."""
    objects = list(demo_objects().values())
    with Rig(tracking=False) as rig:
        started = monotonic()
        for frame in range(30 * seconds):
            for camera in rig.cameras:
                camera.publish(cloud_of(objects, time_ns()))
            rig.pause_until(started + frame / 30)
        print({name: value for name, value in rig.diagnostics().items() if name.startswith("age")})
        rig.account(60 * seconds)
        print(
            "objects answered:",
            dict(Counter(json.loads(each.data)["topic"] for each in rig.received["labels"])),
        )


@app.command()
def large(seconds: int = 10) -> None:
    """Reliable 14 MB clouds at 30 Hz from a deep queue. Half-way, the node is frozen for two seconds."""
    points = np.concatenate(list(demo_objects().values()))
    cloud = cloud_of(list(demo_objects().values()) + [np.full((875_000 - len(points), 3), np.nan)], 0)
    with Rig(tracking=False) as rig:
        rig.node.destroy_publisher(rig.objects)
        camera = rig.node.create_publisher(PointCloud2, "objects", 100)
        rig.diagnostics()
        before, started, ages, labels = megabytes(rig.process.pid), monotonic(), [], rig.received["labels"]
        frozen = range(15 * seconds, min(15 * seconds + 60, 30 * seconds - 1))
        for frame in range(30 * seconds):
            if frame in (frozen.start, frozen.stop):
                rig.process.send_signal(signal.SIGSTOP if frame in frozen else signal.SIGCONT)
            cloud.header = header_of(make, time_ns(), "base_link")
            camera.publish(cloud)
            rig.pause_until(max(started + frame / 30, monotonic() + 0.005))
            while labels:
                stamp = json.loads(labels.pop().data)["stamp"]
                ages.append(time_ns() / SECOND - stamp["sec"] - stamp["nanosec"] / SECOND)
        rate, peak = 30 * seconds / (monotonic() - started), megabytes(rig.process.pid, peak=True)
        print(f"sent at {rate:.0f} Hz; MB before {before}, at most {peak}")
        print(f"age as received, in seconds: median {np.median(ages):.2f}, most {max(ages):.2f}")
        print({name: value for name, value in rig.diagnostics().items() if name.startswith("age")})
        # A loss is only seen once a later message has come.
        camera.publish(cloud_of([points[:20]], time_ns()))
        rig.diagnostics()
        rig.account(30 * seconds + 1)


@app.command()
def cycles(count: int = 34) -> None:
    """Cleans up and configures again, and answers a frame each time."""
    steps = [
        getattr(Transition, f"TRANSITION_{name}")
        for name in ("DEACTIVATE", "CLEANUP", "CONFIGURE", "ACTIVATE")
    ]
    with Rig() as rig:
        memory = []
        for _ in range(count):
            for step in steps:
                assert rig.call(
                    ChangeState, "change_state", ChangeState.Request(transition=Transition(id=step))
                ).success
            rig.received["labels"].clear()
            while not rig.received["labels"]:
                rig.objects.publish(cloud_of(list(demo_objects().values())[:2], time_ns()))
                rig.pause_until(monotonic() + 0.2)
            memory.append(megabytes(rig.process.pid))
        print("MB, after each cycle:", memory)


if __name__ == "__main__":
    app()
