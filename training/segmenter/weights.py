"""Writes the segmenter's weights, and their export: `python -m training.segmenter.weights WEIGHTS`."""

import json
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save

from dcc_perception.errors import DccError
from dcc_perception.files import whole_or_nothing
from dcc_perception.model.networks.segmenter import SegmenterNetwork, load_segmenter, run_segmenter
from dcc_perception.model.runners.onnx import Session, export_path
from dcc_perception.model.runners.plain import TorchStage
from dcc_perception.model.segmenter_maps import CONTEXT_CHANNELS, CONTEXT_STRIDE, PIXEL_CHANNELS
from training import command
from training.export import TOLERANCE, Exportable, write_graph


def save_segmenter(network: SegmenterNetwork, path: Path, provenance: dict[str, object]) -> None:
    tensors = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    metadata = {"segmenter_widths": json.dumps(network.widths), "provenance": json.dumps(provenance)}
    with whole_or_nothing(path) as draft:
        draft.write_bytes(save(tensors, metadata))


def export_segmenter(weights: Path, /) -> None:
    """The file stays only if it gives torch's own numbers."""
    path, inputs = export_path(weights, "network"), _noise(15, 20)
    free = dict.fromkeys(inputs, (2, 3))
    write_graph(path, weights, Exportable(load_segmenter(weights), run_segmenter), inputs, free)
    if not is_like_torch(weights):
        path.unlink()
        raise DccError(f"{weights}: its export gives other numbers")


def is_like_torch(weights: Path) -> bool:
    """On images of other sizes than the export saw."""
    exported, plain = (
        Session.beside(weights, "network"),
        TorchStage(run_segmenter, load_segmenter(weights), "cpu"),
    )
    images = ({name: own.numpy() for name, own in _noise(*size).items()} for size in ((1, 1), (6, 9), (7, 4)))
    return exported is not None and all(
        np.allclose(own, plain(inputs)[name], TOLERANCE, TOLERANCE)
        for inputs in images
        for name, own in exported(inputs).items()
    )


def _noise(rows: int, columns: int) -> dict[str, torch.Tensor]:
    """The sides are in blocks of 16 pixels."""
    dice = torch.Generator().manual_seed(0)
    sides = {"pixels": (PIXEL_CHANNELS, 16), "context": (CONTEXT_CHANNELS, 16 // CONTEXT_STRIDE)}
    return {
        name: torch.randn(1, channels, rows * block, columns * block, generator=dice)
        for name, (channels, block) in sides.items()
    }


if __name__ == "__main__":
    command.run(export_segmenter, __doc__)
