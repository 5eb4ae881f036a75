"""What speed is measured against: a matrix product, and the paper's configuration."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn

from dcc_perception.arrays import Floats
from dcc_perception.model.networks.layers import mlp
from dcc_perception.model.networks.pointnet import PUBLISHED, PointNet

POINTS = 2048


class PaperBaseline(nn.Module):
    """Untrained, for timing: PointNet at 2,048 points, one hypothesis at a time."""

    def __init__(self, parts: int, classes: Sequence[Sequence[int]]) -> None:
        super().__init__()
        self.classes = [torch.tensor(own) for own in classes]
        self.backbone = PointNet(**PUBLISHED)
        self.part_head = nn.Linear(300, parts)
        self.scorer = mlp(300, 512, 512, parts)

    @torch.inference_mode()
    def forward(self, cloud: Floats) -> int:
        points = torch.tensor(cloud[np.random.default_rng(0).integers(len(cloud), size=POINTS)]).float()
        points -= points.mean(0)
        features = self.backbone(points[None] / points.norm(dim=1).max())[0][0]
        logits, scores = self.part_head(features), []
        for parts in self.classes:
            mask = parts[logits[:, parts].argmax(1)]
            agreed = [self.scorer(features[mask == part].amax(0)).softmax(0)[part] for part in mask.unique()]
            scores.append(torch.stack(agreed).mean())
        return int(torch.stack(scores).argmax())


def matrix_product() -> Callable[[], object]:
    """G, the unit of time. From here on, torch uses one thread."""
    torch.set_num_threads(1)
    matrix = torch.rand(1024, 1024)
    return lambda: matrix @ matrix
