"""Runs a model's export in ONNX Runtime, which needs no torch, is quicker on a CPU and frees the GIL."""

import os
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.model.output import NetworkOutput
from dcc_perception.model.weights import Model

# An export holds the code of its day. Raise this when the network or the consensus changes.
EXPORT_FORMAT = "1"
STAGES = ("network", "reading", "consensus")
SHORTLIST = "shortlist"  # an input of which only the length counts
_ERRORS_ONLY = 3
Arrays = Mapping[str, Floats | Ints]


def export_path(weights: Path, stage: str) -> Path:
    return weights.with_suffix(f".{stage}.onnx")


def export_notes(weights: Path) -> dict[str, str]:
    return {"format": EXPORT_FORMAT, "weights": sha256(weights.read_bytes()).hexdigest()}


class Session:
    """One graph, on the caller's thread and perhaps on more."""

    def __init__(self, path: Path, threads: int, *, fused: bool) -> None:
        # Unless told before it loads, ONNX Runtime reports its use to Microsoft.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, _ERRORS_ONLY
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = False  # It gains no time here, and holds memory.
        if not fused:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        try:
            self._session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
        except Exception as error:  # It has a type for each way in which a file can be damaged.
            raise DccError(f"{path}: not a whole ONNX file; export the model again, or delete it") from error
        self.notes = self._session.get_modelmeta().custom_metadata_map
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]

    @classmethod
    def beside(cls, weights: Path, stage: str, threads: int = 1, *, fused: bool = False) -> "Session | None":
        """None unless there is this release's export of these very weights.

        Fused operators are quicker on images, and slower at the part model's sizes.
        """
        path = export_path(weights, stage)
        session = cls(path, threads, fused=fused) if path.is_file() else None
        return session if session and export_notes(weights).items() <= session.notes.items() else None

    def __call__(self, inputs: Arrays) -> dict[str, Floats]:
        outputs = self._session.run(self._outputs, {name: inputs[name] for name in self._inputs})
        return dict(zip(self._outputs, outputs, strict=True))


class OnnxRunner:
    """One object at a time, so that an answer never depends on its neighbours, to the last bit."""

    batches = False

    def __init__(self, model: Model, network: Session, reading: Session, consensus: Session) -> None:
        self.model, self._network, self._reading, self._consensus = model, network, reading, consensus

    @classmethod
    def beside(cls, model: Model) -> "OnnxRunner | None":
        network, reading, consensus = (Session.beside(model.path, stage) for stage in STAGES)
        return cls(model, network, reading, consensus) if network and reading and consensus else None

    def scoring(self, tables: Arrays, shortlist: int) -> Arrays:
        return {**tables, **self._reading(tables), SHORTLIST: np.zeros(shortlist, np.float32)}

    def run(self, rows: Sequence[Floats], scoring: Arrays) -> list[NetworkOutput]:
        found = (self._network({"rows": row[None]}) for row in rows)
        return [NetworkOutput.of(own | self._consensus({**own, **scoring}), 0) for own in found]

    def embed(self, row: Floats) -> Floats:
        return self._network({"rows": row[None]})["embedding"][0]

    def for_one_use(self) -> "OnnxRunner":
        return self
