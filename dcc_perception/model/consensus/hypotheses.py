"""The paper's steps: hypothesis bank, part pooling, and the scorer G."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from dcc_perception.model.output import BACKGROUND


class ScoredParts(NamedTuple):
    """Both `[batch, classes, slots]`."""

    points: Tensor  # how many points the hypothesis gives the part
    scores: Tensor  # G's probability that those points are that part


def hypothesis_bank(part_logits: Tensor, slots: Tensor) -> Tensor:
    """Each point's best part within each class, as a slot: `[batch, classes, points]`.

    `slots` is `[batch, classes, slots]` of parts. Background points get the slot after the last.
    """
    index = slots.flatten(1)[:, None].expand(-1, part_logits.shape[1], -1)
    best = part_logits.gather(-1, index).unflatten(-1, slots.shape[1:]).max(-1).indices
    background = part_logits.max(-1, keepdim=True).indices == BACKGROUND
    return best.masked_fill(background, slots.shape[-1]).mT


def pool_parts(features: Tensor, masks: Tensor, slots: int) -> tuple[Tensor, Tensor]:
    """Part descriptors `[batch, masks, slots, channels]`, and each one's point count.

    `masks` is `[batch, masks, points]` of slots. An empty part's descriptor is zero.
    """
    batch, count, points = masks.shape
    channels = features.shape[-1]
    sizes = features.new_zeros(batch, count, slots + 1, dtype=torch.float32)
    sizes = sizes.scatter_add(-1, masks, sizes.new_ones(1).expand(masks.shape))
    index = masks[..., None].expand(-1, -1, -1, channels)
    source = features[:, None].expand(-1, count, -1, -1)
    if not features.requires_grad:
        pooled = features.new_zeros(batch, count, slots + 1, channels)
        return pooled.scatter_reduce(2, index, source, "amax")[:, :, :slots], sizes[..., :slots]
    # The gradient of a scattered maximum is slow, so find the winning points and gather them.
    # Features are never negative, so their bits sort as integers and can carry the row too.
    rows = torch.arange(points, device=masks.device, dtype=torch.int32)[:, None]
    keys = features.detach().float().view(torch.int32) & -(1 << 14) | rows
    winners = keys.new_zeros(batch, count, slots + 1, channels)
    winners = winners.scatter_reduce(2, index, keys[:, None].expand(index.shape), "amax")
    winners = (winners[:, :, :slots] & (1 << 14) - 1).long()
    pooled = features.gather(1, winners.flatten(1, 2)).view(winners.shape)
    return pooled * (sizes[..., :slots, None] > 0), sizes[..., :slots]


def score_parts(
    features: Tensor, masks: Tensor, slots: Tensor, scorer: Callable[[Tensor], Tensor]
) -> ScoredParts:
    """`scorer` is G: it gives a descriptor's probability of being each part."""
    descriptors, sizes = pool_parts(features, masks, slots.shape[-1])
    return ScoredParts(sizes, scorer(descriptors.float()).gather(-1, slots[..., None])[..., 0])


def paper_score(parts: ScoredParts) -> Tensor:
    """Equation 2: the mean of G over the parts that the hypothesis found."""
    found = parts.points > 0
    return (parts.scores * found).sum(-1) / found.sum(-1).clamp(min=1)
