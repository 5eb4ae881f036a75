"""FKAConv (Boulch et al. 2020): a small PointNet aligns each neighbourhood with the kernel."""

import torch
from torch import Tensor, nn

from training.scenes.residual import ResidualUNet

_KERNEL = 16


class FkaConv(nn.Module):
    radius: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("radius", torch.ones(()))
        self.steepness = nn.Parameter(torch.ones(()))
        self.reach = nn.Parameter(torch.ones(()))
        self.layers = nn.ModuleList(
            nn.Linear(size, _KERNEL, bias=False) for size in (3, 2 * _KERNEL, 2 * _KERNEL)
        )
        self.norms = nn.ModuleList(nn.InstanceNorm2d(_KERNEL, affine=True) for _ in range(2))
        self.mix = nn.Linear(inputs * _KERNEL, outputs, bias=False)

    def forward(self, features: Tensor, offsets: Tensor) -> Tensor:
        distances = offsets.norm(dim=-1, keepdim=True)
        if self.training:
            self.radius = self.radius.lerp(distances.amax(2).mean(), 0.1)
        weights = (self.reach - self.steepness * distances).sigmoid()
        weights = weights / (weights.mean(2, keepdim=True) + 1e-6)
        alignment = offsets / self.radius
        for layer, norm in zip(self.layers, self.norms, strict=False):
            alignment = norm(layer(alignment).movedim(-1, 1)).movedim(1, -1).relu()
            whole = (alignment * weights).amax(2, keepdim=True)
            alignment = torch.cat([alignment, whole.expand_as(alignment)], -1)
        return self.mix((features.mT @ (self.layers[-1](alignment).relu() * weights)).flatten(2))


def fkaconv(inputs: int, width: int) -> ResidualUNet:
    """The published `width` is 64."""
    deeper = [[(own // 4, own), (own // 2, own)] for own in (width << level for level in range(1, 5))]
    levels = [[(width // 2, width)], *deeper]
    return ResidualUNet(lambda a, b, _: FkaConv(a, b), inputs, width, levels, neighbours=16, slope=0)
