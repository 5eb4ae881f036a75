"""Adds parts to a trained model from their words alone."""

from collections.abc import Sequence
from math import log

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from dcc_perception.model.networks.part_model import BACKGROUND, MAX_COUNT, TERMS, PartModel
from dcc_perception.model.networks.weights import Memory
from dcc_perception.synthesis.generator import Block, GeneratorTrainer, Modules

_ROUNDS, _RATE, _TEMPERATURE = 25, 1e-3, 0.5
_SPREAD = 20.0  # the total variance that suits the MMD's bandwidths
_EXAMPLES, _POOLED = 1024, 8
# A word places a part only roughly, so half its examples are synthesised and half are of any part.
# It then takes the surfaces that a class's trained parts do not claim.
_WEIGHT, _PULL = 0.3, 1e-3
# The network cannot tell whether an object has the new part out of sight.
_COUNT_CHANCES = (0.5, 0.35, *[0.15 / (MAX_COUNT - 1)] * (MAX_COUNT - 1))


def remembered_parts(memory: Memory) -> list[int]:
    return [row for row, points in enumerate(memory.points) if row != BACKGROUND and points.any()]


def synthesise_parts(memory: Memory, known_words: Tensor, new_words: Tensor) -> Tensor:
    """`[new parts, examples, channels]`. `known_words` has a row for each of `remembered_parts`."""
    real = memory.points[remembered_parts(memory)]
    scale = (real.flatten(0, 1).var(0).sum() / _SPREAD).sqrt()
    block = Block(real.flatten(0, 1) / scale, torch.arange(len(real)).repeat_interleave(real.shape[1]))
    words = torch.cat([known_words, new_words])
    words, new = words / words.norm(dim=1).mean(), list(range(len(real), len(words)))
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(0)
        trainer = GeneratorTrainer(words, new, real.shape[-1], Modules(), _TEMPERATURE, _RATE)
        for _ in range(_ROUNDS):
            trainer.learn(block)
        return (trainer.generator.synthesise(words[new], _EXAMPLES) * scale).relu()


def with_learnt_parts(model: PartModel, memory: Memory, names: Sequence[str], examples: Tensor) -> PartModel:
    """A copy whose part classifier and scorer each gain a row for each name. The old rows are kept."""
    wider = model.with_parts(names, model.architecture.learnt_parts + len(names)).requires_grad_(False)
    new = slice(-len(names), None)
    hidden = model.scorer[:-1]
    rows = remembered_parts(memory)
    descriptors = examples.unflatten(1, (-1, _POOLED)).amax(2)
    for head, real, made in (
        (wider.part_head, memory.points, examples),
        (wider.scorer[-1], hidden(memory.descriptors), hidden(descriptors)),
    ):
        assert isinstance(head, nn.Linear)
        trained = head.weight[: len(real)], head.bias[: len(real)]
        head.weight[new], head.bias[new] = _fit_rows(
            *trained, real[rows].flatten(0, 1), real[BACKGROUND], made
        )
    wider.count_head.bias.view(-1, MAX_COUNT + 1)[new] = torch.tensor(_COUNT_CHANCES).log()
    # Every class pays the same for a part that may or may not be there, so `unknown` must pay it too.
    wider.unknown_score.add_(
        wider.term_weights[:, TERMS.index("foreign")] * len(names) * log(_COUNT_CHANCES[0])
    )
    return wider


def _fit_rows(
    old_weights: Tensor, old_biases: Tensor, real: Tensor, background: Tensor, made: Tensor
) -> tuple[Tensor, Tensor]:
    """Weights and biases by cross-entropy, with `made` `[new parts, examples, inputs]` as the new parts."""
    usual = old_weights.mean(0)
    weights = usual.repeat(len(made), 1).requires_grad_()
    biases = torch.zeros(len(made), 1, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights, biases], max_iter=60, line_search_fn="strong_wolfe")
    sets = [(x, (x @ old_weights.T + old_biases).logsumexp(-1)) for x in (real, background, made)]

    def loss() -> Tensor:
        optimiser.zero_grad()
        on_real, on_background, on_made = (
            (x @ weights[..., None])[..., 0] + biases - rest for x, rest in sets
        )
        losses = softplus(on_real).mean(1) + _WEIGHT * softplus(on_background).mean(1)
        losses = losses + _WEIGHT / 2 * (softplus(-on_made).mean(1) + softplus(-on_real).mean(1))
        total = losses.sum() + _PULL * (weights - usual).square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach(), biases.detach()[:, 0]
