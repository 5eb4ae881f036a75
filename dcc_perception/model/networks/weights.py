"""The weights file: safetensors, with its format, architecture and part names as metadata."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from dcc_perception.errors import DccError
from dcc_perception.files import whole_or_nothing
from dcc_perception.model.networks.part_model import Architecture, PartModel

FORMAT = "2"
MAX_POINTS_SAMPLED = 16_384
MAX_DEPTH = 64
_SCORE = "score_weights."
_MEMORY = "memory."  # format 1 may hold examples of features, which recognition never used
# Format 1 kept the score's weights in one tensor, in this order.
_FORMAT_1_TERMS = (
    *("explained", "consensus", "visible", "expected", "optional", "foreign"),
    *("counts", "relations", "proportions", "pose", "size"),
)


def save_model(model: PartModel, path: Path, provenance: dict[str, object]) -> None:
    metadata = {
        "format": FORMAT,
        "architecture": json.dumps(asdict(model.architecture)),
        "provenance": json.dumps(provenance),
    }
    with whole_or_nothing(path) as draft:
        draft.write_bytes(save(model.state_dict(), metadata))


def read_provenance(path: Path) -> dict[str, Any]:
    """How a model was trained, and on which classes. Recognition never uses it."""
    with safe_open(path, "pt") as file:
        return dict(json.loads((file.metadata() or {}).get("provenance", "{}")))


def load_model(path: Path) -> PartModel:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            names = [name for name in file.keys() if not name.startswith(_MEMORY)]  # noqa: SIM118
            tensors = {name: file.get_tensor(name).float() for name in names}
    except (OSError, SafetensorError) as error:
        raise DccError(f"{path}: not a whole safetensors file ({error})") from error
    if "architecture" not in metadata:
        raise DccError(f"{path}: not a dcc_perception model; train one with training.train")
    if metadata.get("format") not in ("1", FORMAT):
        raise DccError(f"{path}: weights format {metadata.get('format')} needs a newer release")
    try:
        fields = json.loads(metadata["architecture"])
        lists = {name: tuple(fields.get(name, ())) for name in ("part_names", "kinds")}
        architecture = Architecture(**fields | lists)
        _check(architecture, tensors)
        model = PartModel(architecture)
        if metadata["format"] == "1":
            named = zip(_FORMAT_1_TERMS, tensors.pop("term_weights").T, strict=True)
            tensors |= {_SCORE + name: weights for name, weights in named}
        model.load_state_dict(model.score_weights.state_dict(prefix=_SCORE) | tensors)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        reason = " ".join(str(error).split())[:200]
        raise DccError(f"{path}: the weights do not fit their architecture ({reason})") from error
    if not all(torch.isfinite(tensor).all() for tensor in tensors.values()):
        raise DccError(f"{path}: some weights are not finite; train the model again")
    return model.eval().requires_grad_(False)


def _check(architecture: Architecture, tensors: dict[str, Tensor]) -> None:
    """Before any memory is taken on the metadata's word."""
    prefixes = [architecture.widths.get(name, 1) for name in ("patches", "neighbours")]
    prefixes.append(architecture.consensus_points)
    if not all(0 < prefix <= architecture.points <= MAX_POINTS_SAMPLED for prefix in prefixes):
        raise ValueError(f"it samples {architecture.points} points")
    if architecture.learnt_parts not in range(len(architecture.part_names)):
        raise ValueError(f"it has {architecture.learnt_parts} learnt parts")
    sizes = {size for tensor in tensors.values() for size in tensor.shape}
    for name, width in architecture.widths.items():
        if width > MAX_DEPTH and name != "patches" and width not in sizes:
            raise ValueError(f"{name} is {width}")
    if max(architecture.widths.get("depth", 0), architecture.whole_layers) > MAX_DEPTH:
        raise ValueError(f"it is over {MAX_DEPTH} layers deep")
