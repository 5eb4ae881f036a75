"""A recorded function, run by ONNX Runtime on the caller's thread."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.model.onnx.recorder import OUTPUT, Tensors, record

_ERRORS_ONLY = 3


class Session:
    def __init__(self, function: Callable[[Tensors], Tensors], example: Tensors, *, optimise: bool) -> None:
        # Unless told before it loads, ONNX Runtime reports its use to Microsoft.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        model, outputs = record(function, example)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _ERRORS_ONLY
        # The higher levels fuse operators into ones that are slower at these sizes.
        levels = onnxruntime.GraphOptimizationLevel
        options.graph_optimization_level = levels.ORT_ENABLE_BASIC if optimise else levels.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        # It keeps a copy of the model only to fall back to another provider, and there is none.
        self._session.disable_fallback()
        self._session._model_bytes = None
        self._names = [*outputs]
        self._outputs = [OUTPUT + name for name in outputs]

    def __call__(self, inputs: Mapping[str, Any]) -> dict[str, Floats]:
        arrays = {name: np.asarray(value) for name, value in inputs.items()}
        return dict(zip(self._names, self._session.run(self._outputs, arrays), strict=True))
