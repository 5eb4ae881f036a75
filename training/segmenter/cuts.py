"""Generated views as the segmenter cuts them, for the tiny networks that judge its pieces."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from rich.progress import track

from dcc_perception.arrays import Ints
from dcc_perception.model.runners import segmenter_runner
from dcc_perception.segmentation.features import features_of
from dcc_perception.segmentation.grouping import predict
from dcc_perception.segmentation.pieces import Pieces, cut
from training.segmenter.batches import draw_crop
from training.segmenter.store import SIZE, ViewRecipe, stored_views


def cut_views(
    recipe: ViewRecipe, weights: Path | None, cache: Path, rng: np.random.Generator
) -> Iterator[tuple[Pieces, Ints]]:
    """With each pixel's true label, which is negative where it has no depth."""
    torch.set_num_threads(1)
    runner = segmenter_runner(weights=weights)
    for record in track(stored_views(recipe, cache), "Cutting views"):
        crop, label = draw_crop(record, SIZE, 1, rng)
        features = features_of(*crop)
        if pieces := cut(predict(runner, features), features):
            yield pieces, np.where(features.valid, label.astype(int), -1)


def shared_pixels(ids: Ints, labels: Ints) -> Ints:
    """`[ids, labels]`, each from 0."""
    shape, valid = (int(ids.max()) + 1, int(labels.max()) + 1), labels >= 0
    cells = np.ravel_multi_index((ids[valid], labels[valid]), shape)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
