"""PointNet's part-segmentation network with both T-Nets (Qi et al. 2017), less its class input."""

import torch
from torch import Tensor, nn

from dcc_perception.model.networks.layers import Alignment, beside_whole, shared_mlp

PUBLISHED = {"stem": 64, "width": 2048, "head": 256, "point_width": 300}
NARROW = {"stem": 16, "width": 192, "head": 64, "point_width": 64}


class PointNet(nn.Module):
    def __init__(self, *, stem: int, width: int, head: int, point_width: int) -> None:
        super().__init__()
        levels = (stem, 2 * stem, 2 * stem, width // 4, width)
        whole = width // 2
        self.align_points = Alignment(3, shared_mlp(3, stem, 2 * stem, whole), whole)
        self.align_features = Alignment(2 * stem, shared_mlp(2 * stem, stem, 2 * stem, whole), whole)
        self.trunk = shared_mlp(3, *levels)
        self.head = shared_mlp(sum(levels) + width, head, head, point_width, dropout=0.2)

    def forward(self, points: Tensor, context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        features, levels = self.align_points(points), []
        for depth, layer in enumerate(self.trunk):
            features = layer(self.align_features(features) if depth == 3 else features)
            levels.append(features)
        whole = features.max(1).values
        return self.head(beside_whole(torch.cat(levels, -1), whole)), whole
