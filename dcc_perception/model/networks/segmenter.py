"""The segmenter's network: a small U-Net."""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from dcc_perception.errors import DccError
from dcc_perception.model.segmenter_maps import BACKDROPS, CONTEXT_CHANNELS, CUES, PIXEL_CHANNELS, Prediction

WIDTHS = (16, 32, 56, 96, 128)  # at 1/2 to 1/32 of the input's size
_BLOCKS = (0, 1, 1, 2, 2)
_CONTEXT_LEVEL = 2


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolution = _convolution(width, width)

    def forward(self, maps: Tensor) -> Tensor:
        return (self.convolution(maps) + maps).relu_()


def _doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2.0)


class SegmenterNetwork(nn.Module):
    def __init__(self, widths: Sequence[int] = WIDTHS) -> None:
        super().__init__()
        self.widths = tuple(widths)
        self.down = nn.ModuleList(
            nn.Sequential(
                _convolution(inputs, width, stride=2),
                nn.ReLU(inplace=True),
                *(_Residual(width) for _ in range(blocks)),
            )
            for inputs, width, blocks in zip((PIXEL_CHANNELS, *widths), widths, _BLOCKS, strict=False)
        )
        self.context = nn.Conv2d(CONTEXT_CHANNELS, widths[_CONTEXT_LEVEL], 1)
        self.narrow = nn.ModuleList(
            _convolution(wide, width, 1) for width, wide in zip(widths, widths[1:], strict=False)
        )
        self.up = nn.ModuleList(_Residual(width) for width in widths[:-1])
        self.fine_head = nn.Conv2d(widths[0], 2 * 4 + CUES, 1)
        # A second look at the pixels, once it is known what is there, sharpens the outlines of thin things.
        self.second_look = nn.Conv2d(PIXEL_CHANNELS, widths[0], 4, 2, 1)
        self.guide, self.outline_head = nn.Conv2d(widths[0], widths[0], 1), nn.Conv2d(widths[0], 2 * 4, 1)
        self.coarse_head = nn.Conv2d(widths[1], CUES + BACKDROPS, 1)

    def forward(self, pixels: Tensor, context: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A batch of `Features` in, and a batch of `Prediction`s out."""
        levels, maps = [], pixels
        for level, down in enumerate(self.down):
            maps = down(maps)
            maps = maps + self.context(context) if level == _CONTEXT_LEVEL else maps
            levels.append(maps)
        for level in reversed(range(len(self.up))):
            below = _doubled(self.narrow[level](maps))
            if level == len(self.up) - 1:
                # Only this level can have an odd side.
                below = below[:, :, : levels[level].shape[2], : levels[level].shape[3]]
            maps = levels[level] = self.up[level](levels[level] + below)
        masks, cues = torch.split(self.fine_head(levels[0]), [2 * 4, CUES], dim=1)
        masks = masks + self.outline_head((self.second_look(pixels) + self.guide(levels[0])).relu_())
        coarse_cues, backdrop = torch.split(self.coarse_head(levels[1]), [CUES, BACKDROPS], dim=1)
        return functional.pixel_shuffle(masks, 2), cues + _doubled(coarse_cues), backdrop


def run_segmenter(network: SegmenterNetwork, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
    return dict(zip(Prediction._fields, network(inputs["pixels"], inputs["context"]), strict=True))


def load_segmenter(path: Path) -> SegmenterNetwork:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise DccError(f"{path}: not a whole safetensors file ({error})") from error
    if "segmenter_widths" not in metadata:
        raise DccError(f"{path}: not a segmenter; train one with training.segmenter.train")
    network = SegmenterNetwork(json.loads(metadata["segmenter_widths"]))
    network.load_state_dict(load_file(path))
    return network.eval()
