"""What each job is, in words, and the figures that compare one job with another."""

from collections.abc import Mapping
from typing import NamedTuple

from dcc_perception.benchmark.camera import MOVING_CAMERA
from dcc_perception.benchmark.priors import EXAMPLES_A_CLASS, TAUGHT_CLASSES
from dcc_perception.benchmark.timing import Job, Timing, peak_megabytes
from dcc_perception.benchmark.workloads import CLASS_COUNTS, LARGE_POINTS, MANY
from dcc_perception.model.runners import BATCH_SIZES

_TITLES = {
    "G": "G: a 1024x1024 matrix product",
    "baseline": "One object, by the paper's PointNet",
    "recognize": "Recognise one object",
    "stage: sample and pose": "  sampling and posing it",
    "stage: network and consensus": "  the network and the consensus",
    "stage: label and measure": "  labelling and measuring its parts",
    "batch": f"A batch of {BATCH_SIZES[-1]} sampled objects",
    "large object": f"One object of {LARGE_POINTS:,} points",
    "taught classes": f"One object, with {TAUGHT_CLASSES} more classes of {EXAMPLES_A_CLASS} scans",
    **{f"{count} classes": f"One object, among {count:,} classes" for count in CLASS_COUNTS},
    "crop": "One crop through the image model",
    "many": f"{MANY} objects from points to labels, two threads",
    "ceiling": "  with a device that takes no time",
    "sixteen objects": "A cloud of sixteen new objects to messages, two threads",
    "ten times the objects": "  with ten times as many",
    "segment": "Segment a 640x480 depth image",
    "segment 1280x720": "  enlarged to 1280x720",
    "segment organised": "  as an organised cloud",
    "segment unordered": "  as an unordered cloud",
    "segment with colour": "  with its colour image",
    "open3d": "  by Open3D's voxels, plane and DBSCAN",
    "new frame": "A frame of new objects to messages, two threads",
    "ten times the pixels": "  with ten times the pixels",
    "moving camera": "A moving camera's frame to messages, two threads",
    "publish to result": "Publish one object to the node, and hear its label",
}


class NodeTimes(NamedTuple):
    round_trip: Timing
    recognize: Timing  # of the same objects, between the messages
    megabytes: float  # peak resident
    first_result: float  # seconds from starting one that segments
    segmenting_megabytes: float
    seeing_megabytes: float | None  # with appearance too


def titled(times: Mapping[str, Timing]) -> list[tuple[str, Timing]]:
    rows = []
    for name, title in _TITLES.items():
        if name in times:
            rows.append((title, times[name]))
        parts = [job for job in times if job.startswith(MOVING_CAMERA) and name == "moving camera"]
        rows += [(f"  {job.removeprefix(MOVING_CAMERA)}", times[job]) for job in parts]
    return rows


def all_recordings(times: Mapping[str, Timing]) -> dict[str, Timing]:
    seconds = [each for name, own in times.items() if name.startswith(MOVING_CAMERA) for each in own.seconds]
    return {"moving camera": Timing.of(seconds)} if seconds else {}


def core_figures(times: Mapping[str, Timing]) -> dict[str, float]:
    single = times["recognize"].p50
    figures = {"Recognising: times as fast as the paper's PointNet": times["baseline"].p50 / single}
    for name in ("taught classes", *(f"{count} classes" for count in CLASS_COUNTS)):
        figures[f"{_TITLES[name]}: times as long as usual"] = times[name].p50 / single
    figures["From points to labels, objects a second"] = MANY / times["many"].p50
    figures["The same with a device that takes no time"] = MANY / times["ceiling"].p50
    if "open3d" in times:
        figures["Segmenting: times as fast as Open3D"] = times["open3d"].mean / times["segment"].mean
    if "batch" in times:
        figures["Sampled objects a second, in batches"] = BATCH_SIZES[-1] / times["batch"].p50
    return figures


def frame_figures(new: Mapping[str, int], moving: Mapping[str, int]) -> dict[str, float]:
    """From the counts of their `Builder`s."""
    figures = {"Objects in a frame of new ones": new["answers"] / new["frames"]}
    if moving["answers"]:
        figures["Objects in a moving camera's frame"] = moving["answers"] / moving["frames"]
        figures["Its answers that are kept from earlier frames, in %"] = (
            100 * moving["kept"] / moving["answers"]
        )
    return figures


def growth_figures(jobs: Mapping[str, Job], times: Mapping[str, Timing]) -> dict[str, float]:
    figures = {}
    for large, usual in (("ten times the objects", "sixteen objects"), ("ten times the pixels", "new frame")):
        figures[f"With {large}: times as long"] = times[large].mean / times[usual].mean
        figures[f"With {large}: times the memory"] = peak_megabytes(jobs[large]) / peak_megabytes(jobs[usual])
    return figures


def node_figures(node: NodeTimes, unit: float) -> dict[str, float]:
    added = node.round_trip.p99 - node.recognize.p50
    return {
        "What ROS adds to a typical recognition, at p99, in ms": 1e3 * added,
        "What ROS adds to a typical recognition, at p99, in G": added / unit,
        "The node's peak memory on single objects, in MB": node.megabytes,
        "The node's peak memory when it segments depth images, in MB": node.segmenting_megabytes,
        "From that node's start to its first result, in seconds": node.first_result,
        "From that node's start to its first result, in G": node.first_result / unit,
    } | ({"Its peak memory with appearance, in MB": node.seeing_megabytes} if node.seeing_megabytes else {})
