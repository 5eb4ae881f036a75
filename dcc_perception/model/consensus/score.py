"""Scores every hypothesis of every object in one batched pass."""

from typing import NamedTuple

import torch
from torch import Tensor

from dcc_perception.model.consensus import part_terms, size_terms
from dcc_perception.model.consensus.hypotheses import hypothesis_bank, paper_score, score_parts
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.networks.part_model import Evidence, PartModel
from dcc_perception.model.output import TERMS

_TIE_BREAK = 1e-5  # so that every device shortlists the earlier of two equal classes


class Batch(NamedTuple):
    points: Tensor  # [batch, points, 3], posed
    context: Tensor  # [batch, CONTEXT_SIZE]
    log_scale: Tensor  # [batch]: of metres to one unit
    metric: Tensor  # [batch]: 1 where the size is real, else 0


class Consensus(NamedTuple):
    logits: Tensor  # [batch, classes + 1]; the last is "none of them"
    terms: Tensor  # [batch, classes, TERMS], unweighted
    paper: Tensor  # [batch, classes]
    part_scores: Tensor  # [batch, classes, slots]
    stance: Tensor  # [batch, classes]: 0 where the class fits best standing as usual, else 1 or 2
    part_measures: Tensor  # [batch, parts, PART_MEASURES], in logs
    part_measure_errors: Tensor


class Reading(NamedTuple):
    """What the model makes of a prior, before it sees an object."""

    accepted: Tensor  # [classes, parts]
    described: Tensor  # [classes, channels]


def read_prior(model: PartModel, tables: PriorTables) -> Reading:
    accepted = part_terms.accepted(tables, model.beliefs.stand_ins)
    return Reading(
        accepted, model.resemblance.read(tables) if model.architecture.reading_width else 0 * accepted
    )


def score_hypotheses(
    model: PartModel,
    evidence: Evidence,
    batch: Batch,
    tables: PriorTables,
    shortlist: int,
    favour: Tensor | float = 0.0,
    reading: Reading | None = None,
) -> Consensus:
    """Pooling costs most, so only the `shortlist` best classes by the other terms are pooled.

    The rest get the shortlist's worst consensus, so they cannot overtake it. `favour` is added to the
    scores by which the list is drawn up.
    """
    spread, beliefs = slice(model.architecture.consensus_points), model.beliefs
    part_logits, upright = evidence.part_logits[:, spread], batch.context[:, 0]
    probabilities, counts = model.probabilities(part_logits), evidence.count_logits.softmax(-1)
    shows, present, stand_ins = part_terms.visibility(probabilities), 1 - counts[..., 0], beliefs.stand_ins
    accepted, described = reading or read_prior(model, tables)
    expected, optional, foreign = part_terms.presence(present, tables, beliefs.presence, stand_ins, accepted)
    # Detached, so that training cannot bend a measure towards the true class.
    log_extents, error = (
        evidence.log_extents.detach() + batch.log_scale[:, None],
        evidence.extent_error.detach(),
    )
    fit = size_terms.fit(log_extents, error, batch.metric, upright, tables, beliefs.edges)
    measures, errors = (each.detach() for each in measure_parts(evidence, batch.log_scale))
    named = {
        "explained": part_terms.explained(probabilities, accepted),
        "visible": part_terms.soft_log(part_terms.or_stand_in(shows, stand_ins)) @ tables.lists[:, 0].T,
        "expected": expected,
        "optional": optional,
        "foreign": foreign,
        "counts": part_terms.piece_counts(counts, tables),
        "relations": part_terms.relations(batch.points[:, spread], probabilities, shows, tables)
        * ((fit.stance == 0) * upright[:, None]),
        "proportions": fit.proportions,
        "pose": fit.pose,
        "size": fit.size,
    }
    if model.architecture.whole_layers:
        named["part_sizes"] = size_terms.part_sizes(
            measures, errors, present, batch.metric, tables, beliefs.edges
        )
    zero = torch.zeros_like(expected)
    if model.architecture.reading_width:
        metric = batch.metric[:, None]
        sides = torch.where(metric > 0, log_extents + 2, evidence.log_extents.detach())
        named["resemblance"] = model.resemblance(
            torch.cat([evidence.summary, sides, error, batch.context, metric], -1),
            torch.stack([(probabilities.mean(1) + 1e-3).sqrt(), present], 1),
            described,
            torch.cat([torch.stack([*named.values()], -1), 3 * fit.misses], -1),
        )

    def stacked() -> Tensor:
        return torch.stack([named.get(name, zero) for name in TERMS], -1)

    order, classes = torch.arange(zero.shape[1], device=zero.device), zero.shape[1]
    rough = class_logits(model, stacked(), batch.metric)[:, :-1] - _TIE_BREAK * order
    listed = (rough + favour).topk(torch.sym_min(shortlist, classes)).indices
    slots = tables.slots[listed]
    masks = hypothesis_bank(part_logits.detach(), slots)
    parts = score_parts(evidence.features[:, spread], masks, slots, model.judge)
    agreed = part_terms.consensus(parts)
    named["consensus"] = agreed.amin(1, keepdim=True).expand_as(zero).scatter(1, listed, agreed)
    terms, part_scores = stacked(), zero.new_zeros(len(zero), *tables.slots.shape)
    return Consensus(
        class_logits(model, terms, batch.metric),
        terms,
        zero.scatter(1, listed, paper_score(parts)),
        part_scores.scatter(1, listed[..., None].expand_as(parts.scores), parts.scores),
        fit.stance,
        measures,
        errors,
    )


def measure_parts(evidence: Evidence, log_scale: Tensor) -> tuple[Tensor, Tensor]:
    """The logs of each part's PART_MEASURES, hidden side included, and their errors."""
    sides, errors = evidence.part_log_extents, evidence.part_extent_error
    longest, place = evidence.log_extents.max(-1, keepdim=True)

    def units(own: Tensor, whole: Tensor) -> Tensor:
        return torch.stack([whole.expand_as(own[..., 0]), own[..., 0], own[..., 0]], -1)

    unit_errors = units(errors, evidence.extent_error.gather(-1, place))
    return (
        torch.cat([sides + log_scale[:, None, None], sides - units(sides, longest)], -1),
        torch.cat([errors, (errors.square() + unit_errors.square()).sqrt()], -1),
    )


def class_logits(model: PartModel, stacked_terms: Tensor, metric: Tensor) -> Tensor:
    mode = metric.long()
    known = (stacked_terms * model.term_weights[mode][:, None]).sum(-1)
    return torch.cat([known, model.unknown_score[mode][:, None]], -1)
