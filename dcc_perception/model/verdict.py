"""The part of a recognition that runs on the device, between one upload and one download."""

from contextlib import nullcontext
from itertools import accumulate
from math import prod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dcc_perception.arrays import Floats
from dcc_perception.model.consensus.score import Batch, score_hypotheses
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.networks.part_model import MAX_COUNT, TERMS, PartModel
from dcc_perception.recognition.preprocessing.view import CONTEXT_SIZE, View

SHORTLIST = 8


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
    """One packed row an object in, and one out. Every shape in between is fixed."""

    def __init__(self, model: PartModel, tables: PriorTables, shortlist: int = SHORTLIST) -> None:
        super().__init__()
        (classes, slots), architecture = tables.slots.shape, model.architecture
        self.model = model
        self.tables = tables
        self.shortlist = min(shortlist, classes)
        self.input_sizes = [3 * architecture.points, CONTEXT_SIZE, 1, 1]
        parts = len(architecture.part_names)
        self._shapes = [(architecture.points, parts), (parts, MAX_COUNT + 1), (3,), (classes + 1,)]
        self._shapes += [(classes,), (classes, len(TERMS)), (classes, slots), (classes,)]
        self._starts = list(accumulate(map(prod, self._shapes), initial=0))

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
        fields = (
            self.model.architecture.probabilities(evidence.part_logits),
            evidence.count_logits.softmax(-1),
            (evidence.log_extents + log_scale).exp(),
            consensus.logits,
            consensus.paper,
            consensus.terms,
            consensus.part_scores,
            consensus.pose.float(),
        )
        return torch.cat([field.flatten(1) for field in fields], 1)

    def unpack(self, row: Floats) -> Verdict:
        spans = zip(self._starts, self._starts[1:], self._shapes, strict=False)
        return Verdict(*(row[start:end].reshape(shape) for start, end, shape in spans))


def pack(view: View, *, metric: bool) -> Tensor:
    """A batch of one, for `Inference`."""
    fields = (view.points.ravel(), view.context, (np.log(view.scale), metric))
    return torch.from_numpy(np.concatenate(fields, dtype=np.float32)[None])
