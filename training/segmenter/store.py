"""Generated views, kept on disk in shards: making one takes longer than learning from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rich.progress import track

from dcc_perception.files import whole_or_nothing
from training.shapes.shape import Dice
from training.worlds import Kind, View, generate_world, views_of

SIZE = (240, 320)
DEPTH_UNIT = 0.0002  # metres
# A label is a pixel's `Kind`; the objects count on from `Kind.OBJECT`.
RECORD = np.dtype(
    [("depth", "u2", SIZE), ("colour", "u1", (*SIZE, 3)), ("label", "u1", SIZE), ("K", "f4", (3, 3))]
)
_VIEWS_OF_A_WORLD, _SHARD = 3, 150
_LEAST_DEPTH = 0.1  # of the pixels


@dataclass(frozen=True)
class ViewRecipe:
    views: int = 15_000
    """Each takes 0.46 MB of the cache."""
    seed: int = 0


def stored_views(recipe: ViewRecipe, cache: Path) -> list[np.void]:
    """`RECORD`s, mapped from the cache. What it lacks is generated first."""
    cache.mkdir(parents=True, exist_ok=True)
    records: list[np.void] = []
    for start in track(range(0, recipe.views, _SHARD), "views"):
        count = min(_SHARD, recipe.views - start)
        path = cache / f"views_{recipe.seed}_{start}_{count}.npy"
        if not path.exists():
            with whole_or_nothing(path) as draft:
                np.save(draft, _generate(Dice(f"{recipe.seed}/{start}"), count))
        records += list(np.load(path, mmap_mode="r"))
    return records


def _generate(dice: Dice, count: int) -> NDArray[np.void]:
    records = np.zeros(count, RECORD)
    for row, view in enumerate(islice(_views(dice), count)):
        label = view.kind + (view.kind == Kind.OBJECT) * view.instance
        records[row] = np.round(view.depth / DEPTH_UNIT), view.colour, label, view.intrinsics
    return records


def _views(dice: Dice) -> Iterator[View]:
    while True:
        for view in islice(views_of(generate_world(dice), dice, SIZE), _VIEWS_OF_A_WORLD):
            if np.count_nonzero(view.depth) > _LEAST_DEPTH * view.depth.size:
                yield view
