"""The three stages that run on a device. Each maps named tensors to named tensors.

The prior's tables are inputs of the last two, so a new prior never costs a new network.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from dcc_perception.model.consensus.score import Batch, Reading, read_prior, score_hypotheses
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.networks.part_model import Evidence, PartModel
from dcc_perception.model.view import CONTEXT_SIZE, View, pack

Tensors = dict[str, Tensor]
Stage = Callable[[Tensors], Tensors]
_SPHEROID, _FROM_ABOVE, _HAND_SIZED = (1.2, 0.8, 0.5), (1, 1, 0.6, 0.8), 0.05


def probe_rows(model: PartModel) -> Tensor:
    """Two made-up objects: a stage is compiled on one, and proved on the other."""
    directions = np.random.default_rng(0).normal(size=(2, model.architecture.points, 3))
    surfaces = directions / np.linalg.norm(directions, axis=-1, keepdims=True)
    views = [
        View(surfaces[number] * np.roll(_SPHEROID, number), np.array(_FROM_ABOVE), _HAND_SIZED * (1 + number))
        for number in range(2)
    ]
    return torch.from_numpy(np.stack([pack(view, metric=True) for view in views]))


def run_network(model: PartModel, inputs: Tensors) -> Tensors:
    """From `rows`: the fields of `Batch` and `Evidence`, and those of `NetworkOutput` that need no prior."""
    sizes = [3 * model.architecture.points, CONTEXT_SIZE, 1, 1]
    points, context, log_scale, metric = inputs["rows"].split_with_sizes(sizes, -1)
    batch = Batch(points.unflatten(-1, (-1, 3)), context, log_scale[:, 0], metric[:, 0])
    evidence = model(*batch)
    return {
        **batch._asdict(),
        **evidence._asdict(),
        "part_probabilities": model.probabilities(evidence.part_logits),
        "count_probabilities": evidence.count_logits.softmax(-1),
        "extents": (evidence.log_extents + log_scale).exp(),
    }


def run_reading(model: PartModel, inputs: Tensors) -> Tensors:
    """From the tables, once for each prior."""
    return read_prior(model, PriorTables.of(inputs))._asdict()


def run_consensus(model: PartModel, shortlist: int, inputs: Tensors) -> Tensors:
    """From the tables and the other two stages' outputs: the rest of `NetworkOutput`."""
    batch = Batch(*(inputs[name] for name in Batch._fields))
    evidence, tables = Evidence(*(inputs[name] for name in Evidence._fields)), PriorTables.of(inputs)
    reading = Reading(*(inputs[name] for name in Reading._fields))
    consensus = score_hypotheses(model, evidence, batch, tables, shortlist, reading=reading)
    weights = model.term_weights[batch.metric.long()]
    return consensus._asdict() | {"terms": consensus.terms * weights[:, None]}
