"""Stages two and three: a classifier trained on real and synthesised features, and calibrated stacking."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from training.scenes.backbone import new_head
from training.scenes.benchmarks import Settings
from training.synthesis.generator import Block, FeatureGenerator, GeneratorTrainer, Modules

_GENERATOR_RATE = 2e-4
# Each unseen class gets one synthesised feature for this many of a block's points.
_POINTS_A_FEATURE = 8


def train_heads(
    blocks: Sequence[Block],
    generator: FeatureGenerator,
    words: Tensor,
    unseen: list[int],
    settings: Settings,
    betas: Sequence[float],
    before_step: Callable[[Block], None] | None = None,
) -> nn.ModuleList:
    """A head for each beta, the weight of the unseen classes. `words` has a row for each class."""
    heads = nn.ModuleList(new_head(settings, len(words)) for _ in betas).to(words.device)
    optimiser: torch.optim.Optimizer = torch.optim.SGD(heads.parameters(), momentum=0.9, weight_decay=5e-4)
    if settings.adam:
        optimiser = torch.optim.Adam(heads.parameters(), fused=True)
    weights = torch.ones(len(betas), len(words))
    count = len(blocks[0].labels) // _POINTS_A_FEATURE
    weights[:, unseen] = torch.tensor(betas, dtype=torch.float32)[:, None]
    for step in range(settings.batches):
        batch = [blocks[row] for row in torch.randint(len(blocks), [settings.batch_size]).tolist()]
        if before_step:
            for block in batch:
                before_step(block)
        features = [block.features.float() for block in batch]
        labels = [block.labels for block in batch]
        for row in unseen:
            features.append(generator.synthesise(words[[row]], count)[0])
            labels.append(labels[0].new_full([count], row))
        inputs, targets = torch.cat(features), torch.cat(labels)
        optimiser.zero_grad()
        for head, weight in zip(heads, weights.to(words.device), strict=True):
            (cross_entropy(head(inputs), targets, weight) / settings.batch_size).backward()
        optimiser.param_groups[0]["lr"] = settings.rate * (1 - step / settings.batches) ** 0.9
        optimiser.step()
    return heads.requires_grad_(False)


def learn(
    blocks: Sequence[Block],
    words: Tensor,
    unseen: list[int],
    settings: Settings,
    modules: Modules,
    betas: Sequence[float],
    seed: int,
) -> tuple[FeatureGenerator, nn.ModuleList]:
    """The generator and the heads, a batch of each in turn."""
    torch.manual_seed(seed)
    trainer = GeneratorTrainer(words, unseen, settings.width, modules, settings.temperature, _GENERATOR_RATE)
    return trainer.generator, train_heads(
        blocks, trainer.generator, words, unseen, settings, betas, trainer.learn
    )


def probabilities(head: nn.Module, features: Tensor, excluded: Sequence[int] = ()) -> Tensor:
    logits = head(features)
    logits[:, list(excluded)] = -np.inf
    return logits.softmax(1)


def stacked(chances: Tensor, unseen: Sequence[int], epsilon: float) -> Tensor:
    """Each point's class, once epsilon is taken off every seen class."""
    bonus = torch.zeros_like(chances[0])
    bonus[list(unseen)] = epsilon
    return (chances + bonus).argmax(1)
