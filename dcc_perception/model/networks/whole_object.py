"""What the network says of an object as a whole, beyond its part counts and extents."""

import torch
from torch import Tensor, nn

from dcc_perception.model.networks.layers import mlp, second_moments

EMBEDDING_SIZE = 64
_MOMENTS = 10  # of a part: its share of the points, its centre's height, its spread and its covariance


class ResidualMlp(nn.Module):
    """Residual layers on the object's one summary, which cost next to nothing beside the backbone."""

    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), mlp(width, 3 * width, width)) for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, summary: Tensor) -> Tensor:
        for layer in self.layers:
            summary = summary + layer(summary)
        return self.norm(summary)


class PartExtents(nn.Module):
    """Measures each part from its own points, by one rule for all, so that it carries over to new classes."""

    def __init__(self, point_width: int, width: int) -> None:
        super().__init__()
        self.context = nn.Linear(width, point_width)
        self.measure = mlp(2 * point_width + _MOMENTS, point_width, point_width, 6)

    def forward(self, points: Tensor, features: Tensor, probabilities: Tensor, summary: Tensor) -> Tensor:
        """`[batch, parts, 6]`: the logs of three sides, then the raw errors of those."""
        with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
            weights = probabilities.square().mT + 1e-8
            mass = weights.sum(-1, keepdim=True)
            weights = weights / mass
            centre = weights @ points
            covariance = weights @ second_moments(points, -1) - second_moments(centre, -1)
            spread = covariance[..., :3].sum(-1, keepdim=True).abs() + 1e-3
            shape = covariance / spread
            moments = [(mass + 0.1).log() / 3, centre[..., 2:], spread.log() / 2, spread.sqrt(), 2 * shape]
            own = torch.cat([weights @ features.float(), *moments], -1)
        context = self.context(summary).float()[:, None].expand(-1, own.shape[1], -1)
        return self.measure(torch.cat([own, context], -1)).float()
