"""Runs the networks and the consensus the way that suits each device. torch is loaded only if needed."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.model.output import NetworkOutput
from dcc_perception.model.runners.onnx import OnnxRunner, Session
from dcc_perception.model.weights import Model
from dcc_perception.resources import SEGMENTER, shipped

BATCH_SIZES = (1, 8, 64, 256)
ArrayStage = Callable[[Mapping[str, Floats]], dict[str, Floats]]


class Runner(Protocol):
    model: Model
    batches: bool  # whether it gains from being given several objects at once

    def scoring(self, tables: Mapping[str, Floats | Ints], shortlist: int) -> Any:
        """A prior, ready on the device. Only the `shortlist` likeliest classes are pooled."""

    def run(self, rows: Sequence[Floats], scoring: Any) -> list[NetworkOutput]:
        """`rows` are from `pack`."""

    def embed(self, row: Floats) -> Floats: ...

    def for_one_use(self) -> "Runner":
        """One that prepares nothing for a prior."""


def make_runner(model: Model, device: str) -> Runner:
    if device == "cpu" and (exported := OnnxRunner.beside(model)):
        return exported
    _need_torch(model.path, "training.export")
    from dcc_perception.model.runners.cuda import CudaRunner
    from dcc_perception.model.runners.plain import TorchRunner

    return TorchRunner(model, device) if device == "cpu" else CudaRunner(model, device)


@cache
def segmenter_runner(device: str = "cpu", threads: int = 1, weights: Path | None = None) -> ArrayStage:
    """`device` is `cpu` or `cuda:N`. No `weights` are the shipped ones."""
    weights = weights or shipped(SEGMENTER)
    if device == "cpu" and (exported := Session.beside(weights, "network", threads, fused=True)):
        return exported
    _need_torch(weights, "training.segmenter.weights")
    from dcc_perception.model.networks.segmenter import load_segmenter, run_segmenter
    from dcc_perception.model.runners.cuda import CudaStage
    from dcc_perception.model.runners.plain import TorchStage

    return (TorchStage if device == "cpu" else CudaStage)(run_segmenter, load_segmenter(weights), device)


def _need_torch(weights: Path, exporter: str) -> None:
    if not find_spec("torch"):
        raise DccError(
            f"{weights} needs torch, because no export of these weights lies beside it; install torch, or "
            f"run `python -m {exporter}` on it where torch is, and copy what that writes too"
        )
