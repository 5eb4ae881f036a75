"""Spreads a fixed number of samples over an object, and leaves repeats, strays and distant blobs out."""

from dataclasses import dataclass

import fpsample
import numpy as np
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.points import MIN_POINTS
from dcc_perception.geometry.vectors import lengths
from dcc_perception.geometry.voxels import VoxelGrid
from dcc_perception.recognition.preprocessing.relief import MOST_SAMPLES, relief_rows

_CANDIDATES = 2048
_JITTER = np.random.default_rng(0).random(_CANDIDATES)
_FILL_NEIGHBOURS = 6
_CORE_SHARE = 0.85
# A handle that the camera left detached lies well within twice the body's reach.
_BLOB_GAP = 2.0
# Unrelated numbers, so that distinct points get distinct keys, and distinct cells nearly so.
_POINT_KEY = np.array([1.0, np.pi, np.e**2])
_HASHED, _HASHES, _MIDDLE = VoxelGrid((1, 37, 1381), 2**31), 2**15, 2**20
# A cell this many mean spacings wide holds about ten points of a surface.
_STRAY_CELL = 9.0
_MOST_STRAYS = 0.25
_TOO_COARSE, _DENSE = 0.016, 3000  # metres between samples; and points, enough to show what those miss


@dataclass(frozen=True)
class Sample:
    """Farthest-point samples in order, so that every prefix covers the object too.

    On a large object, the last few are of what stands out of its surfaces.
    """

    rows: Ints  # into the input
    points: Floats  # [samples, 3], metres from `centre`
    centre: Floats
    covariance: Floats  # of the dense core, which mask bleed barely moves
    spacing: float  # no point of the object is much farther than this from a sample


@dataclass(frozen=True)
class Sampler:
    """An object's points, made ready for sampling."""

    points: Floats
    rows: Ints  # of those that may be taken
    offsets: Floats  # [rows, 3], from `centre`
    centre: Floats
    covariance: Floats
    count: int
    scanned: bool
    viewpoint: Floats | None

    def farthest(self) -> Ints:
        """Most of the work. It frees the GIL, so another thread can do it."""
        return fpsample.bucket_fps_kdline_sampling(self.offsets, self.count, h=4, start_idx=0)

    def sample(self, farthest: Ints) -> Sample:
        points, centre, chosen = self.points, self.centre, farthest.astype(np.intp)
        rows, samples = self.rows[chosen], self.offsets.take(chosen, axis=0)
        spacing = _spacing(samples, self.covariance)
        if self.scanned and spacing > _TOO_COARSE and len(points) > _DENSE and self.count > 4 * MOST_SAMPLES:
            raised = relief_rows(points, centre, samples, spacing, self.viewpoint)
            last = self.count - len(raised)
            spacing = _spacing(samples[:last], self.covariance)
            rows[last:], samples[last:] = raised, points[raised] - centre
        return Sample(rows, samples, centre, self.covariance, spacing)


def sample_object(
    points: Floats, count: int, *, scanned: bool = True, viewpoint: Floats | None = None
) -> Sample | None:
    """`count` samples of the valid `points`; None if they have no shape. Only a scan has strays."""
    sampler = sampler_of(points, count, scanned=scanned, viewpoint=viewpoint)
    return sampler.sample(sampler.farthest()) if sampler else None


def sampler_of(points: Floats, count: int, *, scanned: bool, viewpoint: Floats | None) -> Sampler | None:
    rows, candidates = _candidates(points)
    if len(rows) < MIN_POINTS:
        return None
    core = np.ones(len(rows), bool)
    last = int(len(rows) * _CORE_SHARE)
    for round_ in range(4):
        centre = candidates @ core / core.sum()
        offsets = candidates - centre[:, None]
        distance = np.einsum("ij,ij->j", offsets, offsets)
        if round_ < 3:
            core = distance <= np.partition(distance, last)[last]
    covariance = offsets * core @ offsets.T / core.sum()
    if not 1e-14 < np.trace(covariance) < 1e20:
        return None

    near = _in_company(offsets, np.trace(covariance)) if scanned else np.arange(len(rows))
    near = near[distance[near] <= _reach(np.sqrt(distance[near])) ** 2]
    kept = offsets.take(near, axis=1).T
    if len(near) < count:
        kept, sources = _filled_in(kept, 2 * count)
        near = near[sources]
    return Sampler(points, rows[near], kept, centre, covariance, count, scanned, viewpoint)


def _spacing(samples: Floats, covariance: Floats) -> float:
    gap = lengths(samples[:-1] - samples[-1]).min()
    return max(float(gap), 0.06 * float(np.sqrt(np.trace(covariance) * 512 / len(samples))))


def _filled_in(points: Floats, count: int) -> tuple[Floats, Ints]:
    """More points on a sparse surface, between neighbours; and the row that each is nearest to."""
    rng = np.random.default_rng(0)
    neighbours = KDTree(points).query(points, k=_FILL_NEIGHBOURS + 1)[1]
    sources = np.arange(count) % len(points)
    others = neighbours[sources[:, None], rng.integers(1, _FILL_NEIGHBOURS + 1, (count, 2))]
    shares = rng.random((count, 2, 1)) * 0.45 * (np.arange(count) >= len(points))[:, None, None]
    return points[sources] + ((points[others] - points[sources, None]) * shares).sum(axis=1), sources


def _candidates(points: Floats) -> tuple[Ints, Floats]:
    """Some distinct points from all over the input: their rows, and their coordinates as `[3, N]`."""
    rows = _candidate_rows(len(points))
    keys = np.sort(points.take(rows, axis=0).clip(-1e15, 1e15) @ _POINT_KEY)
    if (keys[1:] == keys[:-1]).any():
        distinct = np.sort(np.unique(points.clip(-1e15, 1e15) @ _POINT_KEY, return_index=True)[1])
        rows = distinct[_candidate_rows(len(distinct))]
    return rows, points.take(rows, axis=0).T.astype(np.float64, order="C").clip(-1e15, 1e15)


def _in_company(offsets: Floats, variance: float) -> Ints:
    """The points that share a cell with another, on either of two staggered grids.

    Farthest-point sampling would take every stray first, and leave little of the object.
    """
    steps = offsets * (np.sqrt(offsets.shape[1] / variance) / _STRAY_CELL) + _MIDDLE
    company = np.zeros(offsets.shape[1], bool)
    for shift in (0, 0.5):
        cells = _HASHED.cells(steps + shift) & _HASHES - 1
        company |= np.bincount(cells)[cells] > 1
    return np.flatnonzero(company) if company.mean() > 1 - _MOST_STRAYS else np.arange(len(company))


def _candidate_rows(total: int) -> Ints:
    """One row from each equal stretch of the input, off any rhythm that image rows have."""
    if total <= _CANDIDATES:
        return np.arange(total)
    edges = np.arange(_CANDIDATES + 1) * total // _CANDIDATES
    return edges[:-1] + (_JITTER * np.diff(edges)).astype(np.intp)


def _reach(distance: Floats) -> float:
    """Anything farther from the centre than this is another object."""
    outer = np.sort(distance)[len(distance) * 6 // 10 :]
    gaps = np.flatnonzero(outer[1:] > _BLOB_GAP * outer[:-1])
    return float(outer[gaps[0] if len(gaps) else -1] * _BLOB_GAP)
