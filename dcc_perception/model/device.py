"""Chooses the device. It loads torch only where there may be a GPU."""

import sys
import warnings
from contextlib import suppress
from ctypes import CDLL
from importlib.util import find_spec
from pathlib import Path

from dcc_perception.errors import DccError

_SIDE = 8
_CURE = "install a torch that was built for this GPU and its driver"


def choose_device(name: str | int) -> str:
    """`auto`, `cpu`, `cuda`, `gpu`, `cuda:N`, or a bare GPU number. A GPU has to prove that it works."""
    choice = str(name).strip().lower().replace("gpu", "cuda")
    if choice == "cpu":
        return choice
    gpus = _gpus()
    if choice == "auto":
        return _first_working(gpus)
    if choice == "cuda" or choice.isdigit():
        choice = f"cuda:{0 if choice == 'cuda' else choice}"
    if choice not in gpus:
        valid = ", ".join(["auto", "cpu", *gpus])
        lack = "" if find_spec("torch") else ", and a GPU needs torch"
        raise DccError(f"device {str(name)!r} is not available here; the choices are {valid}{lack}")
    if fault := _fault_of(choice):
        raise DccError(f"{fault}; {_CURE}, or set the device to cpu")
    return choice


def _gpus() -> list[str]:
    if not (sys.modules.get("torch") or _has_a_driver()):
        return []
    if not find_spec("torch"):
        warnings.warn(f"there is a GPU's driver, but no torch; to use the GPU, {_CURE}", stacklevel=1)
        return []
    import torch

    return [f"cuda:{index}" for index in range(torch.cuda.device_count())]


def _has_a_driver() -> bool:
    """NVIDIA's library, or the device file of AMD's ROCm."""
    with suppress(OSError):
        return bool(CDLL("libcuda.so.1"))
    return Path("/dev/kfd").exists()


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
    import torch

    try:
        ones = torch.zeros(_SIDE, _SIDE, device=gpu).exp2_()
        total = (ones @ ones).sum().item()
    except Exception as error:  # Its type depends on torch's version and on the driver.
        reason = str(error).strip().partition("\n")[0]
        return f"torch {torch.__version__} cannot run on {gpu} ({reason})"
    return None if total == _SIDE**3 else f"{gpu} gives wrong sums under torch {torch.__version__}"


def is_gpu_fault(error: Exception) -> bool:
    return type(error).__name__ == "OutOfMemoryError" or "CUDA" in str(error).upper()
