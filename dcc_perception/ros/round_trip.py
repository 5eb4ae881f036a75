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
from dcc_perception.benchmark.footage import SIZE, Footage
from dcc_perception.benchmark.timing import Timing
from dcc_perception.inputs.pointcloud2 import instance_cloud
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.ros.launch_inputs import DEMO_INPUTS
from dcc_perception.ros.played_camera import PlayedCamera
from dcc_perception.ros.session import NodeSession
from dcc_perception.ros.transport import make

_RATE, _FRAMES = 30, 60


def time_node(
    objects: Sequence[Floats],
    footage: Footage,
    parameters: Mapping[str, object],
    messages: int,
    recognize: Callable[[Floats], object],
    *,
    appearance: bool,
) -> NodeTimes:
    seconds, direct = [], []
    with NodeSession(
        {**parameters, "up": "0,0,1"}, ["labels", "parts"], stderr=subprocess.DEVNULL
    ) as session:
        session.wait_for_node()
        for number in range(messages + 1):
            points = objects[number % len(objects)]
            header = make("std_msgs/Header", stamp=make("builtin_interfaces/Time", sec=number))
            cloud = instance_cloud(make, header, points, np.ones(len(points), np.uint32))
            sent = perf_counter()
            session.objects.publish(cloud)
            session.wait_until(lambda: session.received["labels"], "a result")
            seconds.append(perf_counter() - sent)
            sent = perf_counter()
            recognize(points)
            direct.append(perf_counter() - sent)
            for heard in session.received.values():
                heard.clear()
        megabytes = _peak_megabytes(session)
    seeing = _segmenting(footage, {**parameters, "appearance": True})[1] if appearance else None
    times = Timing.of(seconds[1:]), Timing.of(direct[1:])
    return NodeTimes(*times, megabytes, *_segmenting(footage, parameters), seeing)


def _segmenting(footage: Footage, parameters: Mapping[str, object]) -> tuple[float, float]:
    """The seconds to its first result, from a camera that is already running; and its peak megabytes."""
    camera = DEMO_INPUTS | {"scale": footage.scale, "upright_frame": "none"}
    colour = np.zeros((*SIZE, 3), np.uint8) if footage.colour is None else footage.colour.astype(np.uint8)
    with NodeSession({**parameters, **camera}, ["parts", "markers"], stderr=subprocess.DEVNULL) as session:
        started, played, frames = perf_counter(), PlayedCamera(session.node), count(1)

        def show() -> None:
            depth = footage.depth[(frame := next(frames)) % len(footage.depth)]
            played.show(frame * SECOND // _RATE, depth, colour, footage.intrinsics, np.eye(4))

        session.node.create_timer(1 / _RATE, show)
        session.wait_until(lambda: session.received["parts"], "the node's first result")
        first = perf_counter() - started
        session.wait_until(lambda: len(session.received["parts"]) >= _FRAMES, "the node's results")
        return first, _peak_megabytes(session)


def _peak_megabytes(session: NodeSession) -> float:
    kibibytes = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{session.process.pid}/status").read_text())
    return int(kibibytes[0]) * 1024 / 1e6
