"""Spreads objects over a few threads. Torch's own pool would take every core, and gain nothing."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

from dcc_perception.errors import DccError

Job = TypeVar("Job")
Result = TypeVar("Result")


class Workers:
    def __init__(self, threads: int) -> None:
        if threads < 1:
            raise DccError(f"threads must be at least 1, not {threads}")
        self._pool = ThreadPoolExecutor(threads, "dcc") if threads > 1 else None

    def map(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
        with _one_torch_thread():
            if self._pool is None or len(jobs) < 2:
                return [work(job) for job in jobs]
            return list(self._pool.map(work, jobs))


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """The caller's own setting comes back afterwards. A new thread keeps the one it starts under."""
    before = torch.get_num_threads()
    if before > 1:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if before > 1:
            torch.set_num_threads(before)
