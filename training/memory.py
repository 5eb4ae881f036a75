"""Collects the features that `dcc learn-part` starts from."""

import numpy as np
import torch
from torch import Tensor

from dcc_perception.model.consensus.hypotheses import pool_parts
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.networks.weights import Memory
from training.batches import draw_batch
from training.generate import Clouds

POINTS, DESCRIPTORS = 160, 32  # for each part
_CLOUDS, _BATCH, _POINTS_A_CLOUD = 2000, 50, 6


@torch.no_grad()
def remember(model: PartModel, clouds: Clouds) -> Memory:
    rng = np.random.default_rng(0)
    device = model.part_head.weight.device
    parts = len(model.architecture.part_names)
    spread = slice(model.architecture.consensus_points)
    points: list[list[Tensor]] = [[] for _ in range(parts)]
    descriptors: list[list[Tensor]] = [[] for _ in range(parts)]
    rows = rng.permutation(len(clouds["name"]))[:_CLOUDS].tolist()
    for start in range(0, len(rows), _BATCH):
        batch, truth = draw_batch(clouds, rows[start : start + _BATCH], (), rng)
        features = model(*(item.to(device) for item in batch)).features.cpu()
        pooled, sizes = pool_parts(features[:, spread], truth.labels[:, None, spread], parts)
        for cloud, part in sizes[:, 0].nonzero().tolist():
            own = features[cloud, truth.labels[cloud] == part]
            points[part] += own[rng.permutation(len(own))[:_POINTS_A_CLOUD]]
            descriptors[part].append(pooled[cloud, 0, part])

    def chosen(examples: list[Tensor], count: int) -> Tensor:
        examples = examples or [torch.zeros(model.part_head.in_features)]
        return torch.stack([examples[row] for row in np.resize(rng.permutation(len(examples)), count)])

    return Memory(
        torch.stack([chosen(own, POINTS) for own in points]),
        torch.stack([chosen(own, DESCRIPTORS) for own in descriptors]),
    )
