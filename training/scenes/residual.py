"""The residual U-Net that FKAConv and KPConv share. A coarser level is a prefix of the points."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from dcc_perception.model.networks.layers import Normalised, nearest, take

# Makes a convolution from its inputs, outputs and level. That takes neighbours' features and offsets.
Convolution = Callable[[int, int, int], nn.Module]


def _linear(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), Normalised(outputs))


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, middle: int, outputs: int, convolution: nn.Module, slope: float) -> None:
        super().__init__()
        self.activation = nn.LeakyReLU(slope)
        self.convolution = convolution
        self.narrow = nn.Sequential(_linear(inputs, middle), self.activation)
        self.widen = nn.Sequential(Normalised(middle), self.activation, _linear(middle, outputs))
        self.shortcut = _linear(inputs, outputs) if inputs != outputs else nn.Identity()

    def forward(self, features: Tensor, rows: Tensor, offsets: Tensor) -> Tensor:
        main = self.widen(self.convolution(take(self.narrow(features), rows), offsets))
        if rows.shape[1] < features.shape[1]:
            features = take(features, rows).max(2).values
        return self.activation(main + self.shortcut(features))


class ResidualUNet(nn.Module):
    def __init__(
        self,
        convolution: Convolution,
        inputs: int,
        stem: int,
        levels: Sequence[Sequence[tuple[int, int]]],
        *,
        neighbours: int,
        slope: float,
    ) -> None:
        """`levels` has each block's middle and output widths. A lower level starts with a stride."""
        super().__init__()
        self.neighbours, width = neighbours, stem
        self.stem = convolution(inputs, stem, 0)
        self.after_stem = nn.Sequential(Normalised(stem), nn.LeakyReLU(slope))
        self.down = nn.ModuleList()
        for level, blocks in enumerate(levels):
            stage = nn.ModuleList()
            for number, (middle, outputs) in enumerate(blocks):
                reach = max(level - (number == 0), 0)
                stage.append(Bottleneck(width, middle, outputs, convolution(middle, middle, reach), slope))
                width = outputs
            self.down.append(stage)
        widths = [blocks[-1][1] for blocks in levels]
        self.up = nn.ModuleList(
            nn.Sequential(_linear(fine + coarse, fine), nn.LeakyReLU(slope))
            for fine, coarse in zip(widths, widths[1:], strict=False)
        )

    def forward(self, features: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
        """Features a point, and of the whole block."""

        def neighbourhoods(targets: Tensor, sources: Tensor) -> tuple[Tensor, Tensor]:
            rows = nearest(targets, sources, self.neighbours)
            return rows, take(sources, rows) - targets[:, :, None]

        places = [points[:, : max(points.shape[1] // 4**level, 2)] for level in range(len(self.down))]
        rows, offsets = within = neighbourhoods(points, points)
        features = self.after_stem(self.stem(take(features, rows), offsets))
        skips = []
        for level, stage in enumerate(self.down):
            entry = neighbourhoods(places[level], places[level - 1]) if level else within
            within = neighbourhoods(places[level], places[level]) if level else within
            for number, block in enumerate(stage):  # type: ignore[arg-type, var-annotated]
                features = block(features, *(within if number else entry))
            skips.append(features)
        for level in reversed(range(len(self.up))):
            above = take(features, nearest(places[level], places[level + 1], 1))[:, :, 0]
            features = self.up[level](torch.cat([above, skips[level]], -1))
        return features, skips[-1].max(1).values
