"""Runs the network on helper threads while the caller's thread does the Python around it.

Threads that all ran Python would spend their time passing the GIL about.
"""

from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from dcc_perception.errors import DccError

Job = TypeVar("Job")
Kept = TypeVar("Kept")
Task = TypeVar("Task")
Result = TypeVar("Result")


class Workers:
    def __init__(self, threads: int) -> None:
        """`threads` includes the caller's."""
        if threads < 1:
            raise DccError(f"threads must be at least 1, not {threads}")
        self._pool = ThreadPoolExecutor(threads - 1, "dcc") if threads > 1 else None

    def run(
        self, jobs: Iterable[Job], prepare: Callable[[Job], tuple[Kept, Task]], work: Callable[[Task], Result]
    ) -> Iterator[tuple[Kept, Result]]:
        """What `prepare` kept of each job, and its task's result, in order. Only `work` runs elsewhere."""
        if self._pool is None or (isinstance(jobs, Sized) and len(jobs) < 2):
            yield from ((kept, work(task)) for kept, task in map(prepare, jobs))
            return
        queued = [(kept, task, self._pool.submit(work, task)) for kept, task in map(prepare, jobs)]
        taken: dict[int, Result] = {}
        for number, (kept, _, future) in enumerate(queued):
            # Rather than wait, take over the task that the helpers would reach last.
            while not future.done() and queued[last := len(queued) - 1 - len(taken)][2].cancel():
                taken[last] = work(queued[last][1])
            yield kept, taken[number] if number in taken else future.result()
