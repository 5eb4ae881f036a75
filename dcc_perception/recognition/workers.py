"""Runs long compiled calls on helper threads while the caller's thread does the Python around them.

Threads that all ran numpy's short calls would be slower than one, from passing the GIL about.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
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
        if self._pool is None:
            yield from ((kept, work(task)) for kept, task in map(prepare, jobs))
            return
        queued = [(kept, task, self._pool.submit(work, task)) for kept, task in map(prepare, jobs)]
        taken: dict[int, Result] = {}
        for number, (kept, _, future) in enumerate(queued):
            # Rather than wait, take over the task that the helpers would reach last.
            while not future.done() and queued[last := len(queued) - 1 - len(taken)][2].cancel():
                taken[last] = work(queued[last][1])
            yield kept, taken[number] if number in taken else future.result()


def batched(items: Iterable[Job], most: int, first: int | None = None) -> Iterator[list[Job]]:
    """From the `first` size, they double. A caller can then start while the helpers make the rest."""
    rest, size = iter(items), first or most
    while batch := [*islice(rest, size)]:
        yield batch
        size = min(2 * size, most)
