"""Training in several processes, under torchrun. Without it, there is one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import Tensor, distributed
from torch.distributed.nn import all_gather

from dcc_perception.model.device import choose_device

# The others wait while the first generates or reads the data.
_PATIENCE = timedelta(hours=6)


def rank() -> int:
    return int(os.environ.get("RANK", 0))


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def join(device_name: str) -> torch.device:
    """This process's device, once it has found the others."""
    device = torch.device(choose_device(device_name))
    if count() > 1 and device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    if count() > 1 and not distributed.is_initialized():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
    return device


def meet() -> None:
    if distributed.is_initialized():
        distributed.barrier()


@contextmanager
def first_goes_first() -> Iterator[None]:
    """For filling a cache."""
    if rank():
        meet()
    yield
    if not rank():
        meet()


def batch_mean(total: Tensor, items: Tensor) -> Tensor:
    """`total / items`, weighted so that the processes' average is the mean over the whole batch."""
    items = items.detach().float()
    if distributed.is_initialized():
        distributed.all_reduce(items)
    return total * count() / items.clamp(min=1)


def gathered(share: Tensor) -> Tensor:
    """Every process's share of a batch, with gradients."""
    return torch.cat(all_gather(share)) if distributed.is_initialized() else share
