"""Draws augmented training batches from the generated clouds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dcc_perception.model.consensus.score import Batch
from dcc_perception.model.networks.part_model import MAX_COUNT
from dcc_perception.recognition.preprocessing.sampling import Sample
from dcc_perception.recognition.preprocessing.view import canonical_view
from training.generate import CHIMERA, CLUTTER, Clouds

NO_CLASS = -100  # which cross-entropy ignores
_WITHOUT_GRAVITY = {"scan": 0.33, "whole": 0.08}
_GRAVITY_ERROR = 0.035
_LEANING, _LEAN = 0.04, 0.35
_CHIMERAS_RESIZED, _LOG_RESIZE = 0.6, 1.3


class Truth(NamedTuple):
    labels: Tensor  # [batch, points]
    counts: Tensor  # [batch, parts]
    log_extents: Tensor  # [batch, 3], in the view's units
    classes: Tensor  # [batch]: a class, one past the last for clutter, or NO_CLASS for a misfit


def draw_batch(
    clouds: Clouds,
    rows: Sequence[int],
    classes: Sequence[str],
    rng: np.random.Generator,
    resized: float = 0.06,
) -> tuple[Batch, Truth]:
    """A `resized` share of the objects take a wrong size, so that no part is tied to one."""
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
            up += rng.normal(0, _LEAN, 3) * (kind == "scan" and rng.random() < _LEANING)
        seen_from = kind == "scan" and rng.random() > (0.35 if up is None else 0.15)
        view = canonical_view(sample, up, viewpoint if seen_from else None)
        # Nearly symmetric objects land on either side of the canonical mirror.
        view.points[:, 1] *= -1 if rng.random() < 0.15 else 1
        views.append(view)
        extents.append(np.log(clouds["extents"][row] * stretch / view.scale))
    names = clouds["name"][rows]
    metric = clouds["metric"][rows] & (rng.random(len(rows)) < 0.5)
    misfit = metric & (rng.random(len(rows)) < np.where(names == CHIMERA, _CHIMERAS_RESIZED, resized))
    log_scale = np.log([view.scale for view in views]) + misfit * rng.uniform(-1, 1, len(rows)) * _LOG_RESIZE
    batch = Batch(
        torch.from_numpy(np.stack([view.points for view in views])),
        torch.from_numpy(np.stack([view.context for view in views])),
        torch.from_numpy(log_scale).float(),
        torch.from_numpy(metric).float(),
    )
    return batch, Truth(
        torch.from_numpy(clouds["labels"][rows]).long(),
        torch.from_numpy(clouds["counts"][rows]).long().clamp(max=MAX_COUNT),
        torch.from_numpy(np.array(extents, dtype=np.float32)),
        torch.from_numpy(np.where(misfit, NO_CLASS, [targets.get(name, NO_CLASS) for name in names])),
    )
