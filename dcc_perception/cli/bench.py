"""`dcc bench`."""

import json
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from dcc_perception.cli import common
from dcc_perception.errors import DccError
from dcc_perception.geometry.vectors import UP

_STATISTICS = ("p50", "mean", "p99")


def bench(
    scans: Annotated[
        Path | None, Option(help="A folder of real scans.", show_default="generated objects")
    ] = None,
    frames: Annotated[
        list[Path] | None,
        Option(
            help="Real 640x480 frames: an .npz file or a folder of them; may be repeated. "
            "A file holds `depth`, `depth_scale` and `K`, and for a moving camera `pose` and `stamp`. "
            "A .jpg beside it is its colour.",
            show_default="a generated recording",
        ),
    ] = None,
    rounds: Annotated[int, Option(min=1, help="More give steadier figures.")] = 8,
    node: Annotated[bool, Option(help="Time the real node too, if ROS is installed.")] = True,
    appearance: Annotated[bool, Option(help="Time the image model too.")] = False,
    prior: common.Prior = None,
    model: common.Model = None,
    device: common.Device = "auto",
    as_json: common.Json = False,
) -> None:
    """Time this machine on single objects, whole camera frames and the node, beside baselines."""
    if not find_spec("torch"):
        raise DccError("the baselines that it compares with need torch: pip install torch")
    from dcc_perception.benchmark.camera import camera_jobs, new_frames
    from dcc_perception.benchmark.figures import (
        all_recordings,
        core_figures,
        frame_figures,
        growth_figures,
        node_figures,
        titled,
    )
    from dcc_perception.benchmark.footage import load_footage
    from dcc_perception.benchmark.priors import change_figures
    from dcc_perception.benchmark.timing import time_jobs
    from dcc_perception.benchmark.workloads import Builder, crop_job, load_objects, make_jobs
    from dcc_perception.inputs import bag_messages
    from dcc_perception.inputs.message_types import Make

    settings = common.settings_from(prior=prior, model=model, device=device)
    has_ros = find_spec("rclpy")
    objects, footage, recognizer = load_objects(scans), load_footage(frames or []), settings.recognizer()
    make: Make = bag_messages.make
    topics = ["parts", "markers", "grasps"]
    if has_ros:
        from dcc_perception.ros import transport

        make = transport.make
        if transport.message_class("vision_msgs/Detection3DArray"):
            topics += ["detections", "part_detections"]
    builder = Builder.of(recognizer, make, topics)
    new, moving = builder.apart(), builder.apart()
    jobs = make_jobs(recognizer, objects, make, builder) | camera_jobs(footage, recognizer, moving)
    jobs |= new_frames(footage, recognizer, new)
    if appearance:
        jobs |= crop_job(settings.updated({"appearance": True}).recognizer())
    times = time_jobs(jobs, rounds)
    times |= all_recordings(times)
    unit = times["G"].p50
    figures = core_figures(times) | frame_figures(new.counts, moving.counts) | growth_figures(jobs, times)
    figures |= change_figures(recognizer, objects, unit, min(100, 13 * rounds))
    if node and has_ros:
        from dcc_perception.ros.round_trip import time_node

        parameters = {"prior": settings.prior, "model": settings.model, "device": device}
        longest = max(footage, key=lambda each: len(each.depth))
        direct = partial(recognizer.recognize, up=UP)
        live = time_node(objects, longest, parameters, 60 * rounds, direct, appearance=appearance)
        times["publish to result"] = live.round_trip
        figures |= node_figures(live, unit)
    subject = {
        "device": recognizer.device,
        "objects": "real" if scans else "generated",
        "frames": "real" if frames else "generated",
    }
    if as_json:
        ms, in_g = (
            {name: {key: getattr(own, key) / per for key in _STATISTICS} for name, own in times.items()}
            for per in (1e-3, unit)
        )
        print(json.dumps({**subject, "ms": ms, "G": in_g, "figures": figures}))
        return
    rows = [
        [title, *(f"{1e3 * seconds:.1f} ({seconds / unit:.2f})" for seconds in (own.p50, own.mean, own.p99))]
        for title, own in titled(times)
    ]
    heading = "Milliseconds, and in brackets G, on {device} with {objects} objects and {frames} frames"
    common.print_table(
        [["One thread, unless it says two", "median", "mean", "p99"], *rows], heading.format(**subject)
    )
    common.print_table([["Figure", "value"], *([name, f"{value:.2f}"] for name, value in figures.items())])
    if "open3d" not in times:
        common.warn("the segmenter's baseline needs Open3D: pip install open3d")
