"""Replays each stage as a CUDA graph: launching its hundreds of small kernels would take most of the time."""

import warnings
from collections.abc import Hashable, Mapping
from functools import partial
from threading import Lock

import torch

from dcc_perception.arrays import Floats
from dcc_perception.model.inference import Stage, Tensors, probe_rows, run_consensus, run_network
from dcc_perception.model.output import NetworkOutput
from dcc_perception.model.precision import exactly
from dcc_perception.model.runners import BATCH_SIZES
from dcc_perception.model.runners.plain import Scoring, TorchRunner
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


class CudaRunner(TorchRunner):
    """Batches are padded to a few fixed sizes, each captured when it is first needed.

    Graphs that were captured on one stream share its cuBLAS workspace, which torch frees with the first of
    them to go. So they go together, those whose capture or proof failed included.
    """

    def __init__(self, model: Model, device: str) -> None:
        super().__init__(model, device)
        self._stream, self._lock = torch.cuda.Stream(self.device), Lock()
        self._steps: dict[Hashable, CapturedStage | None] = {}
        self._rows = {"rows": probe_rows(self.network).to(self.device)}
        with exactly():
            self._found = run_network(self.network, self._rows)
        self._graphs: list[torch.cuda.CUDAGraph] = []

    def _run_batch(self, rows: Floats, scoring: Scoring) -> Mapping[str, Floats]:
        with self._lock, torch.cuda.device(self.device), torch.inference_mode():
            if len(self._graphs) >= KEPT_GRAPHS and (len(rows), scoring.shapes) not in self._steps:
                self._steps.clear()
                self._graphs.clear()
                torch.cuda.empty_cache()  # A graph's memory is its own, and serves no other until then.
            return self._replay(rows, scoring)

    def _replay(self, rows: Floats, scoring: Scoring) -> Mapping[str, Floats]:
        """A method of its own, so that no step is still held once the lock is released."""
        size, scores = len(rows), partial(run_consensus, self.network, scoring.shortlist)
        network = self._step(size, partial(run_network, self.network), self._rows, {}, size)
        consensus = self._step((size, scoring.shapes), scores, self._found, scoring.tables, size)
        if network is None or consensus is None:
            return super()._run_batch(rows, scoring)
        found = network({"rows": torch.from_numpy(rows)})
        found = found | consensus(found | scoring.tables)
        # These land in pinned memory, without a wait each.
        fields = {name: found[name].to("cpu", non_blocking=True) for name in NetworkOutput._fields}
        torch.cuda.current_stream().synchronize()
        return {name: field.numpy() for name, field in fields.items()}

    def _step(
        self, key: Hashable, stage: Stage, probes: Tensors, tables: Tensors, size: int
    ) -> CapturedStage | None:
        """The graph for `size` objects, or None if the stage has to run plainly."""
        if key not in self._steps:
            turns = [torch.arange(first, first + size, device=self.device) % 2 for first in range(2)]
            seen, unseen = ({name: probe[turn] for name, probe in probes.items()} | tables for turn in turns)
            self._steps[key] = self._proved(stage, seen, unseen)
        return self._steps[key]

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
