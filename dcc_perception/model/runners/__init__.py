"""Runs the network and the consensus the way that suits each device. torch is loaded only if needed."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any, Protocol

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.model.output import NetworkOutput
from dcc_perception.model.runners.onnx import OnnxRunner
from dcc_perception.model.weights import Model

BATCH_SIZES = (1, 8, 64, 256)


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
    if not find_spec("torch"):
        raise DccError(
            f"{model.path} needs torch, because no export of these weights lies beside it; install torch, or "
            "run `python -m training.export` on it where torch is, and copy its two .onnx files too"
        )
    from dcc_perception.model.runners.cuda import CudaRunner
    from dcc_perception.model.runners.plain import TorchRunner

    return TorchRunner(model, device) if device == "cpu" else CudaRunner(model, device)
