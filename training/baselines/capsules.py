"""3D-PointCapsNet (Zhao et al. 2019): capsules learnt by reconstruction, then mapped to parts."""

import torch
from torch import Tensor, nn

from dcc_perception.model.networks.layers import Normalised, nearest, shared_mlp, take
from training.baselines.segmenters import NEVER, Prediction, System
from training.losses import labelled_cross_entropy

PUBLISHED = {"stem": 64, "primary": 1024, "primary_size": 16, "latent": 64, "latent_size": 64, "patch": 32}
NARROW = {"stem": 16, "primary": 64, "primary_size": 8, "latent": 32, "latent_size": 32, "patch": 8}
_ROUTING_ROUNDS = 3


def squash(vectors: Tensor) -> Tensor:
    squared = vectors.square().sum(-1, keepdim=True)
    return vectors * (squared + 1e-12).sqrt() / (1 + squared)


class Autoencoder(System):
    """Each latent capsule draws `patch` points, one through each decoder."""

    def __init__(
        self, *, stem: int, primary: int, primary_size: int, latent: int, latent_size: int, patch: int
    ) -> None:
        super().__init__()
        maps = primary * primary_size
        self.encoder = nn.Sequential(
            shared_mlp(3, stem, 2 * stem), nn.Linear(2 * stem, maps), Normalised(maps)
        )
        self.votes = nn.Parameter(0.01 * torch.randn(latent, primary, latent_size, primary_size))
        widths = [(latent_size + 2) // share for share in (1, 1, 2, 4)]
        self.decoders = nn.ModuleList(
            nn.Sequential(shared_mlp(*widths), nn.Linear(widths[-1], 3), nn.Tanh()) for _ in range(patch)
        )

    def capsules(self, points: Tensor) -> Tensor:
        """By dynamic routing: `[batch, latent, latent_size]`."""
        primary = squash(self.encoder(points).max(1).values.float().unflatten(1, (self.votes.shape[1], -1)))
        votes = torch.einsum("lpvu,bpu->blpv", self.votes, primary).float()
        agreement, still = torch.zeros_like(votes[..., 0]), votes.detach()
        for _ in range(_ROUTING_ROUNDS - 1):
            agreement = agreement + (squash(agreement.softmax(1)[:, :, None] @ still) * still).sum(-1)
        return squash((agreement.softmax(1)[..., None] * votes).sum(2))

    def drawn(self, capsules: Tensor) -> Tensor:
        """`[batch, patch * latent, 3]`. Training draws each point's place on its patch at random."""
        grid = torch.full_like(capsules[..., :2], 0.5)
        patches = []
        for decoder in self.decoders:
            places = torch.rand_like(grid) if self.training else grid
            patches.append(decoder(torch.cat([places, capsules], -1)))
        return torch.cat(patches, 1).float()

    def forward(self, points: Tensor, labels: Tensor, classes: Tensor) -> dict[str, Tensor]:
        drawn = self.drawn(self.capsules(points))
        gaps = (a - take(b, nearest(a, b, 1))[:, :, 0] for a, b in ((points, drawn), (drawn, points)))
        return {"chamfer": torch.stack([gap.square().sum(-1).mean() for gap in gaps]).sum()}


class CapsuleSegmenter(Autoencoder):
    """A linear map from each frozen capsule to the part that its points land on."""

    reading = "direct"

    def __init__(self, parts: int, **widths: int) -> None:
        super().__init__(**widths)
        self.requires_grad_(False)
        # Squashed capsules are short and alike, which a plain linear map would take long to undo.
        self.part_head = nn.Sequential(
            Normalised(widths["latent_size"]), nn.Linear(widths["latent_size"], parts)
        )

    def train(self, mode: bool = True) -> "CapsuleSegmenter":
        super().train(False)
        self.part_head.train(mode)
        return self

    def _labelled_points(self, points: Tensor) -> tuple[Tensor, Tensor]:
        capsules = self.capsules(points)
        return self.drawn(capsules), self.part_head(capsules).float().repeat(1, len(self.decoders), 1)

    def forward(self, points: Tensor, labels: Tensor, classes: Tensor) -> dict[str, Tensor]:
        drawn, logits = self._labelled_points(points)
        targets = labels.gather(1, nearest(drawn, points, 1)[..., 0])
        return {"segmentation": labelled_cross_entropy(logits, targets, 0)}

    def predict(self, points: Tensor) -> Prediction:
        drawn, logits = self._labelled_points(points)
        logits[..., 0] = NEVER
        return Prediction(take(logits, nearest(points, drawn, 1))[:, :, 0])
