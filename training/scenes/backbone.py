"""Stage one: a backbone trained on blocks with no unseen point, then frozen."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor, nn

from dcc_perception.model.networks.convpoint import ConvPointUNet
from training.loop import Machine, Schedule, Task, fit
from training.losses import labelled_cross_entropy
from training.scenes.benchmarks import Benchmark, Settings
from training.scenes.blocks import BlockSampler, Cut, covering, input_size
from training.scenes.fkaconv import fkaconv
from training.scenes.kpconv import kpconv
from training.scenes.readers import UNLABELLED, Scene
from training.synthesis.generator import Block

_PUBLISHED_POINTS = 8192


class SceneNetwork(nn.Module):
    def __init__(self, settings: Settings, classes: int) -> None:
        super().__init__()
        self.settings = settings
        inputs = input_size(settings)
        width = settings.width
        self.backbone: nn.Module
        if settings.backbone == "convpoint":
            self.backbone = ConvPointUNet(inputs, width // 2, width, big=True)
        elif settings.backbone == "fkaconv":
            self.backbone = fkaconv(inputs, width)
        else:
            self.backbone = kpconv(
                inputs, width, settings.grid * (_PUBLISHED_POINTS / settings.points) ** 0.5
            )
        self.head = new_head(settings, classes)

    @torch.no_grad()
    def features(self, cuts: Sequence[Cut]) -> Tensor:
        device = next(self.parameters()).device
        return self.backbone(*(item.to(device) for item in _stacked(cuts)))[0]

    def describe(self, scene: Scene) -> Tensor:
        """Each point's mean features over the blocks that sampled it, or else its nearest neighbour's.

        The source sums the blocks' logits, which saturates the softmax and leaves epsilon little to do.
        """
        device = next(self.parameters()).device
        blocks = covering(scene, self.settings)
        sums = torch.zeros(len(scene.points), self.settings.width, device=device)
        visits = torch.zeros_like(sums[:, :1])
        while cuts := list(islice(blocks, self.settings.batch_size)):
            for block, features in zip(cuts, self.features(cuts), strict=True):
                # A sparse block repeats its points, and must still count once.
                rows = torch.from_numpy(block.rows[: len(np.unique(block.rows))]).to(device)
                sums[rows] += features[: len(rows)]
                visits[rows] += 1
        seen = np.flatnonzero(visits[:, 0].cpu().numpy())
        source = seen[KDTree(scene.points[seen]).query(scene.points)[1]]
        return sums[source] / visits[source]


def new_head(settings: Settings, classes: int) -> nn.Module:
    if settings.outdoors:
        return nn.Sequential(nn.Linear(settings.width, 128), nn.LeakyReLU(0.1), nn.Linear(128, classes))
    return nn.Linear(settings.width, classes)


def _stacked(cuts: Sequence[Cut]) -> tuple[Tensor, Tensor]:
    inputs = np.stack([cut.inputs for cut in cuts])
    points = np.stack([cut.points for cut in cuts])
    return torch.from_numpy(inputs).float(), torch.from_numpy(points).float()


class BackboneTask(Task):
    def __init__(self, network: SceneNetwork, sampler: BlockSampler, banned: list[int]) -> None:
        super().__init__()
        self.network, self._sampler, self._banned = network, sampler, banned

    def draw(self, rng: np.random.Generator) -> Sequence[Tensor]:
        drawn = [self._sampler.draw(rng, self._banned) for _ in range(self.network.settings.batch_size)]
        cuts, labels = zip(*drawn, strict=True)
        return *_stacked(cuts), torch.from_numpy(np.stack(labels))

    def forward(self, inputs: Tensor, points: Tensor, labels: Tensor) -> dict[str, Tensor]:
        logits = self.network.head(self.network.backbone(inputs, points)[0]).float()
        accuracy = (logits.argmax(-1) == labels).float().mean()
        return {"loss": labelled_cross_entropy(logits, labels, UNLABELLED), "accuracy": accuracy}


def banned_labels(benchmark: Benchmark, hidden: tuple[str, ...]) -> list[int]:
    """An unlabelled point might be of a hidden class."""
    return [*benchmark.rows(hidden), UNLABELLED] if hidden else []


def train_backbone(
    benchmark: Benchmark, sampler: BlockSampler, hidden: tuple[str, ...], out: Path, machine: Machine
) -> SceneNetwork:
    torch.manual_seed(0)
    settings = benchmark.settings
    network = SceneNetwork(settings, len(benchmark.classes))
    names = ("backbone", "width", "grid", "radius", "points", "colour", "batch_size", "backbone_steps")
    recipe = {name: asdict(settings)[name] for name in names} | {"data": benchmark.name, "hidden": hidden}
    task = BackboneTask(network, sampler, banned_labels(benchmark, hidden))
    fit(task, Schedule(settings.backbone_steps, 4e-3), out, recipe, 0, machine)
    return network.requires_grad_(False)


def cache_features(network: SceneNetwork, sampler: BlockSampler, banned: list[int]) -> list[Block]:
    rng, blocks = np.random.default_rng(0), []
    for _ in range(network.settings.cached_blocks):
        block, labels = sampler.draw(rng, banned)
        features = network.features([block])[0]
        blocks.append(Block(features.half(), torch.from_numpy(labels).to(features.device)))
    return blocks
