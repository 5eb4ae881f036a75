import math

import pytest
import torch

from training.synthesis import losses
from training.synthesis.generator import Block, GeneratorTrainer, Modules


def test_the_losses_on_cases_worked_out_by_hand():
    x, y = torch.tensor([[1.0, 0]]), torch.tensor([[0.0, 1]])
    apart = math.sqrt(sum(2 - 2 * math.exp(-1 / v) for v in (2, 5, 10, 20, 40, 80)))
    assert losses.mmd(x, y) == pytest.approx(apart, abs=1e-4) and losses.mmd(x, x) < 1e-3
    assert losses.mask_correspondence(x, 3 * x, y, 0.5) == pytest.approx(math.log(1 + math.exp(-2)))
    assert losses.prototype_alignment(torch.cat([x, y]), x[0]) == pytest.approx(0.25)
    words = torch.tensor([[0.0], [1], [2]])
    assert losses.relational_consistency(5 * words, words) == pytest.approx(0, abs=1e-6)
    assert losses.relational_consistency(words[[0, 2, 1]], words) > 0.3


def test_prototypes_are_the_means_of_a_twenty_fifth_as_many_clusters():
    features = torch.cat([torch.linspace(0, 1, 30), torch.linspace(10, 12, 20)])[:, None]
    assert losses.prototypes(features)[:, 0].tolist() == pytest.approx([0.5, 11])


@pytest.mark.parametrize("modules", [Modules(False, False, False), Modules()])
def test_an_unseen_class_lands_by_the_class_whose_word_it_resembles(modules):
    torch.manual_seed(0)
    centres, labels = 4 * torch.eye(3, 8), torch.arange(3).repeat(60)
    words = 3 * torch.cat([torch.eye(3), torch.tensor([[0.1, 0, 0.9]])])
    trainer = GeneratorTrainer(words, [3], 8, modules, temperature=1, rate=3e-3)
    block = Block(centres[labels] + 0.3 * torch.randn(180, 8), labels)
    mapper = trainer.generator.mapper and trainer.generator.mapper.weight.clone()
    for _ in range(80):
        trainer.learn(block)
    assert torch.cdist(trainer.generator.synthesise(words, 200).mean(1), centres).argmin(1).tolist() == [
        0,
        1,
        2,
        2,
    ]
    assert not torch.equal(mapper, trainer.generator.mapper.weight) if modules.hpa else mapper is None
