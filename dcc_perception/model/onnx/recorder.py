"""Watches the operators that a torch function runs, and writes them into a graph."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from dcc_perception.model.onnx.graph import Graph
from dcc_perception.model.onnx.translations import TRANSLATIONS

Tensors = dict[str, Tensor]
OUTPUT = "output."  # a prefix, since an output may have an input's name
# These take only the shape and type of their tensor.
_CONSTANT = {"zeros_like", "ones_like", "full_like", "new_zeros", "new_ones", "new_full"}


def record(function: Callable[[Tensors], Tensors], inputs: Mapping[str, Tensor]) -> tuple[bytes, Tensors]:
    """The ONNX model of a function, for inputs of these shapes; and what the function returned."""
    graph = Graph()
    for name, tensor in inputs.items():
        graph.names[tensor] = name
    with torch.inference_mode():
        with _Recorder(graph):
            outputs = function(dict(inputs))
        return graph.finish(inputs, {OUTPUT + name: value for name, value in outputs.items()}), outputs


class _Recorder(TorchDispatchMode):
    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self._graph = graph

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Else torch imports its compiler, which takes a second and 70 MB."""
        return False

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        names, kwargs = self._graph.names, kwargs or {}
        name = operator.overloadpacket.__name__
        given = [item for each in (*args, *kwargs.values()) for item in _listed(each)]
        if name in _CONSTANT or not any(isinstance(item, Tensor) and item in names for item in given):
            return operator(*args, **kwargs)
        translation = TRANSLATIONS.get(name.removesuffix("_"))
        if translation is None:
            with self:
                result = operator.decompose(*args, **kwargs)
            if result is NotImplemented:
                raise NotImplementedError(f"{operator} has no translation to ONNX")
            return result
        if name.endswith("_") and args[0] not in names:
            names[args[0]] = self._graph.name(args[0])  # the constant, as it is before it changes
        result = operator(*args, **kwargs)
        values = translation(self._graph, result, *args, **kwargs)
        for tensor, value in zip(_listed(result), _listed(values), strict=True):
            names[tensor] = value
        return result


def _listed(value: Any) -> list[Any]:
    return [*value] if isinstance(value, list | tuple) else [value]
