"""The paper's segmentation network, and the two systems that pick a class by its parts."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot

from dcc_perception.model.consensus.hypotheses import ScoredParts, hypothesis_bank, paper_score, score_parts
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.networks.layers import mlp
from dcc_perception.model.networks.part_model import BACKBONES
from dcc_perception.model.view import CONTEXT_SIZE
from dcc_perception.recognition.prior.tables import tabulate
from training.baselines.corpus import Corpus
from training.losses import labelled_cross_entropy, part_loss

NEVER = -1e4


@dataclass(frozen=True)
class Design:
    corpus: Corpus
    backbone: str
    widths: dict[str, int]
    hidden: int  # of G, and of the other heads


class Prediction(NamedTuple):
    part_logits: Tensor  # [batch, points, parts]
    class_scores: Tensor | None = None  # [batch, classes]
    predicted_parts: Tensor | None = None  # [batch, parts]: whether the shape seems to have each


class System(nn.Module):
    """`forward` gives the losses, which count equally. `reading` is the figure that picks a checkpoint."""

    reading: str | None = None
    needs_calibration = False

    def predict(self, points: Tensor) -> Prediction:
        raise NotImplementedError


class Segmenter(System):
    """Direct Seg; or with `use_prior`, L_Seg over the true class's parts only, as for Object Prior."""

    slots: Tensor  # [classes, slots]
    foreign: Tensor  # [classes, parts]: 1 where the class does not list the part
    seen: Tensor

    def __init__(self, design: Design, *, use_prior: bool = True) -> None:
        super().__init__()
        corpus, self.use_prior = design.corpus, use_prior
        self.reading = "oracle" if use_prior else "direct"
        self.backbone = BACKBONES[design.backbone](**design.widths)
        self.part_head = nn.Linear(design.widths["point_width"], len(corpus.part_names))
        tables = PriorTables.of(tabulate(corpus.prior.classes, corpus.part_names))
        self.register_buffer("slots", tables.slots)
        self.register_buffer("foreign", 1 - tables.lists.sum(1))
        self.register_buffer("seen", corpus.seen)
        self._seen_rows = corpus.seen.nonzero()[:, 0].tolist()

    def encode(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Features per point and per shape, and part logits. Part 0, "other", is never an answer."""
        features, summary = self.backbone(points, points.new_zeros(len(points), CONTEXT_SIZE))
        logits = self.part_logits(features).float()
        return features, summary, torch.cat([torch.full_like(logits[..., :1], NEVER), logits[..., 1:]], -1)

    def part_logits(self, features: Tensor) -> Tensor:
        return self.part_head(features)

    def forward(self, points: Tensor, labels: Tensor, classes: Tensor) -> dict[str, Tensor]:
        features, summary, logits = self.encode(points)
        allowed = logits + NEVER * self.foreign[classes, None] if self.use_prior else logits
        more = self.own_losses(features, summary, logits, labels, classes)
        return {"segmentation": labelled_cross_entropy(allowed, labels, 0), **more}

    def own_losses(
        self, features: Tensor, summary: Tensor, logits: Tensor, labels: Tensor, classes: Tensor
    ) -> dict[str, Tensor]:
        return {}

    def among_seen(self, classes: Tensor) -> Tensor:
        return (self.seen.cumsum(0) - 1)[classes]

    def predict(self, points: Tensor) -> Prediction:
        return Prediction(self.encode(points)[2])


class Dcc(Segmenter):
    """DCC as published. Without `predicted_only`, the true class's hypothesis is the true mask."""

    def __init__(
        self, design: Design, *, decomposition: bool = True, part: bool = True, predicted_only: bool = True
    ) -> None:
        super().__init__(design)
        self.reading = "mask, tie-tolerant"
        self.decomposition, self.part, self.predicted_only = decomposition, part, predicted_only
        sizes = design.widths["point_width"], design.hidden, design.hidden, len(design.corpus.part_names)
        self.scorer = mlp(*sizes, dropout=0.3)

    def judge(self, descriptors: Tensor) -> Tensor:
        return self.scorer(descriptors).float().softmax(-1)

    def own_losses(
        self, features: Tensor, summary: Tensor, logits: Tensor, labels: Tensor, classes: Tensor
    ) -> dict[str, Tensor]:
        losses = {"part": part_loss(self.scorer, features, labels, first=1)} if self.part else {}
        if self.decomposition:
            slots = self.slots[self._seen_rows].expand(len(logits), -1, -1)
            own = self.among_seen(classes)
            masks = hypothesis_bank(logits.detach(), slots)
            if not self.predicted_only:
                matches = (labels[..., None] == self.slots[classes, None]).max(-1)
                truth = matches.indices.masked_fill(~matches.values, slots.shape[-1])
                masks = masks.scatter(1, own[:, None, None].expand_as(truth[:, None]), truth[:, None])
            scores = paper_score(score_parts(features, masks, slots, self.judge))
            losses["decomposition"] = cross_entropy(scores, own)
        return losses

    def predict(self, points: Tensor) -> Prediction:
        features, _, logits = self.encode(points)
        slots = self.slots.expand(len(points), -1, -1)
        parts = score_parts(features, hypothesis_bank(logits, slots), slots, self.judge)
        return Prediction(logits, paper_score(parts))


class PartPred(Segmenter):
    """Predicts a shape's parts from its summary. PartPred DCC puts those scores in equation 2."""

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self.reading = "predicted parts"
        sizes = design.widths["width"], design.hidden, design.hidden, len(design.corpus.part_names)
        self.presence = mlp(*sizes, dropout=0.3)

    def own_losses(
        self, features: Tensor, summary: Tensor, logits: Tensor, labels: Tensor, classes: Tensor
    ) -> dict[str, Tensor]:
        present = torch.zeros_like(logits[:, 0]).scatter(1, labels, 1)
        predicted = self.presence(summary).float()
        return {"presence": binary_cross_entropy_with_logits(predicted[:, 1:], present[:, 1:])}

    def predict(self, points: Tensor) -> Prediction:
        _, summary, logits = self.encode(points)
        presence = self.presence(summary).float().sigmoid()
        slots = self.slots
        masks = hypothesis_bank(logits, slots.expand(len(points), -1, -1))
        found = ScoredParts(one_hot(masks, slots.shape[-1] + 1).sum(2)[..., :-1], presence[:, slots])
        return Prediction(logits, paper_score(found), presence > 0.5)
