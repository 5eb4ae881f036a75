"""Times several jobs in turn, so that a slow spell of the machine falls on all of them."""

import gc
import tracemalloc
from collections.abc import Callable, Mapping
from time import perf_counter
from typing import NamedTuple

import numpy as np


class Timing(NamedTuple):
    p50: float  # seconds
    p99: float
    mean: float
    seconds: list[float]

    @classmethod
    def of(cls, seconds: list[float]) -> "Timing":
        p50, p99 = np.percentile(seconds, (50, 99)).tolist()
        return cls(p50, p99, float(np.mean(seconds)), seconds)


class Job(NamedTuple):
    run: Callable[[int], object]  # takes the number of the call
    calls: int  # a round


def time_jobs(jobs: Mapping[str, Job], rounds: int) -> dict[str, Timing]:
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    gc.freeze()  # As the node does. A full collection would walk the baselines' libraries, and stall a frame.
    for _ in range(rounds):
        for name, job in jobs.items():
            job.run(0)
            for _ in range(job.calls):
                started = perf_counter()
                job.run(len(seconds[name]))
                seconds[name].append(perf_counter() - started)
    gc.unfreeze()
    return {name: Timing.of(own) for name, own in seconds.items()}


def peak_megabytes(job: Job) -> float:
    """That Python and numpy hold at once, beyond what they did before."""
    tracemalloc.start()
    try:
        job.run(0)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
