"""The network of a weights file, and the reverse."""

import json
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors.torch import save

from dcc_perception.files import whole_or_nothing
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.weights import FORMAT, Model, misfit, read_model


def save_model(model: PartModel, path: Path, provenance: dict[str, object]) -> None:
    metadata = {
        "format": FORMAT,
        "architecture": json.dumps(asdict(model.architecture)),
        "provenance": json.dumps(provenance),
    }
    with whole_or_nothing(path) as draft:
        draft.write_bytes(save(model.state_dict(), metadata))


def load_model(path: Path) -> PartModel:
    return network_of(read_model(path))


def network_of(model: Model) -> PartModel:
    try:
        network = PartModel(model.architecture)
        network.load_state_dict({name: torch.from_numpy(own.copy()) for name, own in model.tensors.items()})
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise misfit(model.path, error) from error
    return network.eval().requires_grad_(False)
