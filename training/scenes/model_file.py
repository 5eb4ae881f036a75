"""A trained scene model as one safetensors file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from dcc_perception.errors import DccError
from dcc_perception.files import whole_or_nothing
from training.scenes.backbone import SceneNetwork
from training.scenes.benchmarks import Settings
from training.synthesis.generator import FeatureGenerator

FORMAT = "1"


@dataclass(frozen=True)
class Notes:
    classes: list[str]
    words: str  # where the vectors came from
    beta: float
    epsilon: float


@dataclass(frozen=True)
class SceneModel:
    network: SceneNetwork
    generator: FeatureGenerator
    notes: Notes
    vectors: Tensor  # of `classes`
    features: Tensor  # [blocks, points, channels]: real ones, of the seen classes
    labels: Tensor

    def save(self, path: Path) -> None:
        tensors = nn.ModuleList([self.network, self.generator]).state_dict()
        tensors |= {"vectors": self.vectors, "features": self.features, "labels": self.labels}
        fields = {"settings": asdict(self.network.settings), "notes": asdict(self.notes)}
        with whole_or_nothing(path) as draft:
            draft.write_bytes(save(tensors, {"format": FORMAT, "scenes": json.dumps(fields)}))


def load_scene_model(path: Path, device: torch.device) -> SceneModel:
    try:
        with safe_open(path, "pt", str(device)) as file:
            metadata, tensors = file.metadata(), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata["format"] != FORMAT:
            raise ValueError(f"format {metadata['format']} needs a newer release")
        fields = json.loads(metadata["scenes"])
        settings = Settings(**fields["settings"])
        notes = Notes(**fields["notes"])
        vectors, features, labels = (tensors.pop(name) for name in ("vectors", "features", "labels"))
        network = SceneNetwork(settings, len(notes.classes))
        generator = FeatureGenerator(vectors.shape[1], settings.width, mapped="1.mapper.bias" in tensors)
        nn.ModuleList([network, generator]).eval().requires_grad_(False).to(device).load_state_dict(tensors)
    except (KeyError, OSError, RuntimeError, SafetensorError, TypeError, ValueError) as error:
        raise DccError(f"{path}: not a model from training.scenes.train ({str(error)[:160]})") from error
    return SceneModel(network, generator, notes, vectors, features, labels)
