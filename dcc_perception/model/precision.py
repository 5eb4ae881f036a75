"""Keeps the process's torch settings from changing an answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

import torch

_SETTINGS = RLock()


@contextmanager
def exactly() -> Iterator[None]:
    """Inference in full 32 bits on one thread. The caller's settings come back afterwards.

    NVIDIA's containers turn TF32 on, whose 10 bits cannot tell a point's neighbours apart. Torch's own
    thread pool would take every core, and gain nothing at these sizes.
    """
    no_autocast = torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False)
    with _SETTINGS, _full_products(), _one_thread(), torch.inference_mode(), no_autocast[0], no_autocast[1]:
        yield


@contextmanager
def _full_products() -> Iterator[None]:
    # From 2.9, torch has a setting for each backend too, and refuses to read the old one once they differ.
    products = (getattr(backend, "matmul", None) for backend in (torch.backends.cuda, torch.backends.mkldnn))
    own = [(each, each.fp32_precision) for each in products if each and hasattr(each, "fp32_precision")]
    try:
        overall = torch.get_float32_matmul_precision()
    except RuntimeError:
        overall = "highest"
    torch.set_float32_matmul_precision("highest")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(overall)
        for each, precision in own:
            each.fp32_precision = precision


@contextmanager
def _one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    if before > 1:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if before > 1:
            torch.set_num_threads(before)
