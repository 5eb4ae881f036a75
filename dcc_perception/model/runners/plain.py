"""Runs the stages in plain torch."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from dcc_perception.arrays import Floats, Ints
from dcc_perception.model.inference import Tensors, run_consensus, run_network, run_reading
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.networks.weights import network_of
from dcc_perception.model.output import NetworkOutput
from dcc_perception.model.precision import exactly
from dcc_perception.model.runners import BATCH_SIZES
from dcc_perception.model.weights import Model

# Pooling's memory grows with the hypotheses in a batch: objects times shortlisted classes.
MAX_HYPOTHESES = 2048


@dataclass(frozen=True, eq=False)
class Scoring:
    """A prior, ready on a runner's device."""

    tables: Tensors
    shortlist: int

    @property
    def shapes(self) -> Hashable:
        """Priors that are alike in these share a compiled step."""
        return self.shortlist, *(table.shape for table in self.tables.values())


class TorchStage:
    """A stage on a device, from arrays to arrays."""

    def __init__(self, run: Callable[[Any, Tensors], Tensors], network: torch.nn.Module, device: str) -> None:
        self.device = torch.device(device)
        self._stage = partial(run, network.to(self.device))

    def __call__(self, inputs: Mapping[str, Floats]) -> dict[str, Floats]:
        with exactly():
            outputs = self._stage(
                {name: torch.from_numpy(own).to(self.device) for name, own in inputs.items()}
            )
        return {name: own.cpu().numpy() for name, own in outputs.items()}


class TorchRunner:
    def __init__(self, model: Model, device: str, network: PartModel | None = None) -> None:
        self.model, self.device = model, torch.device(device)
        self.network = network or network_of(model).to(self.device)
        # On a CPU, an answer must never depend on its neighbours, to the last bit.
        self.batches = self.device.type != "cpu"

    def for_one_use(self) -> "TorchRunner":
        return TorchRunner(self.model, str(self.device), self.network)

    def scoring(self, tables: Mapping[str, Floats | Ints], shortlist: int) -> Scoring:
        uploaded = {name: torch.from_numpy(table).to(self.device) for name, table in tables.items()}
        with exactly():
            return Scoring(uploaded | run_reading(self.network, uploaded), shortlist)

    def run(self, rows: Sequence[Floats], scoring: Scoring) -> list[NetworkOutput]:
        sizes = [size for size in BATCH_SIZES if size == 1 or size * scoring.shortlist <= MAX_HYPOTHESES]
        outputs = []
        for start in range(0, len(rows), sizes[-1]):
            batch = [*rows[start : start + sizes[-1]]]
            padding = batch[:1] * (next(size for size in sizes if size >= len(batch)) - len(batch))
            fields = self._run_batch(np.stack(batch + padding), scoring)
            outputs += [NetworkOutput.of(fields, row) for row in range(len(batch))]
        return outputs

    def embed(self, row: Floats) -> Floats:
        with exactly():
            found = run_network(self.network, {"rows": torch.from_numpy(row[None]).to(self.device)})
        return found["embedding"][0].cpu().numpy()

    def _run_batch(self, rows: Floats, scoring: Scoring) -> Mapping[str, Floats]:
        with exactly():
            found = run_network(self.network, {"rows": torch.from_numpy(rows).to(self.device)})
            found |= run_consensus(self.network, scoring.shortlist, found | scoring.tables)
        return {name: found[name].cpu().numpy() for name in NetworkOutput._fields}
