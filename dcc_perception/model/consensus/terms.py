"""The terms of the default score. Each is a log-likelihood, `[batch, classes]`."""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from dcc_perception.model.consensus.beliefs import (
    EXPECTED,
    FOREIGN,
    LOGISTIC_PER_ERROR,
    OPTIONAL,
    RANGE_SOFTNESS,
    RARE,
)
from dcc_perception.model.consensus.hypotheses import ScoredParts
from dcc_perception.model.consensus.tables import PriorTables

# No single piece of evidence may veto a class: scans and priors both have errors.
FLOOR = 0.02
RANGE_FLOOR = -8.0
VISIBLE_POINTS = 1.5
# No range costs more than one this wide (in logs), or a class with no size could never win.
VAGUE = 1.8
# How sharply `above` turns with the rise, in the view's units; and `beside` with the log of the spread ratio.
ABOVE_SLOPE, BESIDE_SLOPE = 6, 4
BESIDE_LENIENCY = 1  # a part that lies as far out as the other one is still more beside it than not
MIN_SPREAD = 0.01
_TINY_MASS, _TINY_WEIGHT = 1e-6, 1e-8
_TIE_BREAK = 1e-4  # so that every device takes the first of two equal poses
_ABOVE = 0  # among a prior's kinds of relation


def soft_log(probability: Tensor) -> Tensor:
    return (FLOOR + (1 - FLOOR) * probability).log()


def visibility(probabilities: Tensor) -> Tensor:
    """How surely each part shows in the scan, `[batch, parts]`."""
    return 1 - (-probabilities.square().sum(1) / VISIBLE_POINTS).exp()


def explained(probabilities: Tensor, tables: PriorTables) -> Tensor:
    """Do the class's parts account for the object's points?"""
    on_object = 1 + _TINY_MASS - probabilities[..., :1]
    own = (probabilities @ (1 - tables.foreign).T / on_object).clamp(max=1)
    return (soft_log(own) * on_object).sum(1) / on_object.sum(1)


def consensus(parts: ScoredParts) -> Tensor:
    """Does each part, taken alone, look like what the hypothesis calls it?"""
    weights = parts.points.sqrt()
    return (soft_log(parts.scores) * weights).sum(-1) / weights.sum(-1).clamp(min=1)


def presence(counts: Tensor, tables: PriorTables) -> tuple[Tensor, Tensor, Tensor]:
    """Expected, optional and foreign parts, judged on the whole object, hidden side included."""
    absent = counts[..., 0]

    def agreement(belief: float) -> Tensor:
        return ((1 - absent) * belief + absent * (1 - belief)).log()

    return (
        agreement(EXPECTED) @ tables.expected.T,
        agreement(OPTIONAL) @ tables.optional.T + agreement(RARE) @ tables.rare.T,
        agreement(FOREIGN)[:, 1:] @ tables.foreign[:, 1:].T,
    )


def piece_counts(counts: Tensor, tables: PriorTables) -> Tensor:
    """Is each counted part, if it is there at all, in as many pieces as the class says?"""
    chosen = counts[:, tables.counted_parts]
    wrong = (chosen[..., 1:] * (1 - tables.allowed_counts)).sum(-1)
    return soft_log(1 - wrong) @ tables.count_owners


def relations(points: Tensor, probabilities: Tensor, upright: Tensor, tables: PriorTables) -> Tensor:
    """Relations count only under known gravity, and only between parts that both show."""
    weights = probabilities.square() + _TINY_WEIGHT
    weights = weights / weights.sum(1, keepdim=True)
    centres = weights.mT @ points
    part, kind, other = tables.relations.unbind(-1)
    above = (ABOVE_SLOPE * (centres[:, part, 2] - centres[:, other, 2])).sigmoid()

    # A part's mean squared distance from the other's vertical axis: E|p|² + |a|² - 2 a·E[p].
    from_origin, axis = (weights.mT @ points[..., :2].square()).sum(-1), centres[:, other, :2]

    def spread(index: Tensor) -> Tensor:
        shift = (axis * (axis - 2 * centres[:, index, :2])).sum(-1)
        return (from_origin[:, index] + shift).relu() + MIN_SPREAD

    beside = (BESIDE_SLOPE * (spread(part) / spread(other)).log() + BESIDE_LENIENCY).sigmoid()
    holds = torch.where(kind == _ABOVE, above, beside)
    shows = visibility(probabilities)
    broken = (1 - holds) * shows[:, part] * shows[:, other] * upright[:, None]
    return soft_log(1 - broken) @ tables.relation_owners


def in_range(value: Tensor, error: Tensor, ranges: Tensor) -> Tensor:
    """The log density of an uncertain value under a range: narrow ranges reward a fit more."""
    softness = LOGISTIC_PER_ERROR * error + RANGE_SOFTNESS
    low = (ranges[..., 0] - value) / softness
    high = (ranges[..., 1] - value) / softness
    # log(sigmoid(high) - sigmoid(low)), in a form that stays finite far outside the range.
    inside = logsigmoid(high) + logsigmoid(-low) + (-(low - high).expm1()).log()
    breadth = (ranges[..., 1] - ranges[..., 0]).clamp(max=VAGUE)
    return (inside - breadth.log()).clamp(min=RANGE_FLOOR)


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
    log_extents: Tensor, error: Tensor, metric: Tensor, tables: PriorTables
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Proportions, pose and size, in the pose that suits each class best; and that pose."""
    sides, errors = stood_up(log_extents, error)
    (width, depth, height) = sides.unbind(-1)
    (wide, deep, high) = errors.unbind(-1)
    values = torch.stack([width, height, height - width, depth - width], -1)
    errors = torch.stack([wide, high, (high**2 + wide**2).sqrt(), (deep**2 + wide**2).sqrt()], -1)
    fits = in_range(values[:, None], errors[:, None], tables.log_ranges[:, None])  # [batch, classes, 3, 4]
    size, proportions = fits[..., :2].sum(-1) * metric[:, None, None], fits[..., 2:].sum(-1)
    by_pose = torch.stack([proportions, tables.log_poses.expand_as(size), size], -1)
    pose = (by_pose.sum(-1) - _TIE_BREAK * torch.arange(3, device=size.device)).argmax(-1)
    best = by_pose.gather(2, pose[..., None, None].expand(-1, -1, 1, 3))[:, :, 0]
    return best[..., 0], best[..., 1], best[..., 2], pose
