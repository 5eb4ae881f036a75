"""The paper's three losses, and those that teach the network about the object as a whole."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from dcc_perception.model.consensus.hypotheses import pool_parts
from dcc_perception.model.consensus.score import Batch, score_hypotheses
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.networks.part_model import Evidence, PartModel
from training.batches import NO_CLASS, Truth
from training.processes import batch_mean, gathered

_RIVALS = 4
_TEMPERATURE = 0.12
_SAME_KIND = 0.5  # how much all others of its class count, against an object's sibling
_SMOOTHING = 0.02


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


def likeness_loss(embedding: Tensor, truth: Truth, other: int) -> Tensor:
    """Contrastive: an object lies nearest its sibling, and then the rest of its kind."""
    embedding, families, kinds = gathered(embedding), gathered(truth.families), gathered(truth.kinds)
    itself = torch.eye(len(kinds), device=kinds.device, dtype=torch.bool)
    siblings = (families[:, None] == families) & ~itself
    fellows = (kinds[:, None] == kinds) & (kinds >= 0) & (kinds < other) & ~itself
    wanted = siblings + _SAME_KIND * fellows / fellows.sum(1, keepdim=True).clamp(min=1)
    with torch.autocast(kinds.device.type, enabled=False):
        logits = (embedding @ embedding.T / _TEMPERATURE).masked_fill(itself, -1e4)
    return -((logits.log_softmax(1) * wanted).sum(1) / wanted.sum(1).clamp(min=1)).mean()


def compute_losses(
    model: PartModel, evidence: Evidence, batch: Batch, truth: Truth, tables: PriorTables
) -> tuple[dict[str, Tensor], Tensor]:
    """Each loss under its name in `LossWeights`, and the share of classes named correctly."""
    spread = slice(model.architecture.consensus_points)
    logits = score_hypotheses(model, evidence, batch, tables, _RIVALS).logits
    named = (truth.classes != NO_CLASS).sum()
    counts = evidence.count_logits.log_softmax(-1) * one_hot(truth.counts, evidence.count_logits.shape[-1])
    losses = {
        "segmentation": segmentation_loss(evidence.part_logits, truth.labels),
        "part": part_loss(model.scorer, evidence.features[:, spread], truth.labels[:, spread]),
        "decomposition": labelled_cross_entropy(logits, truth.classes, NO_CLASS),
        "counts": -counts.sum((1, 2)).mean(),
        "extents": extent_loss(evidence.log_extents, evidence.extent_error, truth.log_extents),
    }
    if evidence.kind_logits is not None:
        assert evidence.embedding is not None and evidence.part_log_extents is not None
        assert evidence.part_extent_error is not None
        losses |= {
            "part_extents": extent_loss(
                evidence.part_log_extents, evidence.part_extent_error, truth.part_log_extents
            ),
            "kind": labelled_cross_entropy(evidence.kind_logits, truth.kinds, NO_CLASS, _SMOOTHING),
            "likeness": likeness_loss(evidence.embedding, truth, len(model.architecture.kinds)),
        }
    return losses, (logits.argmax(-1) == truth.classes).sum() / named.clamp(min=1)
