"""GDANet's part-segmentation network (Xu et al. 2021), less its class input and its normals."""

import torch
from torch import Tensor, nn

from dcc_perception.model.networks.layers import (
    EdgeConv,
    Normalised,
    beside_whole,
    exact_distances,
    shared_mlp,
    take,
)

PUBLISHED = {"edge": 64, "width": 512, "head": 256, "point_width": 128, "neighbours": 30}
NARROW = {"edge": 16, "width": 128, "head": 64, "point_width": 64, "neighbours": 8}
_LINK, _SIGMA = 0.2, 2.0


def disentangle(features: Tensor, neighbours: int) -> tuple[Tensor, Tensor]:
    """The quarters of the points that a high-pass graph filter moves most (sharp) and least (gentle)."""
    distances = exact_distances(features, features)
    count = int(features.shape[1])
    near, rows = distances.topk(min(neighbours, count), largest=False)
    weights = (near < _LINK**2) * (-near / _SIGMA**2).exp()
    # The nearest is the point itself, which counts in the total but is no neighbour.
    weights = weights[..., 1:] / (1 + weights[..., 1:].sum(-1, keepdim=True))
    adjacency = torch.zeros_like(distances).scatter(-1, rows[..., 1:], weights)
    still = features.detach().float()
    order = (still - adjacency @ still).square().sum(-1).argsort(-1)
    return take(features, order[:, -(count // 4) :]), take(features, order[:, : count // 4])


class ComplementaryAttention(nn.Module):
    """Every point attends to one component, with no softmax. It starts as the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(width, width // 2) for _ in range(3))
        self.output = nn.Linear(width // 2, width)
        self.scale = Normalised(width)
        nn.init.zeros_(self.scale.norm.weight)

    def forward(self, features: Tensor, component: Tensor) -> Tensor:
        mixing = self.key(component).mT @ self.value(component) / component.shape[1]
        return features + self.scale(self.output(self.query(features) @ mixing))


class DisentangledBlock(nn.Module):
    def __init__(self, inputs: int, width: int, neighbours: int) -> None:
        super().__init__()
        self.local = EdgeConv(inputs, width, width, neighbours=neighbours)
        self.sharp = ComplementaryAttention(width)
        self.gentle = ComplementaryAttention(width)
        self.merge = shared_mlp(2 * width, width)

    def forward(self, features: Tensor) -> Tensor:
        local = self.local(features)
        sharp, gentle = disentangle(local, 2 * self.local.neighbours + 4)
        return self.merge(torch.cat([self.sharp(local, sharp), self.gentle(local, gentle)], -1))


class GdaNet(nn.Module):
    def __init__(self, *, edge: int, width: int, head: int, point_width: int, neighbours: int) -> None:
        super().__init__()
        last = EdgeConv(3 + 2 * edge, 2 * edge, 2 * edge, neighbours=neighbours)
        self.blocks = nn.ModuleList(DisentangledBlock(inputs, edge, neighbours) for inputs in (3, 3 + edge))
        self.blocks.append(nn.Sequential(last, shared_mlp(2 * edge, 2 * edge)))
        self.whole = shared_mlp(4 * edge, width)
        self.head = shared_mlp(4 * edge + width, head, head, point_width, dropout=0.4)

    def forward(self, points: Tensor, context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        levels = [points]
        for block in self.blocks:
            levels.append(block(torch.cat(levels, -1)))
        local = torch.cat(levels[1:], -1)
        whole = self.whole(local).max(1).values
        return self.head(beside_whole(local, whole)), whole
