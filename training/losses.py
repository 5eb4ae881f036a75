"""The paper's three losses, and those that teach the network about the object as a whole."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from dcc_perception.model.consensus.hypotheses import pool_parts
from dcc_perception.model.consensus.score import Batch, class_logits, score_hypotheses
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.networks.part_model import Evidence, PartModel
from dcc_perception.model.output import TERMS
from training.batches import Truth
from training.lineups import NO_CLASS, Lineup
from training.processes import batch_mean, gathered

_RIVALS = 4
_TEMPERATURE = 0.12
_SAME_KIND = 0.5  # how much all others of its class count, against an object's sibling
_ALONE = 0.35  # how much it counts that the terms which a user can read name the class by themselves


def labelled_cross_entropy(logits: Tensor, labels: Tensor, ignored: int, smoothing: float = 0) -> Tensor:
    """The mean over every process's labels, less the `ignored` ones. Classes are the last axis."""
    total = cross_entropy(
        logits.flatten(0, -2),
        labels.flatten(),
        ignore_index=ignored,
        reduction="sum",
        label_smoothing=smoothing,
    )
    return batch_mean(total, (labels != ignored).sum())


def segmentation_loss(part_logits: Tensor, labels: Tensor) -> Tensor:
    """L_Seg over all parts. A small part such as a handle weighs more than its points."""
    sizes = torch.zeros_like(part_logits[:, 0]).scatter_add(1, labels, torch.ones_like(labels).float())
    weights = (sizes.gather(1, labels) + 16) ** -0.22
    losses = -part_logits.log_softmax(-1).gather(-1, labels[..., None])[..., 0]
    return ((losses * weights).sum(1) / weights.sum(1)).mean()


def part_loss(scorer: nn.Sequential, features: Tensor, labels: Tensor, first: int = 0) -> Tensor:
    """L_Part: G names each true part, from the `first` on, by its descriptor alone."""
    descriptors, sizes = pool_parts(features, labels[:, None], len(scorer[-1].weight))  # type: ignore[arg-type]
    own = scorer(descriptors[:, 0]).float().log_softmax(-1).diagonal(dim1=1, dim2=2)[:, first:]
    present = sizes[:, 0, first:] > 0
    return batch_mean(-(own * present).sum(), present.sum())


def extent_loss(log_sides: Tensor, error: Tensor, truth: Tensor) -> Tensor:
    """A Laplace likelihood, so that the network also learns how wrong it may be."""
    known = ~truth.isnan()
    miss = (log_sides - truth.nan_to_num()).abs()
    return batch_mean(((miss / error + error.log()) * known).sum(), known.sum())


def likeness_loss(embedding: Tensor, truth: Truth) -> Tensor:
    """Contrastive: an object lies nearest its sibling, and then the rest of its kind."""
    embedding, families, kinds = gathered(embedding), gathered(truth.families), gathered(truth.kinds)
    itself = torch.eye(len(kinds), device=kinds.device, dtype=torch.bool)
    siblings = (families[:, None] == families) & ~itself
    fellows = (kinds[:, None] == kinds) & (kinds >= 0) & ~itself
    wanted = siblings + _SAME_KIND * fellows / fellows.sum(1, keepdim=True).clamp(min=1)
    with torch.autocast(kinds.device.type, enabled=False):
        logits = (embedding @ embedding.T / _TEMPERATURE).masked_fill(itself, -1e4)
    return -((logits.log_softmax(1) * wanted).sum(1) / wanted.sum(1).clamp(min=1)).mean()


def decomposition_loss(
    model: PartModel, evidence: Evidence, batch: Batch, lineup: Lineup, tables: PriorTables
) -> tuple[Tensor, Tensor]:
    """L_DeComp, and the share of objects that are named correctly."""
    with torch.autocast(batch.points.device.type, enabled=False):
        found = score_hypotheses(model, evidence, batch, tables, _RIVALS, lineup.favour[:, :-1])
    logits = found.logits + lineup.favour
    loss = labelled_cross_entropy(logits, lineup.classes, NO_CLASS)
    if model.architecture.reading_width:
        readable = found.terms * (
            torch.arange(len(TERMS), device=logits.device) != TERMS.index("resemblance")
        )
        alone = class_logits(model, readable, batch.metric) + lineup.favour
        loss = torch.lerp(loss, labelled_cross_entropy(alone, lineup.classes, NO_CLASS), _ALONE)
    return loss, (logits.argmax(-1) == lineup.classes).sum() / (lineup.classes != NO_CLASS).sum().clamp(min=1)


def shape_losses(model: PartModel, evidence: Evidence, truth: Truth) -> dict[str, Tensor]:
    """Those that need no class, each under its name in `LossWeights`."""
    spread = slice(model.architecture.consensus_points)
    counts = evidence.count_logits.log_softmax(-1) * one_hot(truth.counts, evidence.count_logits.shape[-1])
    losses = {
        "segmentation": segmentation_loss(evidence.part_logits, truth.labels),
        "part": part_loss(model.scorer, evidence.features[:, spread], truth.labels[:, spread]),
        "counts": -counts.sum((1, 2)).mean(),
        "extents": extent_loss(evidence.log_extents, evidence.extent_error, truth.log_extents),
    }
    if model.architecture.whole_layers:
        measured = evidence.part_log_extents, evidence.part_extent_error
        losses["part_extents"] = extent_loss(*measured, truth.part_log_extents)
        losses["likeness"] = likeness_loss(evidence.embedding, truth)
    return losses
