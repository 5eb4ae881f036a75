"""Cuts scenes into the blocks that a backbone sees."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import fpsample
import numpy as np
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from training.scenes.benchmarks import Settings
from training.scenes.readers import Scene, Source

_MAX_TRIES = 5000
_SWEEPS_IN_MEMORY = 2000
_MIN_POINTS = 32


class Cut(NamedTuple):
    rows: Ints  # into the scene, in farthest-point order
    points: Floats  # metres from the block's middle; indoors, z is from the floor
    inputs: Floats  # 1, the height, and the colour if it is used


def input_size(settings: Settings) -> int:
    return 5 if settings.colour else 2


def thinned(scene: Scene, settings: Settings) -> tuple[Scene, Ints]:
    """One point a cell, and each original point's row in the result."""
    origin = scene.points.min(axis=0)
    cells = ((scene.points - origin) / settings.grid + 1e-3).astype(np.int64)
    keys = np.ravel_multi_index(tuple(cells.T), tuple(cells.max(axis=0) + 1))
    _, kept, row_of = np.unique(keys, return_index=True, return_inverse=True)
    points = scene.points[kept]
    if not settings.outdoors:
        points = points - (*origin[:2], np.percentile(points[:, 2], 0.5))
    colours = None if scene.colours is None else scene.colours[kept]
    return Scene(points.astype(np.float32), colours, scene.labels[kept]), row_of


def members(scene: Scene, middle: Floats, settings: Settings) -> Ints:
    x, y, z = (scene.points[:, axis] - middle[axis] for axis in range(3))
    if settings.outdoors:
        return np.flatnonzero(x * x + y * y + z * z <= settings.radius**2)
    return np.flatnonzero((np.abs(x) <= settings.radius) & (np.abs(y) <= settings.radius))


def cut(scene: Scene, rows: Ints, middle: Floats, settings: Settings, rng: np.random.Generator) -> Cut:
    rows = rng.permutation(rows)[: 2 * settings.points]
    if len(rows) > _MIN_POINTS:
        count = min(settings.points, len(rows))
        rows = rows[fpsample.bucket_fps_kdline_sampling(scene.points[rows], count, h=4, start_idx=0)]
    rows = np.resize(rows, settings.points)
    points = scene.points[rows]
    inputs = [np.ones_like(points[:, :1]), points[:, 2:] / 3]
    if settings.colour and scene.colours is not None:
        inputs.append(scene.colours[rows] / np.float32(128) - 1)
    return Cut(
        rows,
        points - middle * np.array([1, 1, settings.outdoors], np.float32),
        np.concatenate(inputs, axis=1),
    )


def covering(scene: Scene, settings: Settings) -> Iterator[Cut]:
    """Overlapping blocks over the whole scene."""
    rng = np.random.default_rng(0)
    step = settings.radius * (1 if settings.outdoors else 0.5)
    tree = KDTree(scene.points if settings.outdoors else scene.points[:, :2])
    for row in np.unique(np.floor(tree.data / step), axis=0, return_index=True)[1]:
        place = (np.floor(tree.data[row] / step) + 0.5) * step
        rows = tree.query_ball_point(place, settings.radius, p=2 if settings.outdoors else np.inf)
        yield cut(scene, np.array(rows), np.append(place, 0)[:3].astype(np.float32), settings, rng)


class BlockSampler:
    """Random training blocks. The labels of a banned class serve only to throw its blocks away."""

    def __init__(self, sources: Sequence[Source], settings: Settings) -> None:
        self._count, self._settings = len(sources), settings
        remembered = lru_cache(_SWEEPS_IN_MEMORY) if settings.outdoors else cache
        self._scene = remembered(lambda number: thinned(sources[number](), settings)[0])

    def draw(self, rng: np.random.Generator, banned: Collection[int]) -> tuple[Cut, Ints]:
        """A block, turned about the vertical, and its labels."""
        for _ in range(_MAX_TRIES):
            scene = self._scene(int(rng.integers(self._count)))
            middle = scene.points[rng.integers(len(scene.points))]
            rows = members(scene, middle, self._settings)
            present = np.flatnonzero(np.bincount(scene.labels[rows] + 1)) - 1
            if len(rows) >= _MIN_POINTS and present.max() >= 0 and not set(present.tolist()) & set(banned):
                block = cut(scene, rows, middle, self._settings, rng)
                angle = rng.uniform(0, 2 * np.pi)
                cos, sin = np.cos(angle), np.sin(angle)
                turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]], np.float32)
                return block._replace(points=block.points @ turn), scene.labels[block.rows].astype(np.int64)
        raise DccError(f"none of {_MAX_TRIES} blocks was free of the unseen classes")
