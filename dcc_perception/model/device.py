"""Chooses the torch device."""

import warnings

import torch

from dcc_perception.errors import DccError

_SIDE = 8
_CURE = "install a torch that was built for this GPU and its driver"


def choose_device(name: str | int) -> torch.device:
    """`auto`, `cpu`, `cuda`, `gpu`, `cuda:N`, or a bare GPU number. A GPU has to prove that it works."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    choice = str(name).strip().lower().replace("gpu", "cuda")
    if choice == "auto":
        return torch.device(_first_working(gpus))
    if choice == "cuda" or choice.isdigit():
        choice = f"cuda:{0 if choice == 'cuda' else choice}"
    if choice not in ("cpu", *gpus):
        valid = ", ".join(["auto", "cpu", *gpus])
        raise DccError(f"device {str(name)!r} is not available here; the choices are {valid}")
    if choice != "cpu" and (fault := _fault_of(choice)):
        raise DccError(f"{fault}; {_CURE}, or set the device to cpu")
    return torch.device(choice)


def _first_working(gpus: list[str]) -> str:
    faults = []
    for gpu in gpus:
        if (fault := _fault_of(gpu)) is None:
            return gpu
        faults.append(fault)
    if faults:
        warnings.warn(f"using the CPU, because {faults[0]}; to use the GPU, {_CURE}", stacklevel=1)
    return "cpu"


def _fault_of(gpu: str) -> str | None:
    """torch lists a GPU that it has no kernels for. This runs some of its own, and one of cuBLAS's.

    The network's `exp2_` is not among torch's own: NVRTC compiles it at its first use.
    """
    try:
        ones = torch.zeros(_SIDE, _SIDE, device=gpu).exp2_()
        total = (ones @ ones).sum().item()
    except Exception as error:  # Its type depends on torch's version and on the driver.
        reason = str(error).strip().partition("\n")[0]
        return f"torch {torch.__version__} cannot run on {gpu} ({reason})"
    return None if total == _SIDE**3 else f"{gpu} gives wrong sums under torch {torch.__version__}"


def is_gpu_fault(error: Exception) -> bool:
    return isinstance(error, torch.cuda.OutOfMemoryError) or "CUDA" in str(error).upper()
