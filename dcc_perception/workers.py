"""Runs the network on helper threads while the caller's thread does the Python around it.

Threads that all ran Python would spend their time passing the GIL about.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import torch

from dcc_perception.errors import DccError

Job = TypeVar("Job")
Result = TypeVar("Result")


class Workers:
    def __init__(self, threads: int) -> None:
        """`threads` includes the caller's."""
        if threads < 1:
            raise DccError(f"threads must be at least 1, not {threads}")
        self._pool = ThreadPoolExecutor(threads - 1, "dcc") if threads > 1 else None

    def run(
        self, jobs: Sequence[Any], prepare: Callable[[Any], Job], work: Callable[[Job], Result]
    ) -> Iterator[tuple[Job, Result]]:
        """Each prepared job and its result, in order. Only `work` runs on other threads."""
        if self._pool is None or len(jobs) < 2:
            yield from ((ready, work(ready)) for ready in map(prepare, jobs))
            return
        queued = [(ready, self._pool.submit(work, ready)) for ready in map(prepare, jobs)]
        last = len(queued) - 1
        for number in range(len(queued)):
            # Rather than wait, take over the job that the helpers would reach last.
            while last >= number and not queued[number][1].done() and queued[last][1].cancel():
                taken: Future[Result] = Future()
                taken.set_result(work(queued[last][0]))
                queued[last], last = (queued[last][0], taken), last - 1
            yield queued[number][0], queued[number][1].result()


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Torch's own pool would take every core, and gain nothing at these sizes.

    The caller's setting comes back afterwards. A new thread keeps the one that it starts under.
    """
    before = torch.get_num_threads()
    if before > 1:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if before > 1:
            torch.set_num_threads(before)
