"""A training step as a CUDA graph: launching the kernels of so small a network takes most of a step."""

from collections.abc import Callable

import torch
from torch import Tensor

_WARM_UP_STEPS = 3  # they make the optimisers' state, which a graph must not


class GraphedStep:
    def __init__(self, learn: Callable[..., dict[str, Tensor]]) -> None:
        self._learn, self._calls = learn, 0
        self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

    def __call__(self, *batch: Tensor) -> dict[str, Tensor]:
        self._calls += 1
        if self._calls <= _WARM_UP_STEPS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                figures = self._learn(*batch)
            torch.cuda.synchronize()
            return figures
        if self._calls == _WARM_UP_STEPS + 1:
            self._batch = [item.clone() for item in batch]
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._figures = self._learn(*self._batch)
        for recorded, item in zip(self._batch, batch, strict=True):
            recorded.copy_(item)
        self._graph.replay()
        return {name: value.clone() for name, value in self._figures.items()}
