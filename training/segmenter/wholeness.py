"""Trains the network that says whether a segment is one whole object.

python -m training.segmenter.wholeness OUT

It learns from the errors of the shipped segmenter and joiner, so train it again when either changes.
"""

from pathlib import Path

import numpy as np

from dcc_perception.arrays import Ints, Mask
from dcc_perception.files import check_output
from dcc_perception.segmentation.grouping import joined
from training import command
from training.perceptron import fit_perceptron
from training.segmenter.cuts import cut_views, shared_pixels
from training.segmenter.store import ViewRecipe
from training.worlds import Kind

_HIDDEN, _NOISE, _MIN_IOU = (32,), 0.15, 0.5


def is_whole(ids: Ints, labels: Ints) -> Mask:
    """For each id from 1."""
    shared = shared_pixels(ids, labels)
    either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    return (shared > _MIN_IOU * either)[1:, Kind.OBJECT :].any(axis=1)


def train(out: Path, /, views: int = 3000, cache: Path = Path("runs/cache")) -> None:
    check_output(out, ".safetensors")
    rows = []
    for pieces, labels in cut_views(ViewRecipe(views), None, cache, np.random.default_rng(0)):
        ids, features = joined(pieces)
        rows.append((features, is_whole(ids, labels).astype(np.float32)))
    features, whole = map(np.concatenate, zip(*rows, strict=True))
    fit_perceptron(features, whole, _HIDDEN, _NOISE, out)


if __name__ == "__main__":
    command.run(train, __doc__)
