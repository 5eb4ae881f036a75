"""Runs both stages in ONNX Runtime, which is quicker than torch on one small object and frees the GIL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch

from dcc_perception.arrays import Floats, Ints
from dcc_perception.model.inference import Stage, Tensors
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.onnx.session import Session
from dcc_perception.model.runners.plain import CompilingRunner, Scoring, verdict_of
from dcc_perception.model.verdict import Verdict

# ONNX Runtime writes out the features of every pooled hypothesis, where torch shares them.
MAX_COMPILED_SHORTLIST = 64


@dataclass(frozen=True, eq=False)
class _CompiledScoring(Scoring):
    arrays: Mapping[str, Floats | Ints]
    session: Session


class CpuRunner(CompilingRunner):
    """One object at a time, so that an answer never depends on its neighbours, to the last bit."""

    batches = False
    kept_steps = 2  # A `Scoring` holds its own, so these only spare a new prior the compiling.
    _network: Session | None = None

    def __init__(self, model: PartModel, device: torch.device) -> None:
        super().__init__(model, device)
        self._network = self._network_step(1)

    def scoring(self, tables: Mapping[str, Floats | Ints], shortlist: int) -> Scoring:
        plain = super().scoring(tables, shortlist)
        if self._network is None or shortlist > MAX_COMPILED_SHORTLIST:
            return plain
        with self._lock:
            session = self._consensus_step(1, plain)
            if len(self._steps) > self.kept_steps:
                del self._steps[next(iter(self._steps))]
        return _CompiledScoring(plain.tables, shortlist, tables, session) if session else plain

    def judge(self, rows: Sequence[Floats], scoring: Scoring) -> list[Verdict]:
        return [verdict_of(self._judge_batch(row[None], scoring), 0) for row in rows]

    def embed(self, row: Floats) -> Floats:
        return self._network({"rows": row[None]})["embedding"][0] if self._network else super().embed(row)

    def _judge_batch(self, rows: Floats, scoring: Scoring) -> Mapping[str, Floats]:
        if self._network is None or not isinstance(scoring, _CompiledScoring):
            return super()._judge_batch(rows, scoring)
        found = self._network({"rows": rows})
        return found | scoring.session({**found, **scoring.arrays})

    def _compile(self, stage: Stage, example: Tensors) -> Session:
        # Optimising holds the GIL, so it is for the network, which is compiled before any answer is awaited.
        return Session(stage, example, optimise="rows" in example)
