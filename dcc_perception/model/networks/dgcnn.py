"""DGCNN's part-segmentation network (Wang et al. 2019), less its class input."""

import torch
from torch import Tensor, nn

from dcc_perception.model.networks.layers import Alignment, EdgeConv, beside_whole, shared_mlp

PUBLISHED = {"edge": 64, "width": 1024, "head": 256, "point_width": 128, "neighbours": 20}
NARROW = {"edge": 16, "width": 128, "head": 64, "point_width": 64, "neighbours": 8}


class Dgcnn(nn.Module):
    def __init__(self, *, edge: int, width: int, head: int, point_width: int, neighbours: int) -> None:
        super().__init__()
        encoder = nn.Sequential(
            EdgeConv(3, edge, 2 * edge, neighbours=neighbours), shared_mlp(2 * edge, width)
        )
        self.align = Alignment(3, encoder, width)
        self.convolutions = nn.ModuleList(
            EdgeConv(*widths, neighbours=neighbours) for widths in ((3, edge, edge), (edge,) * 3, (edge,) * 2)
        )
        self.whole = shared_mlp(3 * edge, width)
        self.head = shared_mlp(3 * edge + width, head, head, point_width, dropout=0.4)

    def forward(self, points: Tensor, context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        levels = [self.align(points)]
        for convolution in self.convolutions:
            levels.append(convolution(levels[-1]))
        local = torch.cat(levels[1:], -1)
        whole = self.whole(local).max(1).values
        return self.head(beside_whole(local, whole)), whole
