"""One object's input, checked, sampled and posed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.points import MIN_POINTS, TOO_FEW_POINTS, as_points, subsample, valid_rows
from dcc_perception.model.view import View
from dcc_perception.recognition.preprocessing.sampling import Sample, sample_object
from dcc_perception.recognition.preprocessing.view import canonical_view

# No object is this large or small (as root-mean-square radius), so the unit must be wrong.
_PLAUSIBLE_METRES = (0.001, 3.0)
# Samples this far apart may not lie on a surface. A patch's thinnest direction then tells:
# it holds under 0.09 of the spread in real scans, and over 0.17 in noise.
_LOOSE, _THICK = 0.15, 0.16
_MOST_POINTS, _PATCHES, _PATCH_POINTS = 2048, 48, 24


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
    everything = as_points(cloud)
    valid = np.flatnonzero(valid_rows(everything))
    points = everything if len(valid) == len(everything) else everything[valid]

    def unjudged(warning: str) -> Observation:
        return Observation(len(everything), valid, points, up, viewpoint, warning=warning)

    if len(points) < MIN_POINTS:
        return unjudged(TOO_FEW_POINTS)
    sample = sample_object(points, samples, scanned=metric, viewpoint=viewpoint)
    if sample is None:
        return unjudged("the points lie in a few spots, or too far out to measure")
    view = canonical_view(sample, up, viewpoint)
    if metric and not _PLAUSIBLE_METRES[0] < view.scale < _PLAUSIBLE_METRES[1]:
        return unjudged(
            f"an object {np.ptp(sample.points, axis=0).max():.3g} m across is implausible; "
            "if the points are not in metres, set `scale` (0.001 for millimetres)"
        )
    if metric and (sample.spacing > _LOOSE * view.scale or len(points) < samples) and _fills_a_volume(points):
        return unjudged("the points fill a volume, as noise does; a depth camera sees surfaces")
    return Observation(len(everything), valid, points, up, viewpoint, sample, view, metric=metric)


def _fills_a_volume(points: Floats) -> bool:
    some = subsample(points, _MOST_POINTS).astype(float).clip(-1e15, 1e15)
    middles = subsample(some, _PATCHES)
    patches = some[KDTree(some).query(middles, k=min(_PATCH_POINTS, len(some) // 4))[1]]
    patches -= patches.mean(axis=1, keepdims=True)
    spreads = np.linalg.eigvalsh(patches.swapaxes(1, 2) @ patches)
    return bool(np.mean(spreads[:, 0] / (spreads.sum(axis=1) + 1e-30)) > _THICK)
