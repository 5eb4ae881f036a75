"""Trains the network that joins the segmenter's pieces: `python -m training.segmenter.joiner OUT`.

It learns from the errors of one segmenter, so train it again for new weights.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from rich.progress import track

from dcc_perception.arrays import Floats, Ints
from dcc_perception.files import check_output
from dcc_perception.model.runners import segmenter_runner
from dcc_perception.segmentation.features import features_of
from dcc_perception.segmentation.grouping import ROUNDS, predict
from dcc_perception.segmentation.joining import MIN_CHANCE, merged, owners, pairs_of
from dcc_perception.segmentation.pieces import Pieces, cut
from training import command
from training.perceptron import fit_perceptron
from training.segmenter.batches import draw_crop
from training.segmenter.store import SIZE, ViewRecipe, stored_views
from training.worlds import Kind

_HIDDEN, _NOISE = (64, 32), 0.15
_WORTH_JOINING = 150  # pixels; smaller pieces are many and matter less, so only some are kept
_PUT_OFF = 0.3  # the share of pieces that wait for a later round, as they do under an unsure judge


def judged_pairs(pieces: Pieces, counts: Ints, rng: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
    """In each round, the pairs' features, and the chance that a pixel of each is on one object.

    `counts` is `[pieces, labels]`, in pixels.
    """
    for _ in range(ROUNDS):
        larger, smaller, features = pairs = pairs_of(pieces)
        sizes = counts.sum(axis=1)
        shares = counts[:, Kind.OBJECT :] / sizes[:, None]
        on_objects = shares.sum(axis=1)
        same = (shares[larger] * shares[smaller]).sum(axis=1)
        same /= (on_objects[larger] * on_objects[smaller]).clip(min=0.5)
        kept = np.maximum(on_objects[larger], on_objects[smaller]) > 0.5
        kept &= rng.random(len(same)) < np.sqrt(sizes[smaller] / _WORTH_JOINING)
        yield features[kept], same[kept].astype(np.float32)

        ready = (same > 0.5) & (rng.random(len(sizes)) > _PUT_OFF)[smaller]
        touching = pieces.contacts[0, larger, smaller] > 0
        owner = owners(len(sizes), pairs, ready * (MIN_CHANCE + rng.random(len(same)) + touching))
        if owner.max() + 1 == len(sizes):
            return
        pieces, counts = merged(pieces, owner), np.eye(owner.max() + 1, dtype=int)[owner].T @ counts


def train(
    out: Path,
    /,
    weights: Path | None = None,
    views: int = 9000,
    seed: int = 0,
    cache: Path = Path("runs/cache"),
) -> None:
    """
    Args:
        weights: The segmenter, if not the shipped one.
        cache: Where generated views are kept.
    """
    check_output(out, ".safetensors")
    torch.set_num_threads(1)
    runner, rng = segmenter_runner(weights=weights), np.random.default_rng(0)
    rows: list[tuple[Floats, Floats]] = []
    for record in track(stored_views(ViewRecipe(views, seed), cache), "Cutting views"):
        crop, label = draw_crop(record, SIZE, 1, rng)
        features = features_of(*crop)
        if pieces := cut(predict(runner, features), features):
            shape = (int(pieces.ids.max()) + 1, int(label.max()) + 1)
            cells = np.ravel_multi_index((pieces.ids[features.valid], label[features.valid]), shape)
            rows += judged_pairs(pieces, np.bincount(cells, minlength=np.prod(shape)).reshape(shape)[1:], rng)
    pairs, same = map(np.concatenate, zip(*rows, strict=True))
    fit_perceptron(pairs, same, _HIDDEN, _NOISE, out)


if __name__ == "__main__":
    command.run(train, __doc__)
