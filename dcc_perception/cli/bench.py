"""`dcc bench`."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from dcc_perception.cli import common
from dcc_perception.vectors import UP


def bench(
    scans: Annotated[
        Path | None, Option(help="A folder of real scans.", show_default="generated objects")
    ] = None,
    rounds: Annotated[int, Option(min=1, help="More give steadier figures.")] = 8,
    node: Annotated[bool, Option(help="Time the real node too, if ROS is installed.")] = True,
    prior: common.Prior = None,
    model: common.Model = None,
    device: common.Device = "auto",
    as_json: common.Json = False,
) -> None:
    """Time each stage, against G (a 1024x1024 matrix product on one thread) and the paper's set-up."""
    from dcc_perception.benchmark.figures import core_figures, node_figures
    from dcc_perception.benchmark.priors import change_figures
    from dcc_perception.benchmark.timing import time_jobs
    from dcc_perception.benchmark.workloads import load_objects, make_jobs
    from dcc_perception.inputs import bag_messages
    from dcc_perception.inputs.message_types import Make

    settings = common.settings_from(prior=prior, model=model, device=device)
    has_ros = find_spec("rclpy")
    recognizer, objects = settings.recognizer(), load_objects(scans)
    make: Make = bag_messages.make
    topics = ["parts", "markers"]
    if has_ros:
        from dcc_perception.ros import transport

        make = transport.make
        if transport.message_class("vision_msgs/Detection3DArray"):
            topics += ["detections", "part_detections"]
    times = time_jobs(make_jobs(recognizer, objects, make, topics), rounds)
    figures = core_figures(times) | change_figures(recognizer, objects, times["G"].p50, min(100, 13 * rounds))
    if node and has_ros:
        from dcc_perception.ros.round_trip import time_node

        parameters = {"prior": settings.prior, "model": settings.model, "device": device}
        live = time_node(objects, parameters, 60 * rounds, lambda points: recognizer.recognize(points, UP))
        times["publish to result"] = live.round_trip
        figures |= node_figures(live, times["G"].p50)
    subject = {"device": str(recognizer.device), "objects": "real" if scans else "generated"}
    if as_json:
        milliseconds = {name: {"p50": 1e3 * t.p50, "p99": 1e3 * t.p99} for name, t in times.items()}
        print(json.dumps({**subject, "ms": milliseconds, "figures": figures}))
        return
    rows = [[name, f"{1e3 * t.p50:.2f}", f"{1e3 * t.p99:.2f}"] for name, t in times.items()]
    common.print_table(
        [["job", "p50 (ms)", "p99 (ms)"], *rows], "{objects} objects on {device}".format(**subject)
    )
    common.print_table([["figure", "value"], *([name, f"{value:.2f}"] for name, value in figures.items())])
