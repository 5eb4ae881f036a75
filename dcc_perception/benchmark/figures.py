"""Times as ratios, which carry over from one machine to another."""

import resource
from collections.abc import Mapping
from typing import NamedTuple

from dcc_perception.benchmark.timing import Timing
from dcc_perception.benchmark.workloads import CLASS_COUNTS
from dcc_perception.model.runners import BATCH_SIZES


class NodeTimes(NamedTuple):
    round_trip: Timing
    recognize: Timing  # of the same objects, between the messages
    first_result: float  # seconds from starting the process
    import_torch: float
    megabytes: float  # peak resident


def core_figures(times: Mapping[str, Timing]) -> dict[str, float]:
    unit, single = times["G"].p50, times["recognize"].p50
    figures = {
        "recognize, in G": single / unit,
        "times the baseline's speed": times["baseline"].p50 / single,
        "eight objects on two threads, in G": times["eight objects"].p50 / unit,
        "300,000 points, in G": times["large object"].p50 / unit,
        "200 more classes of five examples, times recognize": times["taught classes"].p50 / single,
    }
    for count in CLASS_COUNTS:
        figures[f"{count} classes, times recognize"] = times[f"{count} classes"].p50 / single
    kibibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    figures["peak memory of this benchmark, MB"] = kibibytes * 1024 / 1e6
    if "batch" in times:
        figures["objects a second, batched, from samples"] = BATCH_SIZES[-1] / times["batch"].p50
    return figures


def node_figures(node: NodeTimes, unit: float) -> dict[str, float]:
    slowest = node.round_trip.p99
    return {
        "publish to result at p99, less recognize at p50, in G": (slowest - node.recognize.p50) / unit,
        "publish to result at p99, less recognize at p99, in G": (slowest - node.recognize.p99) / unit,
        "peak memory of the node, MB": node.megabytes,
        "start to first result, times import torch": node.first_result / node.import_torch,
    }
