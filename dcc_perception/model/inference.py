"""The part of a recognition that runs on the device, between one upload and one download."""

from contextlib import nullcontext
from math import prod

import numpy as np
import torch
from torch import Tensor, nn

from dcc_perception.arrays import Floats
from dcc_perception.model.consensus.score import Batch, score_hypotheses
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.verdict import Verdict
from dcc_perception.model.view import CONTEXT_SIZE, View

SHORTLIST = 8


class Inference(nn.Module):
    """One packed row an object in, and one out. Every shape in between is fixed."""

    def __init__(self, model: PartModel, tables: PriorTables, shortlist: int = SHORTLIST) -> None:
        super().__init__()
        self.model = model
        self.tables = tables
        self.shortlist = min(shortlist, len(tables.slots))
        self.input_sizes = [3 * model.architecture.points, CONTEXT_SIZE, 1, 1]
        self._shapes: dict[str, list[int]] = {}

    def forward(self, packed: Tensor, half: bool = False) -> Tensor:
        """`half` runs the network, but not the consensus, in 16 bits."""
        points, context, log_scale, metric = packed.split_with_sizes(self.input_sizes, -1)
        batch = Batch(points.unflatten(-1, (-1, 3)), context, log_scale[:, 0], metric[:, 0])
        with (
            torch.autocast("cpu" if packed.is_cpu else "cuda", torch.float16, True, False)
            if half
            else nullcontext()
        ):
            evidence = self.model(*batch)
        evidence = evidence._replace(features=evidence.features.float())
        consensus = score_hypotheses(self.model, evidence, batch, self.tables, self.shortlist)
        found = {
            **evidence._asdict(),
            **consensus._asdict(),
            "part_probabilities": self.model.architecture.probabilities(evidence.part_logits),
            "count_probabilities": evidence.count_logits.softmax(-1),
            "extents": (evidence.log_extents + log_scale).exp(),
            "terms": consensus.terms * self.model.term_weights[batch.metric.long()][:, None],
        }
        fields = {name: found[name].float() for name in Verdict._fields if found.get(name) is not None}
        self._shapes = {name: [*map(int, field.shape[1:])] for name, field in fields.items()}
        return torch.cat([field.flatten(1) for field in fields.values()], 1)

    def unpack(self, row: Floats) -> Verdict:
        fields, start = {}, 0
        for name, shape in self._shapes.items():
            fields[name] = row[start : start + prod(shape)].reshape(shape)
            start += prod(shape)
        return Verdict(**fields)


def pack(view: View, *, metric: bool) -> Tensor:
    """A batch of one, for `Inference`."""
    fields = (view.points.ravel(), view.context, (np.log(view.scale), metric))
    return torch.from_numpy(np.concatenate(fields, dtype=np.float32)[None])
