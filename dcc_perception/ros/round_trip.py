"""Times the real node from outside, for `dcc bench`."""

import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from time import perf_counter

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.benchmark.figures import NodeTimes
from dcc_perception.benchmark.footage import Footage
from dcc_perception.benchmark.timing import Timing
from dcc_perception.inputs.pointcloud2 import instance_cloud
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.ros.session import NodeSession
from dcc_perception.ros.transport import make, message_class

_RATE, _FRAMES = 30, 60


def time_node(
    objects: Sequence[Floats],
    footage: Footage,
    parameters: Mapping[str, object],
    messages: int,
    recognize: Callable[[Floats], object],
) -> NodeTimes:
    seconds, direct = [], []
    with NodeSession(
        {**parameters, "up": "0,0,1"}, ["labels", "parts"], stderr=subprocess.DEVNULL
    ) as session:
        started = perf_counter()
        session.wait_for_node()
        for number in range(messages + 1):
            points = objects[number % len(objects)]
            header = make("std_msgs/Header", stamp=make("builtin_interfaces/Time", sec=number))
            cloud = instance_cloud(make, header, points, np.ones(len(points), np.uint32))
            sent = perf_counter()
            session.objects.publish(cloud)
            session.wait_until(lambda: session.received["labels"], "a result")
            seconds.append(perf_counter() - (sent if number else started))
            sent = perf_counter()
            recognize(points)
            direct.append(perf_counter() - sent)
            for heard in session.received.values():
                heard.clear()
        megabytes = _peak_megabytes(session)
    times = Timing.of(seconds[1:]), Timing.of(direct[1:]), seconds[0]
    return NodeTimes(*times, megabytes, _segmenting_megabytes(footage, parameters))


def _segmenting_megabytes(footage: Footage, parameters: Mapping[str, object]) -> float:
    camera = {"segment": True, "depth_topic": "depth", "scale": footage.scale, "upright_frame": "none"}
    with NodeSession({**parameters, **camera}, ["parts", "markers"], stderr=subprocess.DEVNULL) as session:
        depth = session.node.create_publisher(message_class("sensor_msgs/Image"), "depth", 1)
        info = session.node.create_publisher(message_class("sensor_msgs/CameraInfo"), "camera_info", 1)
        session.wait_until(
            lambda: depth.get_subscription_count() and info.get_subscription_count(), "the node"
        )
        stamps = count(SECOND, SECOND // _RATE)

        def show() -> None:
            stamp = next(stamps)
            info.publish(footage.camera_info(make))
            depth.publish(footage.image(make, stamp * _RATE // SECOND % len(footage.depth), stamp))

        session.node.create_timer(1 / _RATE, show)
        session.wait_until(lambda: len(session.received["parts"]) >= _FRAMES, "the node's results")
        return _peak_megabytes(session)


def _peak_megabytes(session: NodeSession) -> float:
    kibibytes = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{session.process.pid}/status").read_text())
    return int(kibibytes[0]) * 1024 / 1e6
