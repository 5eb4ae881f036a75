"""Replays each stage as a CUDA graph: launching its hundreds of small kernels would take most of the time."""

from collections.abc import Mapping

import torch

from dcc_perception.arrays import Floats
from dcc_perception.model.inference import Stage, Tensors
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.runners.plain import BATCH_SIZES, CompilingRunner, Scoring
from dcc_perception.model.verdict import Verdict

KEPT_GRAPHS = 3 * len(BATCH_SIZES)  # the network's, and those of two priors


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


class CudaRunner(CompilingRunner):
    """Batches are padded to a few fixed sizes, each captured when it is first needed.

    Graphs that were captured on one stream share its cuBLAS workspace, which torch frees with the first of
    them to go. So they go together, those whose capture or proof failed included.
    """

    def __init__(self, model: PartModel, device: torch.device) -> None:
        super().__init__(model, device)
        self._stream = torch.cuda.Stream(device)
        self._graphs: list[torch.cuda.CUDAGraph] = []

    def _judge_batch(self, rows: Floats, scoring: Scoring) -> Mapping[str, Floats]:
        with self._lock, torch.cuda.device(self.device), torch.inference_mode():
            if len(self._graphs) >= KEPT_GRAPHS and (len(rows), scoring.shapes) not in self._steps:
                self._steps.clear()
                self._graphs.clear()
                torch.cuda.empty_cache()  # A graph's memory is its own, and serves no other until then.
            return self._replay(rows, scoring)

    def _replay(self, rows: Floats, scoring: Scoring) -> Mapping[str, Floats]:
        """A method of its own, so that no step is still held once the lock is released."""
        network, consensus = self._network_step(len(rows)), self._consensus_step(len(rows), scoring)
        if network is None or consensus is None:
            return super()._judge_batch(rows, scoring)
        found = network({"rows": torch.from_numpy(rows)})
        found = found | consensus(found | scoring.tables)
        # These land in pinned memory, without a wait each.
        fields = {name: found[name].to("cpu", non_blocking=True) for name in Verdict._fields if name in found}
        torch.cuda.current_stream().synchronize()
        return {name: field.numpy() for name, field in fields.items()}

    def _compile(self, stage: Stage, example: Tensors) -> CapturedStage:
        self._graphs.append(torch.cuda.CUDAGraph())
        return CapturedStage(stage, example, self._graphs[-1], self._stream)
