"""Runs the inference the way that suits each device."""

import warnings
from collections.abc import Callable, Sequence
from threading import Lock
from time import perf_counter

import torch
from torch import Tensor

from dcc_perception.model.inference import Inference
from dcc_perception.model.verdict import Verdict

BATCH_SIZES = (1, 8, 64, 256)
Step = Callable[[Tensor], Tensor]


class CpuRunner:
    """One object at a time, so that an answer never depends on its neighbours, to the last bit."""

    batches = False

    def __init__(self, inference: Inference) -> None:
        self.inference = inference
        self._traced: Step | None = None
        self._lock = Lock()

    def judge(self, rows: Sequence[Tensor]) -> list[Verdict]:
        """Lets go of the GIL once an object: on a helper thread, winning it back is slow."""
        if not rows:
            return []
        step = self._step(rows[0])
        # Left to optimise itself, a trace would change between its first calls.
        with torch.inference_mode(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            return [self.inference.unpack(step(row).numpy()[0]) for row in rows]

    def _step(self, example: Tensor) -> Step:
        # A trace saves a quarter of the time, and frees the GIL for other objects' threads.
        with self._lock:
            if self._traced is None:
                with torch.no_grad(), warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    self._traced = torch.jit.freeze(
                        torch.jit.trace(self.inference.eval(), example, check_trace=False)
                    )
            return self._traced


class CudaRunner:
    """Batches padded to a few fixed sizes. Each speed-up is kept only if it proves itself here."""

    batches = True

    def __init__(self, inference: Inference) -> None:
        self.inference = inference
        self._device = inference.tables.slots.device
        self._steps: dict[int, Step] = {}
        self._lock = Lock()

    def judge(self, objects: Sequence[Tensor]) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for start in range(0, len(objects), BATCH_SIZES[-1]):
            rows = torch.cat(list(objects[start : start + BATCH_SIZES[-1]]))
            size = next(size for size in BATCH_SIZES if size >= len(rows))
            padded = rows[torch.arange(size).clamp(max=len(rows) - 1)]
            with self._lock, torch.no_grad():
                uploaded = padded.to(self._device)
                if size not in self._steps:
                    self._steps[size] = self._quickest(uploaded)
                verdicts += map(self.inference.unpack, self._steps[size](uploaded)[: len(rows)].cpu().numpy())
        return verdicts

    def _quickest(self, example: Tensor) -> Step:
        eager: Step = self.inference

        if not example.is_cuda:
            return eager
        try:
            with torch.cuda.device(self._device):
                graphed = _captured(eager, example)
        except RuntimeError as error:
            warnings.warn(f"running without a CUDA graph: {error}", stacklevel=1)
            return eager
        right = torch.allclose(graphed(example), eager(example), atol=1e-2)
        return graphed if right and _seconds(graphed, example) < _seconds(eager, example) else eager


def _captured(step: Step, example: Tensor) -> Step:
    rows, side = example.clone(), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step(rows)
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        output = step(rows)

    def replay(new_rows: Tensor) -> Tensor:
        rows.copy_(new_rows)
        graph.replay()
        return output

    return replay


def _seconds(step: Step, example: Tensor) -> float:
    started = perf_counter()
    for _ in range(3):
        step(example).cpu()
    return perf_counter() - started
