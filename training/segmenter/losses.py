"""The segmenter's losses."""

import torch
from torch import Tensor
from torch.nn import functional

from dcc_perception.model.segmenter_maps import BACKDROP_STRIDE, DOUBT_UNIT, VOTE_UNIT
from training.worlds import Kind

WEIGHTS = {"object": 8.0, "border": 2.5, "backdrop": 0.6, "vote": 0.7, "pairs": 1.5}
_PAIRED = 160  # of the voters
_RADIUS_FLOOR = 4.0  # pixels


def mask_losses(
    masks: Tensor, backdrop: Tensor, kind: Tensor, border: Tensor, weight: Tensor
) -> dict[str, Tensor]:
    on_object = (kind == Kind.OBJECT).float()
    objectness, borderness = masks.unbind(1)
    inside = weight * on_object
    borders = functional.binary_cross_entropy_with_logits(
        borderness, border, inside * (1 + border), reduction="sum"
    )
    return {
        "object": functional.binary_cross_entropy_with_logits(objectness, on_object, weight),
        "border": borders / (inside.sum() + 0.05 * inside.numel()),
        "backdrop": _backdrop_loss(backdrop, kind[:, 1::BACKDROP_STRIDE, 1::BACKDROP_STRIDE].long()),
    }


def _backdrop_loss(logits: Tensor, kind: Tensor) -> Tensor:
    losses = functional.cross_entropy(logits, kind, ignore_index=Kind.OBJECT, reduction="none")
    # An object may have any backdrop but a person or a robot, so that grouping can ask whether it is one.
    not_agent = logits.logsumexp(dim=1) - logits[:, : Kind.AGENT].logsumexp(dim=1)
    return (losses * (1 + 2 * (kind == Kind.AGENT)) + 3 * not_agent * (kind == Kind.OBJECT)).mean()


def vote_losses(
    cues: Tensor, cell: Tensor, place: Tensor, centre: Tensor, radius: Tensor, instance: Tensor
) -> dict[str, Tensor]:
    """Votes should hit their centre, and the discord that grouping reads should be right for each pair."""
    cues = cues.flatten(2).gather(2, cell[:, None].expand(-1, cues.shape[1], -1)).transpose(1, 2)
    way, log_doubt, tags = cues[..., :3] * VOTE_UNIT, cues[..., 3], cues[..., 4:]
    shown = (instance[:, 0] > 0).float()
    misses = (place + way - centre).norm(dim=-1) / (radius + _RADIUS_FLOOR)

    votes, tags, instance = (each[:, :_PAIRED] for each in (place + way, tags, instance))
    doubts = (2 * log_doubt[:, :_PAIRED].clamp(-3, 4)).exp() * DOUBT_UNIT**2
    discord = _squared_distances(votes) / (doubts[:, None] + doubts[:, :, None]) + _squared_distances(tags)
    discord = discord.clamp(min=1e-3)
    same = instance[:, None] == instance[:, :, None]
    # The first is the cross-entropy's term, tempered so that a few wild votes do not rule it.
    pairs = torch.where(same, 2 * torch.log1p(discord / 2), -torch.log1p(-torch.exp(-discord.clamp(max=20))))
    return {
        "vote": (torch.log1p(misses).mean(dim=1) * shown).mean() * 2,
        "pairs": (pairs.sum(dim=2) / same.sum(dim=2).clamp(min=_PAIRED / 8) * shown[:, None]).mean() / 2,
    }


def _squared_distances(points: Tensor) -> Tensor:
    points = points - points.mean(dim=1, keepdim=True)
    squares = points.square().sum(dim=-1)
    return squares[:, None] + squares[:, :, None] - 2 * points @ points.transpose(1, 2)
