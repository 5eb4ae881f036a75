"""A backbone with the heads that the consensus needs. It knows parts, and no class by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from dcc_perception.model.consensus.beliefs import Beliefs
from dcc_perception.model.consensus.resemblance import Resemblance
from dcc_perception.model.networks.convpoint import ConvPoint
from dcc_perception.model.networks.dgcnn import Dgcnn
from dcc_perception.model.networks.gdanet import GdaNet
from dcc_perception.model.networks.layers import mlp
from dcc_perception.model.networks.moment_transformer import MomentTransformer
from dcc_perception.model.networks.pointnet import PointNet
from dcc_perception.model.networks.whole_object import EMBEDDING_SIZE, PartExtents, ResidualMlp
from dcc_perception.model.output import MAX_COUNT, NO_IDEA, TERMS
from dcc_perception.model.weights import DEFAULT_WEIGHTS, Architecture

# Each maps points in farthest-point order, and their context, to features per point that are never
# negative, `[batch, points, point_width]`, and features of the whole object, `[batch, width]`.
BACKBONES = {
    "moment_transformer": MomentTransformer,
    "pointnet": PointNet,
    "dgcnn": Dgcnn,
    "convpoint": ConvPoint,
    "gdanet": GdaNet,
}
_NEW_PART_LOGIT = -4.0
_LEAST_WEIGHT = 0.05
READING_WIDTH = 128
_SIZE_FREQUENCIES = (1.0, 2.0, 4.0, 8.0)


class Evidence(NamedTuple):
    """What the network says of a batch of objects, before any class is considered."""

    features: Tensor  # [batch, points, channels]
    part_logits: Tensor  # [batch, points, parts]
    count_logits: Tensor  # [batch, parts, 0..MAX_COUNT]: pieces, hidden ones included
    log_extents: Tensor  # [batch, 3]: the whole object's long, short and vertical sides
    extent_error: Tensor  # [batch, 3]: the expected error of `log_extents`
    summary: Tensor  # [batch, channels]
    embedding: Tensor  # [batch, channels], of unit length: alike for objects of a kind
    part_log_extents: Tensor  # [batch, parts, 3]: each one's largest piece, longest side first
    part_extent_error: Tensor


class PartModel(nn.Module):
    size_frequencies: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        parts, widths = len(architecture.part_names), architecture.widths
        self.backbone = BACKBONES[architecture.backbone](**widths)
        self.part_head = nn.Linear(widths["point_width"], parts)
        self.size_mixer = mlp(widths["width"] + 2 * len(_SIZE_FREQUENCIES), widths["width"], widths["width"])
        self.register_buffer("size_frequencies", torch.tensor(_SIZE_FREQUENCIES), persistent=False)
        self.count_head = nn.Linear(widths["width"], parts * (MAX_COUNT + 1))
        self.extent_head = mlp(widths["width"], widths["width"], 6)
        self.scorer = mlp(widths["point_width"], 96, parts)
        if architecture.whole_layers:
            self.deliberation = ResidualMlp(widths["width"], architecture.whole_layers)
            self.part_extents = PartExtents(widths["point_width"], widths["width"])
            self.embedder = mlp(widths["width"], widths["width"], EMBEDDING_SIZE)
        self.beliefs = Beliefs(parts, learnt=bool(architecture.reading_width))
        if architecture.reading_width:
            self.resemblance = Resemblance(parts, widths["width"], architecture.reading_width)
        # The first of each pair serves shapes with no size, and the second scans in metres.
        self.score_weights = nn.ParameterDict(
            {name: torch.full((2,), weight) for name, weight in DEFAULT_WEIGHTS.items()}
        )
        self.unknown_score = nn.Parameter(torch.full((2,), -5.0))
        with torch.no_grad():
            self.count_head.bias.view(parts, -1)[:, 0] = 4

    def forward(self, points: Tensor, context: Tensor, log_scale: Tensor, metric: Tensor) -> Evidence:
        features, summary = self.backbone(points, context)
        # Size informs the guess at the hidden side only: a point's part must not depend on it.
        phases = log_scale[:, None] * self.size_frequencies
        size = torch.cat([phases.sin(), phases.cos()], -1) * metric[:, None]
        summary = summary + self.size_mixer(torch.cat([summary, size], -1))
        part_logits = self.part_head(features).float()
        if self.architecture.whole_layers:
            summary, spread = self.deliberation(summary), slice(2 * self.architecture.consensus_points)
            probabilities = part_logits[:, spread].detach().softmax(-1)
            measured = self.part_extents(points[:, spread], features[:, spread], probabilities, summary)
            embedding, (sides, errors) = self.embedder(summary), _with_error(measured)
        else:
            embedding, sides = summary, part_logits[:, :3].mT * 0
            errors = sides + NO_IDEA
        count_logits = self.count_head(summary).float().unflatten(-1, (-1, MAX_COUNT + 1))
        extents = _with_error(self.extent_head(summary).float())
        return Evidence(
            features, part_logits, count_logits, *extents, summary.float(), _unit(embedding), sides, errors
        )

    @property
    def term_weights(self) -> Tensor:
        """`[2 size modes, TERMS]`."""
        return torch.stack([self.score_weights[name] for name in TERMS], -1)

    def score_parameters(self) -> list[nn.Parameter]:
        """Those that weigh what the network has found against a description."""
        owners = ("beliefs", "resemblance", "score_weights", "unknown_score")
        return [weight for name, weight in self.named_parameters() if name.startswith(owners)]

    def keep_evidence_positive(self) -> None:
        """After a step of training: evidence for a class must never count against it."""
        for weight in self.score_weights.values():
            weight.data.clamp_(min=_LEAST_WEIGHT)

    def ignore_size(self) -> None:
        """Before training on shapes with no size, or a real one would meet weights that never trained."""
        self.size_mixer.get_parameter("0.weight").data[:, -2 * len(_SIZE_FREQUENCIES) :] = 0

    def probabilities(self, logits: Tensor) -> Tensor:
        """Over the last axis. A learnt part takes nothing from the trained ones, whose sum stays 1."""
        if not self.architecture.learnt_parts:
            return logits.softmax(-1)
        return (
            (logits - logits[..., : self.architecture.trained_parts].logsumexp(-1, keepdim=True))
            .clamp(max=0)
            .exp()
        )

    def judge(self, descriptors: Tensor) -> Tensor:
        return self.probabilities(self.scorer(descriptors).float())

    def with_reading(self) -> "PartModel":
        """A copy that can learn how to read a description, if this one cannot."""
        width = self.architecture.reading_width or READING_WIDTH
        reader = PartModel(replace(self.architecture, reading_width=width))
        reader.load_state_dict(self.state_dict(), strict=False)
        return reader.train(self.training)

    def with_parts(self, names: Sequence[str]) -> "PartModel":
        """A copy that also has these parts, which stay unlikely until they are trained."""
        every = tuple(dict.fromkeys([*self.architecture.part_names, *names]))
        wider = PartModel(replace(self.architecture, part_names=every, learnt_parts=0))
        state = wider.state_dict()
        for head in ("part_head", "scorer.2"):
            state[f"{head}.weight"].zero_()
            state[f"{head}.bias"].fill_(_NEW_PART_LOGIT)
        state["count_head.weight"].zero_()
        for name, value in self.state_dict().items():
            state[name][tuple(map(slice, value.shape))] = value
        return wider.train(self.training)


def _with_error(raw: Tensor) -> tuple[Tensor, Tensor]:
    """Log sides and their expected errors. The offsets start both at usual values."""
    log_sides, error = raw.chunk(2, -1)
    return log_sides + 0.7, nn.functional.softplus(error - 1) + 0.02


def _unit(vectors: Tensor) -> Tensor:
    vectors = vectors.float()
    return vectors / (vectors.square().sum(-1, keepdim=True) + 1e-12).sqrt()
