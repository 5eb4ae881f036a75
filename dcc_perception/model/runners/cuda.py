"""Replays each stage as a CUDA graph: launching its hundreds of small kernels would take most of the time."""

from collections.abc import Hashable, Mapping

import torch

from dcc_perception.arrays import Floats
from dcc_perception.model.inference import Stage, Tensors
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.runners.plain import CompilingRunner, Scoring
from dcc_perception.model.verdict import Verdict


class CapturedStage:
    """Its outputs are overwritten by the next call."""

    def __init__(self, stage: Stage, example: Tensors, stream: torch.cuda.Stream) -> None:
        self._inputs = {name: tensor.clone() for name, tensor in example.items()}
        self._graph = torch.cuda.CUDAGraph()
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
    """Batches are padded to a few fixed sizes, each captured when it is first needed."""

    def __init__(self, model: PartModel, device: torch.device) -> None:
        super().__init__(model, device)
        self._stream = torch.cuda.Stream(device)

    def _judge_batch(self, rows: Floats, scoring: Scoring) -> Mapping[str, Floats]:
        with self._lock, torch.cuda.device(self.device), torch.inference_mode():
            network, consensus = self._network_step(len(rows)), self._consensus_step(len(rows), scoring)
            if network is None or consensus is None:
                return super()._judge_batch(rows, scoring)
            found = network({"rows": torch.from_numpy(rows)})
            found = found | consensus(found | scoring.tables)
            # These land in pinned memory, without a wait each.
            fields = {
                name: found[name].to("cpu", non_blocking=True) for name in Verdict._fields if name in found
            }
            torch.cuda.current_stream().synchronize()
        return {name: field.numpy() for name, field in fields.items()}

    def _compile(self, stage: Stage, example: Tensors) -> CapturedStage:
        return CapturedStage(stage, example, self._stream)

    def _forget(self, key: Hashable) -> None:
        super()._forget(key)
        torch.cuda.empty_cache()  # A graph's memory is its own, and serves no other until then.
