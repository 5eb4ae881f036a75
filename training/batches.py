"""Draws augmented training batches from the generated clouds."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.model.consensus.score import Batch
from dcc_perception.model.networks.part_model import Evidence
from dcc_perception.model.output import MAX_COUNT
from training.clouds import Clouds, eldest

_CPU = torch.device("cpu")
# Each pair is for a single view, and for a whole shape.
_WITHOUT_GRAVITY, _WITH_SIZE, _GRAVITY_ERROR = (0.18, 0.08), (0.9, 0.45), (0.035, 0.01)
_LEANING, _LEAN = 0.05, 0.4
_LOG_SIZE_ERROR = 0.04
_WAVES, _WARPED, _WARP_METRES, _WARP_SHARE = 4, 0.6, 0.0022, 0.014


class Truth(NamedTuple):
    labels: Tensor  # [batch, points]
    counts: Tensor  # [batch, parts]
    log_extents: Tensor  # [batch, 3], in the view's units
    part_log_extents: Tensor  # [batch, parts, 3], likewise; NaN where not known
    kinds: Tensor  # [batch]: into the prior's classes, or negative
    families: Tensor  # [batch]: the same for objects of one invented class, or of one construction


Facts = TypeVar("Facts", Truth, Evidence)


def unpacked(items: Sequence[Tensor], facts: type[Facts]) -> tuple[Batch, Facts, Sequence[Tensor]]:
    """The loop passes tensors alone: a batch's, those of its `facts`, and the rest."""
    first, second = len(Batch._fields), len(Batch._fields) + len(facts._fields)
    return Batch(*items[:first]), facts(*items[first:second]), items[second:]


def with_siblings(clouds: Clouds, rows: Ints, rng: np.random.Generator) -> Ints:
    """Each row, and then another of its family if there is one."""
    sizes, elders = clouds["family_size"][rows], clouds["elders"][rows]
    others = eldest(clouds, rows) + (elders + rng.integers(1, sizes.clip(min=2))) % sizes
    return np.stack([rows, others], axis=1).ravel()


def draw_batch(
    clouds: Clouds, rows: Ints, classes: Sequence[str], rng: np.random.Generator, device: torch.device = _CPU
) -> tuple[Batch, Truth]:
    def upload(array: Floats | Ints | Mask, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.from_numpy(array).to(device, non_blocking=True).to(dtype)

    count, names = len(rows), clouds["name"][rows]
    whole = np.isnan(clouds["viewpoint"][rows, 0]).astype(int)
    stretch = np.exp(rng.normal(0, (0.02, 0.02, 0.04), (count, 3)))
    covariance = clouds["covariance"][rows] * stretch[:, None] * stretch[..., None]
    up, sight = _directions(clouds["viewpoint"][rows], whole, rng)
    axes, unsigned, context = view_axes(covariance, up, sight)
    scale = np.sqrt(np.trace(covariance, axis1=1, axis2=2))
    points = upload(clouds["points"][rows]) @ upload(axes * stretch[:, None] / scale[:, None, None]).mT
    # Nearly symmetric objects land on either side of the canonical mirror.
    mirror = np.where(rng.random((count, 3)) < (0, 0.15, 0), -1.0, 1.0)
    points = signed(points, upload(unsigned, torch.bool)) * upload(mirror)[:, None]

    waves, phases, pushes = _warps(context, scale, rng)
    points = points + (points @ upload(waves) + upload(phases)).sin() @ upload(pushes)

    # Siblings are measured alike, or their likeness could not rest on size.
    families, family = np.unique(eldest(clouds, rows), return_inverse=True)
    metric = clouds["metric"][rows] & (rng.random(len(families))[family] < np.take(_WITH_SIZE, whole))
    log_scale = np.log(scale) + rng.normal(0, _LOG_SIZE_ERROR, count)

    extents = clouds["extents"][rows] * (stretch ** (0, 0, 1)) / scale[:, None]
    # Nothing tells which side is the vertical one without gravity.
    extents = np.where(context[:, :1], extents, -np.sort(-extents))
    part_extents = upload(clouds["part_extents"][rows]) / upload(scale)[:, None, None]
    kind_of = {name: index for index, name in enumerate(classes)}
    return Batch(points, upload(context), upload(log_scale), upload(metric)), Truth(
        upload(clouds["labels"][rows], torch.long),
        upload(clouds["counts"][rows], torch.long).clamp(max=MAX_COUNT),
        upload(np.log(extents)),
        part_extents.where(part_extents > 0, torch.nan).log(),
        upload(np.array([kind_of.get(name, -1) for name in names]), torch.long),
        upload(family, torch.long),
    )


def _directions(viewpoints: Floats, whole: Ints, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Up and the way to the camera, as the robot believes them: NaN where it does not know."""
    count = len(whole)
    error = np.take(_GRAVITY_ERROR, whole) * rng.exponential(1, count)
    error += _LEAN * (1 - whole) * (rng.random(count) < _LEANING)
    up = rng.normal((0, 0, 1), error[:, None], (count, 3))
    no_gravity = rng.random(count) < np.take(_WITHOUT_GRAVITY, whole)
    no_viewpoint = rng.random(count) < np.where(no_gravity, 0.35, 0.15)
    return np.where(no_gravity[:, None], np.nan, up), np.where(no_viewpoint[:, None], np.nan, viewpoints)


def _warps(context: Floats, scale: Floats, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """A few waves through each cloud, and how each pushes its points: mostly along the line of sight.

    Real depth is bent in ways that the camera does not model, and a network learns any that it does by heart.
    """
    count = len(scale)
    waves = rng.normal(size=(count, 3, _WAVES)) * np.exp(rng.uniform(-0.5, 1.3, (count, 1, _WAVES)))
    sight = np.c_[context[:, 2], np.zeros(count), context[:, 3]]
    strength = rng.random(count) * (rng.random(count) < _WARPED)
    bent = np.clip(_WARP_METRES / scale, _WARP_SHARE, 4 * _WARP_SHARE)
    pushes = rng.normal(size=(count, _WAVES, 1)) * (bent[:, None] * sight)[:, None]
    pushes += rng.normal(size=(count, _WAVES, 3)) * _WARP_SHARE
    return waves, rng.uniform(0, 2 * np.pi, (count, 1, _WAVES)), pushes * strength[:, None, None]


def view_axes(covariance: Floats, up: Floats, sight: Floats) -> tuple[Floats, Mask, Floats]:
    """`canonical_view` for a whole batch: its axes as rows, which still lack a sign, and its context."""
    up, sight = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (up, sight))
    has_up, has_sight = (np.isfinite(each[:, 0]) for each in (up, sight))
    z = np.where(has_up[:, None], up, sight)
    z[~has_up & ~has_sight] = np.linalg.eigh(covariance[~has_up & ~has_sight])[1][..., 0]
    x = sight - z * (sight * z).sum(axis=1, keepdims=True)
    free = ~(has_up & has_sight)
    along = z[free, :, None] * z[free, None]
    across, spread = np.eye(3) - along, np.trace(covariance[free], axis1=1, axis2=2)[:, None, None]
    x[free] = np.linalg.eigh(across @ covariance[free] @ across + along * (spread + 1))[1][..., 0]
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    seen_from = np.nan_to_num(np.c_[(sight * x).sum(axis=1), (sight * z).sum(axis=1)])
    unsigned = np.c_[free, np.ones_like(free), ~has_up & ~has_sight]
    return np.stack([x, np.cross(z, x), z], axis=1), unsigned, np.c_[has_up, has_sight, seen_from]


def signed(points: Tensor, unsigned: Tensor) -> Tensor:
    """Each `unsigned` axis turned towards the points' longer tail."""
    backwards = unsigned & ((points * points.abs()).sum(1) < 0)
    return torch.where(backwards[:, None], -points, points)
