"""The paper's configuration, untrained, for timing: PointNet at 2,048 points, one hypothesis at a time."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from dcc_perception.arrays import Floats
from dcc_perception.networks.moment_transformer import mlp

POINTS = 2048


def _layer(narrow: int, wide: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(narrow, wide), nn.BatchNorm1d(wide), nn.ReLU())


def _layers(*widths: int) -> nn.Sequential:
    return nn.Sequential(*(_layer(*pair) for pair in pairwise(widths)))


class TNet(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.points, self.cloud = _layers(size, 64, 128, 1024), _layers(1024, 512, 256)
        self.matrix = nn.Linear(256, size * size)

    def forward(self, features: Tensor) -> Tensor:
        size = features.shape[1]
        matrix = self.matrix(self.cloud(self.points(features).amax(0, keepdim=True)))
        return features @ (matrix.view(size, size) + torch.eye(size))


class PaperBaseline(nn.Module):
    def __init__(self, parts: int, classes: Sequence[Sequence[int]]) -> None:
        super().__init__()
        self.classes = [torch.tensor(own) for own in classes]
        self.input_turn, self.feature_turn = TNet(3), TNet(128)
        self.trunk = _layers(3, 64, 128, 128, 512, 2048)
        self.head, self.part_head = _layers(4928, 256, 256, 300), nn.Linear(300, parts)
        self.scorer = mlp(300, 512, 512, parts)

    @torch.inference_mode()
    def forward(self, cloud: Floats) -> int:
        points = torch.tensor(cloud[np.random.default_rng(0).integers(len(cloud), size=POINTS)]).float()
        points -= points.mean(0)
        features, levels = self.input_turn(points / points.norm(dim=1).max()), []
        for depth, layer in enumerate(self.trunk):
            features = layer(self.feature_turn(features) if depth == 3 else features)
            levels.append(features)
        features = self.head(torch.cat([features.amax(0).expand(POINTS, -1), *levels], 1))
        logits, scores = self.part_head(features), []
        for parts in self.classes:
            mask = parts[logits[:, parts].argmax(1)]
            agreed = [self.scorer(features[mask == part].amax(0)).softmax(0)[part] for part in mask.unique()]
            scores.append(torch.stack(agreed).mean())
        return int(torch.stack(scores).argmax())
