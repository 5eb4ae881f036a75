"""The feature generator, and its training on real features of the seen classes."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from training.synthesis import losses

_NOISE, _HIDDEN = 300, 256
_PAIRS, _MAX_NEGATIVES = 128, 1024
_MASKED_SHARE, _RTC_WEIGHT = 0.2, 0.4


@dataclass(frozen=True)
class Modules:
    """With all three off, this is 3DGenZ."""

    mcl: bool = True
    """Mask correspondence learning."""
    hpa: bool = True
    """Heterogeneous prototype alignment, with its mapper."""
    rtc: bool = True
    """Relational transfer consistency."""


@dataclass(frozen=True)
class Block:
    """Real features, of seen classes only."""

    features: Tensor  # [points, channels]
    labels: Tensor
    prototypes: dict[int, Tensor] = field(default_factory=dict)  # filled as they are needed


class FeatureGenerator(nn.Module):
    def __init__(self, word_size: int, channels: int, *, mapped: bool) -> None:
        super().__init__()
        self.hidden = nn.Linear(word_size + _NOISE, _HIDDEN)
        self.output = nn.Linear(_HIDDEN, channels)
        for layer in (self.hidden, self.output):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.constant_(layer.bias, 0.01)
        self.mapper = nn.Linear(word_size, channels) if mapped else None

    def forward(self, word: Tensor, count: int, masked_share: float = 0) -> Tensor:
        """g, before the mapper's offset. Dropout is always on: it is part of the variety."""
        from_word, from_noise = self.hidden.weight.split_with_sizes([len(word), _NOISE], 1)
        told = torch.rand(count, 1, device=word.device) >= masked_share
        noise = torch.rand(count, _NOISE, device=word.device)
        hidden = noise @ from_noise.T + told * (from_word @ word) + self.hidden.bias
        return self.output(nn.functional.leaky_relu(hidden, 0.2) * 2 * (torch.rand_like(hidden) < 0.5))

    def offset(self, word: Tensor) -> Tensor:
        return self.mapper(word) if self.mapper else word.new_zeros(())

    @torch.no_grad()
    def synthesise(self, words: Tensor, count: int) -> Tensor:
        """`[words, count, channels]`."""
        return torch.stack([self(word, count) + self.offset(word) for word in words])


class GeneratorTrainer:
    def __init__(
        self,
        words: Tensor,
        unseen: list[int],
        channels: int,
        modules: Modules,
        temperature: float,
        rate: float,
    ) -> None:
        """`words` has a row for each class."""
        self.generator = FeatureGenerator(words.shape[1], channels, mapped=modules.hpa).to(words.device)
        self._words, self._unseen, self._modules, self._temperature = words, unseen, modules, temperature
        self._optimiser = torch.optim.Adam(self.generator.parameters(), rate, foreach=True)

    def learn(self, block: Block) -> None:
        """One step for each class in the block."""
        anchors = None
        if self._modules.rtc and self._unseen:
            with torch.no_grad():
                anchors = torch.stack(
                    [self.generator(self._words[row], _PAIRS).mean(0) for row in self._unseen]
                )
        for label in block.labels.unique().tolist():
            self._optimiser.zero_grad()
            self.loss(block, label, anchors).backward()
            self._optimiser.step()

    def loss(self, block: Block, label: int, anchors: Tensor | None) -> Tensor:
        modules, word, mine = self._modules, self._words[label], block.labels == label
        own = block.features[mine].float()
        real = own[torch.randint(len(own), [_PAIRS])]
        made = self.generator(word, _PAIRS, _MASKED_SHARE * modules.mcl)
        offset = self.generator.offset(word)
        total = losses.mmd(made + offset, real)
        if modules.mcl:
            others = (~mine).nonzero()[:, 0]
            negatives = block.features[others[torch.randperm(len(others))[:_MAX_NEGATIVES]]].float()
            total = total + losses.mask_correspondence(made, real, negatives, self._temperature)
        if modules.hpa:
            if label not in block.prototypes:
                block.prototypes[label] = losses.prototypes(own)
            total = total + losses.prototype_alignment(block.prototypes[label], offset)
        if anchors is not None:
            means = torch.cat([made.mean(0, keepdim=True), anchors])
            words = self._words[[label, *self._unseen]]
            total = total + _RTC_WEIGHT * losses.relational_consistency(means, words)
        return total
