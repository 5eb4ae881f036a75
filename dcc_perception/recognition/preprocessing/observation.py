"""One object's input, checked, sampled and posed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.points import MIN_POINTS, TOO_FEW_POINTS, as_points, subsample, valid_rows
from dcc_perception.model.view import View
from dcc_perception.recognition.preprocessing.sampling import Sample, Sampler, sampler_of
from dcc_perception.recognition.preprocessing.view import canonical_view
from dcc_perception.recognition.workers import Workers

# No object is this large or small (as root-mean-square radius), so the unit must be wrong.
_PLAUSIBLE_METRES = (0.001, 3.0)
# Samples this far apart may not lie on a surface. A patch's thinnest direction then tells:
# it holds under 0.09 of the spread in real scans, and over 0.17 in noise.
_LOOSE, _THICK = 0.15, 0.16
_MOST_POINTS, _PATCHES, _PATCH_POINTS = 2048, 48, 24
_NO_SHAPE = "the points lie in a few spots, or too far out to measure"


@dataclass(frozen=True)
class Observation:
    rows: int  # in the input
    valid: Ints
    points: Floats  # the valid ones
    up: Floats | None
    viewpoint: Floats | None
    sample: Sample | None = None
    view: View | None = None
    warning: str | None = None  # why there is no view
    metric: bool = True


def observe(
    cloud: ArrayLike, up: Floats | None, viewpoint: Floats | None, *, metric: bool, samples: int
) -> Observation:
    return next(observe_many([cloud], up, viewpoint, Workers(1), metric=metric, samples=samples))


def observe_many(
    clouds: Sequence[ArrayLike],
    up: Floats | None,
    viewpoint: Floats | None,
    workers: Workers,
    *,
    metric: bool,
    samples: int,
) -> Iterator[Observation]:
    """The helpers take each object's farthest points while the next is checked."""

    def checked(cloud: ArrayLike) -> tuple[tuple[Observation, Sampler | None], Sampler | None]:
        everything = as_points(cloud)
        valid = np.flatnonzero(valid_rows(everything))
        points = everything if len(valid) == len(everything) else everything[valid]
        sampler = sampler_of(points, samples, scanned=metric, viewpoint=viewpoint)
        return (Observation(len(everything), valid, points, up, viewpoint, metric=metric), sampler), sampler

    for (seen, sampler), farthest in workers.run(
        clouds, checked, lambda own: own.farthest() if own else None
    ):
        if sampler and farthest is not None:
            yield _posed(seen, sampler.sample(farthest))
        else:
            yield replace(seen, warning=TOO_FEW_POINTS if len(seen.points) < MIN_POINTS else _NO_SHAPE)


def _posed(seen: Observation, sample: Sample) -> Observation:
    view = canonical_view(sample, seen.up, seen.viewpoint)
    if seen.metric and not _PLAUSIBLE_METRES[0] < view.scale < _PLAUSIBLE_METRES[1]:
        return replace(
            seen,
            warning=f"an object {np.ptp(sample.points, axis=0).max():.3g} m across is implausible; "
            "if the points are not in metres, set `scale` (0.001 for millimetres)",
        )
    is_sparse = sample.spacing > _LOOSE * view.scale or len(seen.points) < len(sample.points)
    if seen.metric and is_sparse and _fills_a_volume(seen.points):
        return replace(seen, warning="the points fill a volume, as noise does; a depth camera sees surfaces")
    return replace(seen, sample=sample, view=view)


def _fills_a_volume(points: Floats) -> bool:
    some = subsample(points, _MOST_POINTS).astype(float).clip(-1e15, 1e15)
    middles = subsample(some, _PATCHES)
    patches = some[KDTree(some).query(middles, k=min(_PATCH_POINTS, len(some) // 4))[1]]
    patches -= patches.mean(axis=1, keepdims=True)
    spreads = np.linalg.eigvalsh(patches.swapaxes(1, 2) @ patches)
    return bool(np.mean(spreads[:, 0] / (spreads.sum(axis=1) + 1e-30)) > _THICK)
