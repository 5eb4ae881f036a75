"""Trains the network that joins the segmenter's pieces: `python -m training.segmenter.joiner OUT`.

It learns from the errors of one segmenter, so train it again for new weights.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.files import check_output
from dcc_perception.segmentation.grouping import ROUNDS
from dcc_perception.segmentation.joining import MIN_CHANCE, merged, owners, pairs_of
from dcc_perception.segmentation.pieces import Pieces
from training import command
from training.perceptron import fit_perceptron
from training.segmenter.cuts import cut_views, shared_pixels
from training.segmenter.store import ViewRecipe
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
    rng, rows = np.random.default_rng(0), list[tuple[Floats, Floats]]()
    for pieces, labels in cut_views(ViewRecipe(views, seed), weights, cache, rng):
        rows += judged_pairs(pieces, shared_pixels(pieces.ids, labels)[1:], rng)
    pairs, same = map(np.concatenate, zip(*rows, strict=True))
    fit_perceptron(pairs, same, _HIDDEN, _NOISE, out)


if __name__ == "__main__":
    command.run(train, __doc__)
