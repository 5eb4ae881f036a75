"""Runs both stages in plain torch, in batches. The other runners put compiled steps in their place."""

import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any

import numpy as np
import torch

from dcc_perception.arrays import Floats, Ints
from dcc_perception.model.inference import Stage, Tensors, probe_rows, run_consensus, run_network
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.precision import exactly
from dcc_perception.model.verdict import Verdict

BATCH_SIZES = (1, 8, 64, 256)
# Pooling's memory grows with the hypotheses in a batch: objects times shortlisted classes.
MAX_HYPOTHESES = 2048
# A backbone that picks neighbours may break a tie otherwise, so not every number has to agree.
_TOLERANCE, _AGREEING_SHARE = 0.02, 0.9


@dataclass(frozen=True, eq=False)
class Scoring:
    """A prior, ready on a runner's device."""

    tables: Tensors
    shortlist: int

    @property
    def shapes(self) -> Hashable:
        """Priors that are alike in these share a compiled step."""
        return self.shortlist, *(table.shape for table in self.tables.values())


class Runner:
    batches = True  # whether it gains from being given several objects at once

    def __init__(self, model: PartModel, device: torch.device) -> None:
        self.model, self.device = model.to(device), device
        self._lock = Lock()

    def scoring(self, tables: Mapping[str, Floats | Ints], shortlist: int) -> Scoring:
        return Scoring({name: torch.from_numpy(t).to(self.device) for name, t in tables.items()}, shortlist)

    def judge(self, rows: Sequence[Floats], scoring: Scoring) -> list[Verdict]:
        """`rows` are from `pack`."""
        sizes = [size for size in BATCH_SIZES if size == 1 or size * scoring.shortlist <= MAX_HYPOTHESES]
        verdicts = []
        for start in range(0, len(rows), sizes[-1]):
            batch = [*rows[start : start + sizes[-1]]]
            padding = batch[:1] * (next(size for size in sizes if size >= len(batch)) - len(batch))
            fields = self._judge_batch(np.stack(batch + padding), scoring)
            verdicts += [verdict_of(fields, row) for row in range(len(batch))]
        return verdicts

    def embed(self, row: Floats) -> Floats:
        with exactly():
            found = run_network(self.model, {"rows": torch.from_numpy(row[None]).to(self.device)})
        return found["embedding"][0].cpu().numpy()

    def _judge_batch(self, rows: Floats, scoring: Scoring) -> Mapping[str, Floats]:
        with exactly():
            found = run_network(self.model, {"rows": torch.from_numpy(rows).to(self.device)})
            found |= run_consensus(self.model, scoring.shortlist, found | scoring.tables)
        return {name: found[name].cpu().numpy() for name in Verdict._fields if name in found}


class CompilingRunner(Runner):
    """A compiled step is used only once it has given plain torch's answer on an input that it never saw."""

    def __init__(self, model: PartModel, device: torch.device) -> None:
        super().__init__(model, device)
        self._steps: dict[Hashable, Any] = {}
        self._rows = {"rows": probe_rows(model).to(device)}
        with exactly():
            self._found = run_network(model, self._rows)

    def _network_step(self, size: int) -> Any:
        return self._step(size, partial(run_network, self.model), self._rows, {}, size)

    def _consensus_step(self, size: int, scoring: Scoring) -> Any:
        stage = partial(run_consensus, self.model, scoring.shortlist)
        return self._step((size, scoring.shapes), stage, self._found, scoring.tables, size)

    def _step(self, key: Hashable, stage: Stage, probes: Tensors, tables: Tensors, size: int) -> Any:
        """The step for `size` objects, or None if the stage has to run plainly."""
        if key not in self._steps:
            turns = [torch.arange(first, first + size, device=self.device) % 2 for first in range(2)]
            seen, unseen = ({name: probe[turn] for name, probe in probes.items()} | tables for turn in turns)
            self._steps[key] = self._proved(stage, seen, unseen)
        self._steps[key] = step = self._steps.pop(key)  # The last is the most recently used.
        return step

    def _proved(self, stage: Stage, seen: Tensors, unseen: Tensors) -> Any:
        try:
            with exactly():
                expected = stage(unseen)
                step = self._compile(stage, seen)
                for name, value in step(unseen).items():
                    close = torch.isclose(torch.as_tensor(value), expected[name], _TOLERANCE, _TOLERANCE / 10)
                    if close.float().mean() < _AGREEING_SHARE:
                        raise RuntimeError(f"the compiled model gives other {name}")
        except torch.cuda.OutOfMemoryError:
            raise
        except Exception as error:
            warnings.warn(f"running in plain torch, which is slower: {error}", stacklevel=1)
            return None
        return step

    def _compile(self, stage: Stage, example: Tensors) -> Callable[[Any], Any]:
        raise NotImplementedError


def verdict_of(fields: Mapping[str, Floats], row: int) -> Verdict:
    return Verdict(**{name: fields[name][row] for name in Verdict._fields if name in fields})
