"""The paper's three losses, and two that teach the network about the object's hidden side."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from dcc_perception.model.consensus.hypotheses import pool_parts
from dcc_perception.model.consensus.score import Batch, score_hypotheses
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.networks.part_model import Evidence, PartModel
from training.batches import NO_CLASS, Truth
from training.processes import batch_mean

_RIVALS = 4


def labelled_cross_entropy(logits: Tensor, labels: Tensor, ignored: int) -> Tensor:
    """The mean over every process's labels, less the `ignored` ones. Classes are the last axis."""
    total = cross_entropy(logits.flatten(0, -2), labels.flatten(), ignore_index=ignored, reduction="sum")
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


def compute_losses(
    model: PartModel, evidence: Evidence, batch: Batch, truth: Truth, tables: PriorTables
) -> tuple[dict[str, Tensor], Tensor]:
    """Each loss under its name in `LossWeights`, and the share of classes named correctly."""
    spread = slice(model.architecture.consensus_points)
    logits = score_hypotheses(model, evidence, batch, tables, _RIVALS).logits
    named = (truth.classes != NO_CLASS).sum()
    counts = evidence.count_logits.log_softmax(-1) * one_hot(truth.counts, evidence.count_logits.shape[-1])
    miss = (evidence.log_extents - truth.log_extents).abs()
    losses = {
        "segmentation": segmentation_loss(evidence.part_logits, truth.labels),
        "part": part_loss(model.scorer, evidence.features[:, spread], truth.labels[:, spread]),
        "decomposition": labelled_cross_entropy(logits, truth.classes, NO_CLASS),
        "counts": -counts.sum((1, 2)).mean(),
        "extents": (miss / evidence.extent_error + evidence.extent_error.log()).mean(),
    }
    return losses, (logits.argmax(-1) == truth.classes).sum() / named.clamp(min=1)
