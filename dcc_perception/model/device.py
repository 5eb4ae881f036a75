"""Chooses the torch device."""

import torch

from dcc_perception.errors import DccError


def choose_device(name: str | int) -> torch.device:
    """`auto`, `cpu`, `cuda`, `gpu`, `cuda:N`, or a bare GPU number."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    choice = str(name).strip().lower().replace("gpu", "cuda")
    if choice == "auto":
        choice = gpus[0] if torch.cuda.is_available() else "cpu"
    elif choice == "cuda" or choice.isdigit():
        choice = f"cuda:{0 if choice == 'cuda' else choice}"
    if choice not in ("cpu", *gpus):
        valid = ", ".join(["auto", "cpu", *gpus])
        raise DccError(f"device {str(name)!r} is not available here; the choices are {valid}")
    return torch.device(choice)


def is_gpu_fault(error: Exception) -> bool:
    return isinstance(error, torch.cuda.OutOfMemoryError) or "CUDA" in str(error).upper()
