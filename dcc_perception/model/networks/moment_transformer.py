"""The default backbone: local moments per point, then a transformer over patches.

Neighbourhoods are smooth kernels, not nearest-neighbour lists, so the whole network is
matrix products of fixed shapes: quick on a CPU, and free of host round trips on a GPU.
"""

import torch
from torch import Tensor, nn

from dcc_perception.model.networks.layers import distance_factors, mlp, second_moments, squared_distances
from dcc_perception.model.view import CONTEXT_SIZE

_THINNING = (1, 4, 8)
_MOMENTS = 10
_TILES = 4
_FREQUENCIES = (1.5, 3.0, 6.0)
_POSITION = 5 + 6 * len(_FREQUENCIES)


def local_moments(points: Tensor, radius: Tensor) -> Tensor:
    """Each point's neighbourhood at three scales: its offset, covariance and density.

    The covariance holds the normal without its sign, and the offset shows edges and curvature.
    A wider neighbourhood needs fewer neighbours, so it takes a prefix of the samples.
    """
    moments = []
    for scale, thinning in enumerate(_THINNING):
        scaled = points / (radius * 2**scale)
        powers = torch.cat([scaled.mT, second_moments(scaled.mT, 1), torch.ones_like(scaled.mT[:, :1])], 1)
        support = points.shape[1] // thinning
        # In tiles, the densest kernel stays in a CPU's cache.
        tiles = _TILES if points.is_cpu and thinning == 1 else 1
        left, right = distance_factors(scaled[:, :support], scaled, offset=1, sign=-1)
        kernels = ((left @ tile).relu_().square_() for tile in right.chunk(tiles, -1))
        sums = torch.cat([powers[..., :support] @ kernel for kernel in kernels], -1) + 0.05 * powers
        mass = sums[:, 9:]
        mean = sums[:, :3] / mass
        spread = sums[:, 3:9] / mass - second_moments(mean, 1)
        trace = spread[:, :3].sum(1, keepdim=True).abs() + 0.02
        moments += [5 * (mean - scaled.mT), 3 * (spread / trace).clamp(-1, 1), mass.log() - 1.5]
    return torch.cat(moments, 1).mT


class Block(nn.Module):
    """Pre-norm self-attention in which each head has its own reach."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width)
        self.mlp_norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)
        self.locality = nn.Parameter(torch.linspace(0, 3, heads).square()[:, None, None] / 3)
        self.mlp = mlp(width, 2 * width, width)

    def forward(self, tokens: Tensor, distances: Tensor) -> Tensor:
        projected = self.query_key_value(self.attention_norm(tokens))
        query, key, value = projected.unflatten(-1, (3, len(self.locality), -1)).permute(2, 0, 3, 1, 4)
        logits = query @ key.mT * key.shape[-1] ** -0.5 - self.locality * distances[:, None]
        attended = logits.softmax(-1).to(value.dtype) @ value
        tokens = tokens + self.output(attended.transpose(1, 2).flatten(2))
        return tokens + self.mlp(self.mlp_norm(tokens))


class MomentTransformer(nn.Module):
    def __init__(self, *, patches: int, point_width: int, width: int, depth: int) -> None:
        super().__init__()
        self.patches = patches
        self.point_encoder = mlp(len(_THINNING) * _MOMENTS + _POSITION, point_width, point_width)
        self.patch_encoder = mlp(2 * point_width + _POSITION + CONTEXT_SIZE + 1, width, width)
        self.blocks = nn.ModuleList(Block(width, heads=4) for _ in range(depth))
        self.norm = nn.LayerNorm(width)
        self.to_points = nn.Linear(width, point_width)
        self.point_decoder = mlp(2 * point_width, point_width, point_width)
        self.summary = mlp(2 * width, width, width)

    def forward(self, points: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """Features per point `[batch, points, point_width]` and per object `[batch, width]`.

        `points` must be in farthest-point order: the first ones are the patch centres.
        """
        with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
            position, moments, affinity, between, spacing = self._geometry(points)
        local = self.point_encoder(torch.cat([moments, position], -1)).relu()
        pooled = (affinity / affinity.sum(-1, keepdim=True)) @ local
        whole = torch.cat([context[:, None], spacing.log() + 2], -1).expand(-1, self.patches, -1)
        centres = slice(self.patches)
        tokens = self.patch_encoder(torch.cat([pooled, local[:, centres], position[:, centres], whole], -1))
        for block in self.blocks:
            tokens = block(tokens, between)
        tokens = self.norm(tokens)
        spread = (affinity / affinity.sum(-2, keepdim=True)).mT @ self.to_points(tokens)
        features = self.point_decoder(torch.cat([local, spread], -1)).relu()
        return features, self.summary(torch.cat([tokens.mean(1), tokens.amax(1)], -1)).relu()

    def _geometry(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        to_patch = squared_distances(points[:, : self.patches], points)
        # The gap that the patch centres leave measures the surface, whatever its point count.
        gap = to_patch[..., self.patches :].amin(1).mean(-1).clamp(min=1e-4).sqrt()[:, None, None]
        spacing = gap * 2 * (self.patches / points.shape[1]) ** 0.5
        affinity = (to_patch * (-0.9 / gap.square())).clamp_(min=-30).exp2_()
        near = 4 * torch.tanh(points / 4)
        waves = torch.cat([near * frequency for frequency in _FREQUENCIES], -1)
        radii = [near[..., :2].norm(dim=-1, keepdim=True), near.norm(dim=-1, keepdim=True)]
        position = torch.cat([near, *radii, waves.sin(), waves.cos()], -1)
        between = to_patch[..., : self.patches].clamp(min=0).sqrt()
        return position, local_moments(points, 2.6 * spacing), affinity, between, spacing
