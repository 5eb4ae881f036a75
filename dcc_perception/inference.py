"""The part of a recognition that runs on the device, between one upload and one download."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dcc_perception.arrays import Floats
from dcc_perception.consensus.score import Batch, score_hypotheses
from dcc_perception.consensus.tables import PriorTables
from dcc_perception.networks.part_model import PartModel
from dcc_perception.preprocessing import CONTEXT_SIZE, View

SHORTLIST = 32


class Verdict(NamedTuple):
    """The network's and the consensus's findings on one object."""

    part_probabilities: Floats  # [samples, parts]
    count_probabilities: Floats  # [parts, 0..MAX_COUNT]
    extents: Floats  # [3]: long, short and vertical sides, in the input's units
    logits: Floats  # [classes + 1]
    paper: Floats  # [classes]
    terms: Floats  # [classes, TERMS], unweighted
    part_scores: Floats  # [classes, slots]
    pose: Floats  # [classes]


class Inference(nn.Module):
    def __init__(self, model: PartModel, tables: PriorTables) -> None:
        super().__init__()
        self.model, self.tables = model, tables

    def forward(self, packed: Tensor, shortlist: int = SHORTLIST) -> tuple[Tensor, ...]:
        """The fields of `Verdict` for rows made by `pack`."""
        sizes = [3 * self.model.architecture.points, CONTEXT_SIZE, 1, 1]
        points, context, log_scale, metric = packed.split_with_sizes(sizes, -1)
        batch = Batch(points.unflatten(-1, (-1, 3)), context, log_scale[:, 0], metric[:, 0])
        evidence = self.model(batch.points, batch.context)
        consensus = score_hypotheses(self.model, evidence, batch, self.tables, shortlist)
        return (
            evidence.part_logits.softmax(-1),
            evidence.count_logits.softmax(-1),
            (evidence.log_extents + log_scale).exp(),
            consensus.logits,
            consensus.paper,
            consensus.terms,
            consensus.part_scores,
            consensus.pose.float(),
        )

    def judge(self, views: Sequence[View], *, metric: bool, pool_all: bool = False) -> list[Verdict]:
        shortlist = len(self.tables.slots) if pool_all else SHORTLIST
        device = self.tables.slots.device
        # A CPU takes objects one by one, so that an answer never depends on its neighbours.
        step = 1 if device.type == "cpu" else 256
        verdicts = []
        for start in range(0, len(views), step):
            with torch.inference_mode():
                outputs = self(pack(views[start : start + step], metric=metric).to(device), shortlist)
                flat = torch.cat([output.flatten(1) for output in outputs], 1).cpu().numpy()
            ends = np.cumsum([output.shape[1:].numel() for output in outputs])
            for row in flat:
                fields = zip(np.split(row, ends[:-1]), outputs, strict=True)
                verdicts.append(Verdict(*(values.reshape(like.shape[1:]) for values, like in fields)))
        return verdicts


def pack(views: Sequence[View], *, metric: bool) -> Tensor:
    rows = [np.concatenate([v.points.ravel(), v.context, (np.log(v.scale), metric)]) for v in views]
    return torch.from_numpy(np.array(rows, dtype=np.float32))
