"""Keeps numpy's thread pool out of our work, in a program whose environment is not ours to set."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import LibController, ThreadpoolController


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The pool gains nothing on small matrices, and then spins on the cores that the networks need.

    The limit is the whole process's. Only a call that lowered it puts it back, so calls may overlap.
    """
    lowered = [(library, count) for library in _libraries() if (count := library.num_threads) > 1]
    for library, _ in lowered:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, count in lowered:
            library.set_num_threads(count)


@cache
def _libraries() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers
