"""The terms of the score that read a class's ranges. Each is a log-likelihood, `[batch, classes]`."""

from math import exp
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import softplus

from dcc_perception.model.consensus.tables import PriorTables

# No range costs more than one this wide (in logs), or a class with no size could never win.
VAGUE = 1.8
# The spread, in logs, of a part's measure that a class leaves open. A narrower range gains when it fits.
UNSTATED = 2.0
PART_FLOOR = -4.0
ANY_POSE = -1.1  # the log of a third
_TIE_BREAK = 1e-4  # so that every device takes the first of two equal poses


class Fit(NamedTuple):
    """In the pose that suits each class best."""

    proportions: Tensor
    pose: Tensor
    size: Tensor
    stance: Tensor  # 0 where that pose is the usual one, else 1 or 2
    misses: Tensor  # [batch, classes, 4]: each measure less the middle of its range, in logs


def in_range(value: Tensor, error: Tensor, ranges: Tensor, edges: Tensor) -> Tensor:
    """The log density of an uncertain value under a range: narrow ranges reward a fit more."""
    softness = edges[0] + edges[1] * error
    low = (ranges[..., 0] - value) / softness
    high = (ranges[..., 1] - value) / softness
    # log(sigmoid(high) - sigmoid(low)), in a form that stays exact far outside the range, in ONNX too.
    inside = (-(low - high).expm1()).log() - softplus(-high) - softplus(low)
    breadth = (ranges[..., 1] - ranges[..., 0]).clamp(max=VAGUE)
    return torch.maximum(inside - breadth.log(), -edges[2])


def stood_up(log_extents: Tensor, error: Tensor) -> tuple[Tensor, Tensor]:
    """Width, depth and height, and their errors, if each side in turn were the height.

    Both are `[batch, 3 poses, 3]`; the first pose is the object as it stands.
    """
    both = torch.stack([log_extents, error], -1)
    poses = torch.stack([both, both.roll(1, 1), both.roll(2, 1)], 1)
    swapped = torch.cat([poses[:, :, :2].flip(2), poses[:, :, 2:]], 2)
    longer_first = poses[:, :, :1, :1] >= poses[:, :, 1:2, :1]
    poses = torch.where(longer_first, poses, swapped)
    return poses[..., 0], poses[..., 1]


def fit(
    log_extents: Tensor, error: Tensor, metric: Tensor, upright: Tensor, tables: PriorTables, edges: Tensor
) -> Fit:
    """Without gravity, any pose is as likely as another."""
    sides, errors = stood_up(log_extents, error)
    (width, depth, height) = sides.unbind(-1)
    (wide, deep, high) = errors.unbind(-1)
    values = torch.stack([width, height, height - width, depth - width], -1)[:, None]
    errors = torch.stack([wide, high, (high**2 + wide**2).sqrt(), (deep**2 + wide**2).sqrt()], -1)
    ranges, metric = tables.log_ranges[:, None], metric[:, None, None, None]
    fits = in_range(values, errors[:, None], ranges, edges[:, :4])  # [batch, classes, 3 poses, 4]
    size, proportions = fits[..., :2].sum(-1, keepdim=True) * metric, fits[..., 2:].sum(-1, keepdim=True)
    poses = ANY_POSE + upright[:, None, None, None] * (tables.log_poses[..., None] - ANY_POSE)
    stance = ((proportions + poses + size)[..., 0] - _TIE_BREAK * torch.arange(3, device=size.device)).argmax(
        -1
    )
    misses = values - ranges.mean(-1)
    by_pose = torch.cat([proportions, poses, size, misses[..., :2] * metric, misses[..., 2:]], -1)
    best = by_pose.gather(2, stance[..., None, None].expand(-1, -1, 1, by_pose.shape[-1]))[:, :, 0]
    return Fit(best[..., 0], best[..., 1], best[..., 2], stance, best[..., 3:])


def part_sizes(
    measures: Tensor, errors: Tensor, present: Tensor, metric: Tensor, tables: PriorTables, edges: Tensor
) -> Tensor:
    """Do the parts have the sizes and proportions that the class states, as far as they are there?"""
    in_metres = metric[:, None, None].expand(-1, -1, 3)
    counted = present[..., None] * torch.cat([in_metres, torch.ones_like(in_metres)], -1)
    slope = 1 / (edges[0, -1] + edges[1, -1] * errors)
    value, slope, counted = (each[:, tables.measured] for each in (measures, slope, counted))
    low, high = tables.part_ranges[..., 0], tables.part_ranges[..., 1]
    inside = ((high - value) * slope).sigmoid() - ((low - value) * slope).sigmoid()
    gain = UNSTATED / (high - low).clamp(1e-3, UNSTATED)
    return ((inside * gain).clamp(min=exp(PART_FLOOR)).log() * counted * (high > low)).sum((-2, -1))
