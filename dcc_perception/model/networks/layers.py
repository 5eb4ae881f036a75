"""What the backbones share. Channels come last, and every shape is fixed."""

from itertools import pairwise

import torch
from torch import Tensor, nn


def mlp(*widths: int, dropout: float = 0) -> nn.Sequential:
    layers: list[nn.Module] = []
    for narrow, wide in pairwise(widths):
        activation = nn.Sequential(nn.ReLU(), nn.Dropout(dropout)) if dropout else nn.ReLU()
        layers += [nn.Linear(narrow, wide), activation]
    return nn.Sequential(*layers[:-1])


class Normalised(nn.Module):
    """Batch normalisation over every axis but the last."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(channels)

    def forward(self, features: Tensor) -> Tensor:
        return self.norm(features.flatten(0, -2)).view_as(features)


def shared_mlp(*widths: int, dropout: float = 0) -> nn.Sequential:
    """Linear, batch normalisation and ReLU for each width. No dropout follows the last."""
    layers = [
        nn.Sequential(nn.Linear(narrow, wide, bias=False), Normalised(wide), nn.ReLU())
        for narrow, wide in pairwise(widths)
    ]
    for layer in layers[:-1] if dropout else []:
        layer.append(nn.Dropout(dropout))
    return nn.Sequential(*layers)


def second_moments(vectors: Tensor, axis: int) -> Tensor:
    """xx, yy, zz, xy, yz and zx, along the `axis` that holds x, y and z."""
    return torch.cat([vectors * vectors, vectors * vectors.roll(-1, axis)], axis)


def distance_factors(
    first: Tensor, second: Tensor, offset: float = 0, sign: float = 1
) -> tuple[Tensor, Tensor]:
    """Two matrices whose product is `offset + sign * distance**2`, `[batch, first, second]`."""
    norms = [points.square().sum(-1, keepdim=True) for points in (first, second)]
    left = torch.cat([-2 * sign * first, sign * norms[0] + offset, torch.full_like(norms[0], sign)], -1)
    return left, torch.cat([second.mT, torch.ones_like(norms[1].mT), norms[1].mT], -2)


def squared_distances(first: Tensor, second: Tensor) -> Tensor:
    return torch.matmul(*distance_factors(first, second))


def exact_distances(first: Tensor, second: Tensor) -> Tensor:
    """Squared, with no gradient, and in 32 bits: 16 cannot tell near neighbours apart."""
    with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
        return squared_distances(first.detach().float(), second.detach().float())


def nearest(queries: Tensor, points: Tensor, count: int) -> Tensor:
    """The rows of each query's nearest points, in no order: `[batch, queries, count]`."""
    count = min(count, int(points.shape[1]))
    return exact_distances(queries, points).topk(count, largest=False, sorted=False).indices


def take(features: Tensor, rows: Tensor) -> Tensor:
    """`features[b, rows[b]]` for each cloud b."""
    starts = torch.arange(features.shape[0], device=rows.device) * features.shape[1]
    flat = (rows.flatten(1) + starts[:, None]).flatten()
    return features.flatten(0, 1).index_select(0, flat).view(*rows.shape, -1)


def beside_whole(features: Tensor, whole: Tensor) -> Tensor:
    """Each point's features, followed by its cloud's."""
    return torch.cat([features, whole[:, None].expand(-1, features.shape[1], -1)], -1)


class EdgeConv(nn.Module):
    """An MLP on each point and its offset to each neighbour in feature space, then their maximum."""

    def __init__(self, inputs: int, *widths: int, neighbours: int) -> None:
        super().__init__()
        self.neighbours = neighbours
        # The first layer is linear, so it can act on points before they are paired into edges.
        self.centre, self.offset = (nn.Linear(inputs, widths[0], bias=False) for _ in range(2))
        self.edges = nn.Sequential(Normalised(widths[0]), nn.ReLU(), shared_mlp(*widths))

    def forward(self, features: Tensor) -> Tensor:
        rows = nearest(features, features, self.neighbours)
        moved = self.offset(features)
        return self.edges(take(moved, rows) + (self.centre(features) - moved)[:, :, None]).max(2).values


class Alignment(nn.Module):
    """A T-Net: multiplies a cloud by a matrix that it predicts, which starts as the identity."""

    def __init__(self, size: int, encoder: nn.Module, width: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.cloud = shared_mlp(width, width // 2, width // 4)
        self.matrix = nn.Linear(width // 4, size * size)
        nn.init.zeros_(self.matrix.weight)
        nn.init.zeros_(self.matrix.bias)

    def forward(self, features: Tensor) -> Tensor:
        change = self.matrix(self.cloud(self.encoder(features).max(1).values))
        return features + features @ change.unflatten(-1, (features.shape[-1], -1))
