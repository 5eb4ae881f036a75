"""Reads the weights file, of any format: safetensors, with its architecture and part names as metadata."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.model.output import TERMS

FORMAT = "3"
MAX_POINTS_SAMPLED = 16_384
MAX_DEPTH = 64
# What a term weighs before training, and in a model that was stored without it.
DEFAULT_WEIGHTS = dict.fromkeys(TERMS, 0.5) | {"part_sizes": 0.4, "resemblance": 1.0}
_SCORE = "score_weights."
# Format 1 kept these terms' weights in one tensor.
_FORMAT_1_TERMS = (
    *("explained", "consensus", "visible", "expected", "optional", "foreign"),
    *("counts", "relations", "proportions", "pose", "size"),
)
# Format 1 may hold examples of features. Format 2 may hold a classifier of the shipped classes.
_RETIRED = ("memory.", "kind_head.", f"{_SCORE}familiar", f"{_SCORE}examples")


@dataclass(frozen=True)
class Architecture:
    part_names: tuple[str, ...]  # background first
    backbone: str = "moment_transformer"
    points: int = 512
    consensus_points: int = 128
    widths: dict[str, int] = field(
        default_factory=lambda: {"patches": 64, "point_width": 64, "width": 128, "depth": 4}
    )
    learnt_parts: int = 0  # how many of the last parts come from words, not from training
    whole_layers: int = 0  # with none, the model gives no part extents or trained embedding
    reading_width: int = 0  # with none, it takes descriptions at their word, and has no `resemblance`

    @property
    def trained_parts(self) -> int:
        return len(self.part_names) - self.learnt_parts


@dataclass(frozen=True, eq=False)
class Model:
    """A weights file, brought up to today's format."""

    path: Path
    architecture: Architecture
    tensors: Mapping[str, Floats]


def read_provenance(path: Path) -> dict[str, Any]:
    """How a model was trained, and on which classes. Recognition never uses it."""
    with safe_open(path, "np") as file:
        return dict(json.loads((file.metadata() or {}).get("provenance", "{}")))


def read_model(path: Path) -> Model:
    try:
        with safe_open(path, "np") as file:
            metadata, names = file.metadata() or {}, file.keys()
            tensors = {name: file.get_tensor(name).astype(np.float32, copy=False) for name in names}
    except (OSError, SafetensorError, TypeError) as error:
        raise DccError(f"{path}: not a whole safetensors file ({error})") from error
    if "architecture" not in metadata:
        raise DccError(f"{path}: not a dcc_perception model; train one with training.train")
    if metadata.get("format") not in ("1", "2", FORMAT):
        raise DccError(f"{path}: weights format {metadata.get('format')} needs a newer release")
    try:
        fields = json.loads(metadata["architecture"])
        fields.pop("kinds", None)
        architecture = Architecture(**fields | {"part_names": tuple(fields.get("part_names", ()))})
        tensors = _migrated(tensors, metadata["format"])
        _check(architecture, tensors)
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise misfit(path, error) from error
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise DccError(f"{path}: some weights are not finite; train the model again")
    return Model(path, architecture, tensors)


def misfit(path: Path, error: Exception) -> DccError:
    return DccError(
        f"{path}: the weights do not fit their architecture ({' '.join(str(error).split())[:200]})"
    )


def _migrated(tensors: dict[str, Floats], version: str) -> dict[str, Floats]:
    if version == "1":
        named = zip(_FORMAT_1_TERMS, tensors.pop("term_weights").T, strict=True)
        tensors |= {_SCORE + name: weights for name, weights in named}
    defaults = {_SCORE + name: np.full(2, weight, np.float32) for name, weight in DEFAULT_WEIGHTS.items()}
    return defaults | {name: own for name, own in tensors.items() if not name.startswith(_RETIRED)}


def _check(architecture: Architecture, tensors: Mapping[str, Floats]) -> None:
    """Before any memory is taken on the metadata's word."""
    prefixes = [architecture.widths.get(name, 1) for name in ("patches", "neighbours")]
    prefixes.append(architecture.consensus_points)
    if not all(0 < prefix <= architecture.points <= MAX_POINTS_SAMPLED for prefix in prefixes):
        raise ValueError(f"it samples {architecture.points} points")
    if architecture.learnt_parts not in range(len(architecture.part_names)):
        raise ValueError(f"it has {architecture.learnt_parts} learnt parts")
    sizes = {size for tensor in tensors.values() for size in tensor.shape}
    for name, width in (architecture.widths | {"reading_width": architecture.reading_width}).items():
        if width > MAX_DEPTH and name != "patches" and width not in sizes:
            raise ValueError(f"{name} is {width}")
    if max(architecture.widths.get("depth", 0), architecture.whole_layers) > MAX_DEPTH:
        raise ValueError(f"it is over {MAX_DEPTH} layers deep")
