"""ConvPoint's segmentation networks (Boulch 2020): the small one for shapes, the big one for rooms.

The source thins a cloud by a random draw that favours unvisited points. Here a coarser level is a
prefix of the farthest-point order, which covers the cloud as evenly and gives one answer every time.
"""

import torch
from torch import Tensor, nn

from dcc_perception.model.networks.layers import Normalised, mlp, nearest, take

PUBLISHED = {"point_width": 48, "width": 96}
NARROW = {"point_width": 24, "width": 48}
_KERNEL = 16
# A level's most points, its neighbours on the way down and on the way up, and whether it is wide.
_LEVELS = ((2048, 16, 8, 0), (1024, 16, 8, 0), (256, 16, 4, 0), (64, 8, 4, 1), (16, 8, 4, 1), (8, 4, 4, 1))


class PointConv(nn.Module):
    """An MLP on a neighbour's offsets from the kernel's points shares its features out among them."""

    def __init__(self, inputs: int, outputs: int, neighbours: int) -> None:
        super().__init__()
        self.neighbours = neighbours
        directions = nn.functional.normalize(torch.randn(_KERNEL, 3), dim=1)
        self.kernel_points = nn.Parameter(directions * torch.rand(_KERNEL, 1) ** (1 / 3))
        self.relate = nn.Linear(3 * _KERNEL, 2 * _KERNEL)
        self.share = nn.Sequential(nn.ReLU(), mlp(2 * _KERNEL, _KERNEL, _KERNEL), nn.ReLU())
        self.mix = nn.Sequential(
            nn.Linear(inputs * _KERNEL, outputs, bias=False), Normalised(outputs), nn.ReLU()
        )

    def forward(self, features: Tensor, points: Tensor, targets: Tensor) -> Tensor:
        rows = nearest(targets, points, self.neighbours)
        offsets = take(points, rows) - targets[:, :, None]
        radius = offsets.square().sum(-1, keepdim=True).amax(2, keepdim=True).sqrt()
        offsets = offsets / radius.clamp(min=1e-6)
        # `relate` of the offsets from every kernel point, without writing them all out.
        slope = self.relate.weight.unflatten(1, (_KERNEL, 3)).sum(1)
        shares = self.share(nn.functional.linear(offsets, slope, self.relate(-self.kernel_points.flatten())))
        return self.mix((take(features, rows).mT @ shares).flatten(2) / rows.shape[-1])


class ConvPointUNet(nn.Module):
    """Gives `narrow` features a point, or twice as many if `big`; and the coarsest level's `wide`."""

    def __init__(self, inputs: int, narrow: int, wide: int, *, big: bool) -> None:
        super().__init__()
        levels = _LEVELS if big else _LEVELS[1:]
        self.sizes = [level[0] for level in levels]
        self.stem = PointConv(inputs, narrow, 16) if big else None
        widths = [narrow if big else inputs, *((narrow, wide)[level[3]] for level in levels)]
        self.down = nn.ModuleList(
            PointConv(widths[n], widths[n + 1], level[1]) for n, level in enumerate(levels)
        )
        self.up = nn.ModuleList([PointConv(2 * narrow, narrow, 8)])
        for n, level in enumerate(levels[:-1], 1):
            self.up.append(PointConv(widths[n + 1] * (1 if n == len(levels) - 1 else 2), widths[n], level[2]))

    def forward(self, features: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
        count = int(points.shape[1])
        places = [
            points,
            *(points[:, : min(size, max(count >> n, 4))] for n, size in enumerate(self.sizes, 1)),
        ]
        skips = [self.stem(features, points, points) if self.stem else features]
        for n, convolution in enumerate(self.down):
            skips.append(convolution(skips[n], places[n], places[n + 1]))
        features = skips[-1]
        for n in reversed(range(len(self.up))):
            features = self.up[n](features, places[n + 1], places[n])
            if n or self.stem:
                features = torch.cat([features, skips[n]], -1)
        return features, skips[-1].max(1).values


class ConvPoint(nn.Module):
    def __init__(self, *, point_width: int, width: int) -> None:
        super().__init__()
        self.network = ConvPointUNet(1, point_width, width, big=False)

    def forward(self, points: Tensor, context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        return self.network(torch.ones_like(points[..., :1]), points)
