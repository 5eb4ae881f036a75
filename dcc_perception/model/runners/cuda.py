"""Replays each stage as a CUDA graph: launching its hundreds of small kernels would take most of the time."""

import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from threading import Lock

import torch

from dcc_perception.arrays import Floats
from dcc_perception.model.inference import Stage, Tensors, probe_rows, run_consensus, run_network
from dcc_perception.model.output import NetworkOutput
from dcc_perception.model.precision import exactly
from dcc_perception.model.runners import BATCH_SIZES
from dcc_perception.model.runners.plain import Scoring, TorchRunner, TorchStage
from dcc_perception.model.weights import Model

KEPT_GRAPHS = 3 * len(BATCH_SIZES)  # the network's, and those of two priors
_TOLERANCE = 1e-3


class CapturedStage:
    """Its outputs are overwritten by the next call."""

    def __init__(
        self, stage: Stage, example: Tensors, graph: torch.cuda.CUDAGraph, stream: torch.cuda.Stream
    ) -> None:
        self._inputs = {name: tensor.clone() for name, tensor in example.items()}
        self._graph = graph
        stream.wait_stream(torch.cuda.current_stream())
        # Not `torch.cuda.graph`, which may collect garbage, and by default uses the first GPU's stream.
        with torch.cuda.stream(stream):
            stage(self._inputs)  # cuBLAS sets itself up for a stream, which cannot be captured.
            self._graph.capture_begin(capture_error_mode="thread_local")
            try:
                self._outputs = stage(self._inputs)
            finally:
                self._graph.capture_end()
        torch.cuda.current_stream().wait_stream(stream)

    def __call__(self, inputs: Tensors) -> Tensors:
        for name, tensor in self._inputs.items():
            tensor.copy_(inputs[name], non_blocking=True)
        self._graph.replay()
        return self._outputs


class Graphs:
    """Captured stages. None must be held outside `using`.

    Graphs that were captured on one stream share its cuBLAS workspace, which torch frees with the first of
    them to go. So they go together, those whose capture or proof failed included.
    """

    def __init__(self, device: torch.device) -> None:
        self._device, self._stream, self._lock = device, torch.cuda.Stream(device), Lock()
        self._stages: dict[Hashable, CapturedStage | None] = {}
        self._graphs: list[torch.cuda.CUDAGraph] = []

    @contextmanager
    def using(self, key: Hashable) -> Iterator[None]:
        """With room for the stage of that key."""
        with self._lock, torch.cuda.device(self._device), torch.inference_mode():
            if len(self._graphs) >= KEPT_GRAPHS and key not in self._stages:
                self._stages.clear()
                self._graphs.clear()
                torch.cuda.empty_cache()  # A graph's memory is its own, and serves no other until then.
            yield

    def captured(
        self, key: Hashable, stage: Stage, example: Callable[[int], Tensors]
    ) -> CapturedStage | None:
        """None if the stage has to run plainly. `example` gives two different inputs, for 0 and 1."""
        if key not in self._stages:
            self._stages[key] = self._proved(stage, example(0), example(1))
        return self._stages[key]

    def _proved(self, stage: Stage, seen: Tensors, unseen: Tensors) -> CapturedStage | None:
        """A graph is used only once it has given plain torch's answer on an input that it never saw."""
        try:
            with exactly():
                expected = stage(unseen)
                self._graphs.append(torch.cuda.CUDAGraph())
                step = CapturedStage(stage, seen, self._graphs[-1], self._stream)
                for name, value in step(unseen).items():
                    if not torch.allclose(value, expected[name], _TOLERANCE, _TOLERANCE):
                        raise RuntimeError(f"the captured model gives other {name}")
        except torch.cuda.OutOfMemoryError:
            raise
        except Exception as error:
            warnings.warn(f"running in plain torch, which is slower: {error}", stacklevel=1)
            return None
        return step


class CudaRunner(TorchRunner):
    """Batches are padded to a few fixed sizes, each captured when it is first needed."""

    def __init__(self, model: Model, device: str) -> None:
        super().__init__(model, device)
        self._graphs = Graphs(self.device)
        self._rows = {"rows": probe_rows(self.network).to(self.device)}
        with exactly():
            self._found = run_network(self.network, self._rows)

    def _run_batch(self, rows: Floats, scoring: Scoring) -> Mapping[str, Floats]:
        with self._graphs.using((len(rows), scoring.shapes)):
            return self._replay(rows, scoring)

    def _replay(self, rows: Floats, scoring: Scoring) -> Mapping[str, Floats]:
        def batch_of(two: Tensors, first: int) -> Tensors:
            turn = torch.arange(first, first + len(rows), device=self.device) % 2
            return {name: own[turn] for name, own in two.items()}

        network = self._graphs.captured(
            len(rows), partial(run_network, self.network), partial(batch_of, self._rows)
        )
        consensus = self._graphs.captured(
            (len(rows), scoring.shapes),
            partial(run_consensus, self.network, scoring.shortlist),
            lambda first: batch_of(self._found, first) | scoring.tables,
        )
        if network is None or consensus is None:
            return super()._run_batch(rows, scoring)
        found = network({"rows": torch.from_numpy(rows)})
        found = found | consensus(found | scoring.tables)
        return _fetched({name: found[name] for name in NetworkOutput._fields})


class CudaStage(TorchStage):
    """It is captured for each size of input."""

    @cached_property
    def _graphs(self) -> Graphs:
        return Graphs(self.device)

    def __call__(self, inputs: Mapping[str, Floats]) -> dict[str, Floats]:
        key = tuple(own.shape for own in inputs.values())
        with self._graphs.using(key):
            return self._replay(key, inputs)

    def _replay(self, key: Hashable, inputs: Mapping[str, Floats]) -> dict[str, Floats]:
        tensors = {name: torch.from_numpy(own) for name, own in inputs.items()}
        stage = self._graphs.captured(
            key,
            self._stage,
            lambda shift: {name: own.to(self.device) + shift for name, own in tensors.items()},
        )
        return _fetched(stage(tensors)) if stage else super().__call__(inputs)


def _fetched(tensors: Tensors) -> dict[str, Floats]:
    # These land in pinned memory, without a wait each.
    fields = {name: own.to("cpu", non_blocking=True) for name, own in tensors.items()}
    torch.cuda.current_stream().synchronize()
    return {name: field.numpy() for name, field in fields.items()}
