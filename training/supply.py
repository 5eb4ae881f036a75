"""Generated clouds, cached on disk and handed to training while more are being made."""

import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from dcc_perception import segmentation
from dcc_perception.files import whole_or_nothing
from dcc_perception.recognition import preprocessing
from dcc_perception.resources import DEFAULT_PRIOR, JOINER, SEGMENTER, shipped
from training.clouds import Clouds
from training.command import digest
from training.generate import generate_shard
from training.recipe import DataRecipe

SHARD_SIZE = 500
_NAME = "U24"  # wide enough for every generated name


class Supply:
    """Clouds in a fixed order. Asking for more than have been made waits for them."""

    def __init__(self, first: Clouds, rest: Iterator[Clouds] | None = None, total: int | None = None) -> None:
        self._rest, self._filled = rest or iter(()), len(first["name"])
        self.total = total or self._filled
        self.clouds = first
        if self.total > self._filled:
            self.clouds = {
                key: np.zeros((self.total, *rows.shape[1:]), _NAME if key == "name" else rows.dtype)
                for key, rows in first.items()
            }
            self._filled = 0
            self._store(first)

    def wait_for(self, count: int) -> None:
        while self._filled < count:
            self._store(next(self._rest))

    def _store(self, shard: Clouds) -> None:
        start, self._filled = self._filled, self._filled + len(shard["name"])
        for key, rows in shard.items():
            self.clouds[key][start : self._filled] = rows


def generated(recipe: DataRecipe, cache: Path, workers: int) -> Supply:
    size = min(SHARD_SIZE, recipe.clouds)
    folder = cache / _fingerprint(replace(recipe, clouds=size))
    folder.mkdir(parents=True, exist_ok=True)
    jobs = [(recipe, index, size, folder / f"{index}.npz") for index in range(-(-recipe.clouds // size))]
    shards = _shards(jobs, workers)
    return Supply(next(shards), shards, size * len(jobs))


def load_clouds(recipe: DataRecipe, cache: Path, workers: int) -> Clouds:
    supply = generated(recipe, cache, workers)
    supply.wait_for(supply.total)
    return supply.clouds


def _shards(jobs: list[tuple[DataRecipe, int, int, Path]], workers: int) -> Iterator[Clouds]:
    # Generating yields to training, which has a GPU to keep busy.
    pool = ProcessPoolExecutor(workers, get_context("spawn"), os.nice, (5,))
    try:
        for job, made in [(job, job[-1].exists() or pool.submit(_write_shard, *job)) for job in jobs]:
            if not isinstance(made, bool):
                made.result()
            yield dict(np.load(job[-1]))
    finally:
        pool.shutdown(cancel_futures=True)


def _write_shard(recipe: DataRecipe, index: int, size: int, path: Path) -> None:
    with whole_or_nothing(path) as draft:
        np.savez(draft, **generate_shard(recipe, index, size))


def _fingerprint(recipe: DataRecipe) -> str:
    """Changes with the recipe and all that the generator reads, so a stale shard is never used."""
    here = Path(__file__).parent
    sources = [here / f"{name}.py" for name in ("clouds", "cutouts", "fronts", "generate", "objects")]
    sources += [shipped(DEFAULT_PRIOR), shipped(SEGMENTER), shipped(JOINER)]
    folders = [here / name for name in ("shapes", "camera", "worlds")]
    folders += [Path(package.__path__[0]) for package in (preprocessing, segmentation)]
    for folder in folders:
        sources += sorted(folder.glob("*.py"))
    return digest(repr(recipe).encode(), *(path.read_bytes() for path in sources))
