"""`dcc bench`."""

import json
import resource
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
    import torch

    from dcc_perception.benchmark.timing import time_jobs
    from dcc_perception.benchmark.workloads import CLASS_COUNTS, load_objects, make_jobs
    from dcc_perception.inference.runners import BATCH_SIZES
    from dcc_perception.io import bag_messages
    from dcc_perception.stream.messages import Make

    torch.set_num_threads(1)
    settings, has_ros = common.settings_from(prior=prior, model=model, device=device), find_spec("rclpy")
    recognizer, objects = settings.recognizer(), load_objects(scans)
    make: Make = bag_messages.make
    topics = ["parts", "markers"]
    if has_ros:
        from dcc_perception.ros import transport

        make = transport.make
        topics += ["detections", "part_detections"] * bool(
            transport.message_class("vision_msgs/Detection3DArray")
        )
    times = time_jobs(make_jobs(recognizer, objects, make, topics), rounds)
    unit, single = times["G"].p50, times["recognize"].p50
    figures = {
        "recognize, in G": single / unit,
        "times the baseline's speed": times["baseline"].p50 / single,
        "eight objects on two threads, in G": times["eight objects"].p50 / unit,
        "300,000 points, in G": times["large object"].p50 / unit,
        **{
            f"{count} classes, times recognize": times[f"{count} classes"].p50 / single
            for count in CLASS_COUNTS
        },
        "peak memory of this benchmark, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
    }
    if "batch" in times:
        figures["objects a second, batched, from samples"] = BATCH_SIZES[-1] / times["batch"].p50
    if node and has_ros:
        from dcc_perception.ros.round_trip import time_node

        parameters = {"prior": settings.prior, "model": settings.model, "device": device}
        live = time_node(objects, parameters, 60 * rounds, lambda points: recognizer.recognize(points, UP))
        times["publish to result"] = live.round_trip
        figures |= {
            "publish to result at p99, less recognize at p50, in G": (
                live.round_trip.p99 - live.recognize.p50
            )
            / unit,
            "publish to result at p99, less recognize at p99, in G": (
                live.round_trip.p99 - live.recognize.p99
            )
            / unit,
            "peak memory of the node, MB": live.megabytes,
            "start to first result, times import torch": live.first_result / live.import_torch,
        }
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
