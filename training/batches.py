"""Draws augmented training batches from the generated clouds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dcc_perception.consensus.score import Batch
from dcc_perception.networks.part_model import MAX_COUNT
from dcc_perception.preprocessing import Sample, canonical_view
from training.generate import CLUTTER, Clouds

NO_CLASS = -100  # which cross-entropy ignores
_WITHOUT_GRAVITY = {"scan": 0.33, "whole": 0.08}
_GRAVITY_ERROR = 0.035


class Truth(NamedTuple):
    labels: Tensor  # [batch, points]
    counts: Tensor  # [batch, parts]
    log_extents: Tensor  # [batch, 3], in the view's units
    classes: Tensor  # [batch]: a class, one past the last for clutter, or NO_CLASS for a chimera


def draw_batch(
    clouds: Clouds, rows: Sequence[int], classes: Sequence[str], rng: np.random.Generator
) -> tuple[Batch, Truth]:
    targets = {name: index for index, name in enumerate([*classes, CLUTTER])}
    views, extents = [], []
    for row in rows:
        viewpoint = clouds["viewpoint"][row]
        kind = "whole" if np.isnan(viewpoint[0]) else "scan"
        stretch = np.array([1, 1, np.exp(rng.normal(0, 0.05))])
        sample = Sample(
            rows=np.empty(0, int),
            points=clouds["points"][row].astype(np.float32) * stretch,
            centre=np.zeros(3),
            covariance=clouds["covariance"][row] * np.outer(stretch, stretch),
        )
        up = None
        if rng.random() > _WITHOUT_GRAVITY[kind]:
            up = rng.normal((0, 0, 1), _GRAVITY_ERROR * rng.exponential(1 if kind == "scan" else 0.3))
        seen_from = kind == "scan" and rng.random() > (0.35 if up is None else 0.15)
        view = canonical_view(sample, up, viewpoint if seen_from else None)
        # Nearly symmetric objects land on either side of the canonical mirror.
        view.points[:, 1] *= -1 if rng.random() < 0.15 else 1
        views.append(view)
        extents.append(np.log(clouds["extents"][row] * stretch / view.scale))
    batch = Batch(
        torch.from_numpy(np.stack([view.points for view in views])),
        torch.from_numpy(np.stack([view.context for view in views])),
        torch.tensor([view.scale for view in views]).log(),
        torch.from_numpy(rng.random(len(rows)) < 0.4).float(),
    )
    return batch, Truth(
        torch.from_numpy(clouds["labels"][rows]).long(),
        torch.from_numpy(clouds["counts"][rows]).long().clamp(max=MAX_COUNT),
        torch.from_numpy(np.array(extents, dtype=np.float32)),
        torch.tensor([targets.get(name, NO_CLASS) for name in clouds["name"][rows]]),
    )
