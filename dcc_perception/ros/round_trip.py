"""Times the real node from outside, for `dcc bench`."""

import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from time import perf_counter

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.benchmark.figures import NodeTimes
from dcc_perception.benchmark.timing import Timing
from dcc_perception.inputs.pointcloud2 import instance_cloud
from dcc_perception.ros.session import NodeSession
from dcc_perception.ros.transport import make


def time_node(
    objects: Sequence[Floats],
    parameters: Mapping[str, object],
    messages: int,
    recognize: Callable[[Floats], object],
) -> NodeTimes:
    started = perf_counter()
    subprocess.run([sys.executable, "-c", "import torch, os; os._exit(0)"], check=True)
    import_torch, seconds, direct = perf_counter() - started, [], []
    parameters = {**parameters, "up": "0,0,1"}
    with NodeSession(parameters, ["labels", "parts"], stderr=subprocess.DEVNULL) as session:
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
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{session.process.pid}/status").read_text())
    return NodeTimes(
        Timing.of(seconds[1:]), Timing.of(direct[1:]), seconds[0], import_torch, int(peak[0]) * 1024 / 1e6
    )
