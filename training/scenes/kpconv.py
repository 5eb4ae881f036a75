"""Rigid KPConv (Thomas et al. 2019): a kernel point takes the neighbours near it, less as they recede."""

import math

import torch
from torch import Tensor, nn

from training.scenes.residual import ResidualUNet

_KERNEL = 15
_RADIUS, _EXTENT, _SHELL = 2.5, 1.2, 0.66  # cells, cells, and a share of the radius
_MAX_NEIGHBOURS = 32


def kernel_points() -> Tensor:
    """The centre, and the rest evenly over the unit sphere."""
    number = torch.arange(_KERNEL - 1) + 0.5
    z = 1 - 2 * number / len(number)
    turn = number * math.pi * (1 + 5**0.5)
    level = (1 - z * z).sqrt()
    return torch.cat([torch.zeros(1, 3), torch.stack([level * turn.cos(), level * turn.sin(), z], 1)])


class KpConv(nn.Module):
    kernel: Tensor

    def __init__(self, inputs: int, outputs: int, cell: float) -> None:
        super().__init__()
        self.cell = cell
        self.mix = nn.Linear(inputs * _KERNEL, outputs, bias=False)
        self.register_buffer("kernel", kernel_points() * _SHELL * _RADIUS)

    def forward(self, features: Tensor, offsets: Tensor) -> Tensor:
        cells = offsets / self.cell
        influence = (1 - (cells[..., None, :] - self.kernel).norm(dim=-1) / _EXTENT).relu()
        within = cells.norm(dim=-1, keepdim=True) <= _RADIUS
        return self.mix((features.mT @ (influence * within)).flatten(2))


def kpconv(inputs: int, width: int, cell: float) -> ResidualUNet:
    """The published `width` is 128. `cell` is the points' spacing, which doubles at each level."""
    outputs = [[width], *([width << level - 1, width << level, width << level] for level in range(1, 5))]
    levels = [[(own // 4, own) for own in blocks] for blocks in (*outputs[:-1], outputs[-1][:2])]
    return ResidualUNet(
        lambda a, b, level: KpConv(a, b, cell * 2**level),
        inputs,
        width // 2,
        levels,
        neighbours=_MAX_NEIGHBOURS,
        slope=0.1,
    )
