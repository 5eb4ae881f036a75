"""The terms of the score that read a class's parts. Each is a log-likelihood, `[batch, classes]`."""

import torch
from torch import Tensor

from dcc_perception.model.consensus.hypotheses import ScoredParts
from dcc_perception.model.consensus.tables import PriorTables

# No single piece of evidence may veto a class: scans and priors both have errors.
FLOOR = 0.02
VISIBLE_POINTS = 1.5
# How sharply `above` turns with the rise, in the view's units; and `beside` with the log of the spread ratio.
ABOVE_SLOPE, BESIDE_SLOPE = 6, 4
BESIDE_LENIENCY = 1  # a part that lies as far out as the other one is still more beside it than not
MIN_SPREAD = 0.01
_TINY_MASS, _TINY_WEIGHT = 1e-6, 1e-8


def soft_log(probability: Tensor) -> Tensor:
    return (FLOOR + (1 - FLOOR) * probability).log()


def visibility(probabilities: Tensor) -> Tensor:
    """How surely each part shows in the scan, `[batch, parts]`."""
    return 1 - (-probabilities.square().sum(1) / VISIBLE_POINTS).exp()


def or_stand_in(chances: Tensor, stand_ins: Tensor) -> Tensor:
    """The chance of each part, or of another that will do for it. `chances` are `[rows, parts]`."""
    return 1 - (1 - chances) * (-chances @ stand_ins.T).exp()


def accepted(tables: PriorTables, stand_ins: Tensor) -> Tensor:
    """`[classes, parts]`: how far each class accounts for each part that the network may see."""
    return or_stand_in(tables.lists.sum(1), stand_ins.T)


def explained(probabilities: Tensor, accepted: Tensor) -> Tensor:
    """Do the class's parts account for the object's points?"""
    on_object = 1 + _TINY_MASS - probabilities[..., :1]
    own = (probabilities[..., 1:] @ accepted[:, 1:].T / on_object).clamp(max=1)
    return (soft_log(own) * on_object).sum(1) / on_object.sum(1)


def consensus(parts: ScoredParts) -> Tensor:
    """Does each part, taken alone, look like what the hypothesis calls it?"""
    weights = parts.points.sqrt()
    return (soft_log(parts.scores) * weights).sum(-1) / weights.sum(-1).clamp(min=1)


def presence(
    present: Tensor, tables: PriorTables, beliefs: Tensor, stand_ins: Tensor, accepted: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Expected, optional and foreign parts, judged on the whole object, hidden side included."""
    chances = torch.stack([or_stand_in(present, stand_ins), present, present, present])
    beliefs = beliefs[:, None, None]
    expected, optional, rare, foreign = (chances * beliefs + (1 - chances) * (1 - beliefs)).log()
    return (
        expected @ tables.lists[:, 0].T,
        optional @ tables.lists[:, 1].T + rare @ tables.lists[:, 2].T,
        foreign[:, 1:] @ (1 - accepted[:, 1:]).T,
    )


def piece_counts(counts: Tensor, tables: PriorTables) -> Tensor:
    """Is each counted part, if it is there at all, in as many pieces as the class says?"""
    return soft_log(1 - (counts[..., 1:][:, tables.counted] * tables.wrong_counts).sum(-1)).sum(-1)


def relations(points: Tensor, probabilities: Tensor, shows: Tensor, tables: PriorTables) -> Tensor:
    """A relation counts only as far as both its parts show."""
    weights = probabilities.square() + _TINY_WEIGHT
    weights = weights / weights.sum(1, keepdim=True)
    from_origin = points[..., :2].square().sum(-1, keepdim=True)
    facts = torch.cat([weights.mT @ torch.cat([points, from_origin], -1), shows[..., None]], -1)
    part, other = (facts[:, tables.relations[..., side]] for side in range(2))
    above = (ABOVE_SLOPE * (part[..., 2] - other[..., 2])).sigmoid()

    # A part's mean squared distance from the other's vertical axis: E|p|² + |a|² - 2 a·E[p].
    def spread(own: Tensor) -> Tensor:
        return (own[..., 3] + (other[..., :2] * (other - 2 * own)[..., :2]).sum(-1)).relu() + MIN_SPREAD

    beside = (BESIDE_SLOPE * (spread(part) / spread(other)).log() + BESIDE_LENIENCY).sigmoid()
    broken = ((1 - torch.stack([above, beside], -1)) * tables.relation_kinds).sum(-1)
    return soft_log(1 - broken * part[..., 4] * other[..., 4]).sum(-1)
