"""Scores every hypothesis of every object in one batched pass."""

from typing import NamedTuple

import torch
from torch import Tensor

from dcc_perception.model.consensus import terms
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


def score_hypotheses(
    model: PartModel, evidence: Evidence, batch: Batch, tables: PriorTables, shortlist: int
) -> Consensus:
    """Pooling costs most, so only the `shortlist` best classes by the other terms are pooled.

    The rest get the shortlist's worst consensus, so they cannot overtake it.
    """
    spread = slice(model.architecture.consensus_points)
    part_logits = evidence.part_logits[:, spread]
    probabilities = model.probabilities(part_logits)
    counts = evidence.count_logits.softmax(-1)
    # Detached, so that training cannot bend the measured size towards the true class.
    log_extents = evidence.log_extents.detach() + batch.log_scale[:, None]
    proportions, stance, size, pose = terms.fit(
        log_extents, evidence.extent_error.detach(), batch.metric, tables
    )
    expected, optional, foreign = terms.presence(counts, tables)
    named = {
        "explained": terms.explained(probabilities, tables),
        "consensus": torch.zeros_like(size),
        "visible": terms.soft_log(terms.visibility(probabilities)) @ tables.expected.T,
        "expected": expected,
        "optional": optional,
        "foreign": foreign,
        "counts": terms.piece_counts(counts, tables),
        "relations": (pose == 0)
        * terms.relations(batch.points[:, spread], probabilities, batch.context[:, 0], tables),
        "proportions": proportions,
        "pose": stance,
        "size": size,
    }
    rough = class_logits(model, torch.stack([named[name] for name in TERMS], -1), batch.metric)
    order = torch.arange(size.shape[1], device=size.device)
    listed = (rough[:, :-1] - _TIE_BREAK * order).topk(torch.sym_min(shortlist, size.shape[1])).indices
    slots = tables.slots[listed]
    masks = hypothesis_bank(part_logits.detach(), slots)
    parts = score_parts(evidence.features[:, spread], masks, slots, model.judge)
    agreed = terms.consensus(parts)
    named["consensus"] = agreed.amin(1, keepdim=True).expand_as(size).scatter(1, listed, agreed)
    stacked = torch.stack([named[name] for name in TERMS], -1)
    part_scores = size.new_zeros(len(size), *tables.slots.shape)
    return Consensus(
        class_logits(model, stacked, batch.metric),
        stacked,
        torch.zeros_like(size).scatter(1, listed, paper_score(parts)),
        part_scores.scatter(1, listed[..., None].expand_as(parts.scores), parts.scores),
        pose,
    )


def class_logits(model: PartModel, stacked_terms: Tensor, metric: Tensor) -> Tensor:
    mode = metric.long()
    known = (stacked_terms * model.term_weights[mode][:, None]).sum(-1)
    return torch.cat([known, model.unknown_score[mode][:, None]], -1)
