"""From the network's maps to instances: cut into pieces, join them, and keep what is believed."""

from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.model.perceptron import chances
from dcc_perception.model.runners import ArrayStage
from dcc_perception.model.segmenter_maps import Prediction
from dcc_perception.resources import JOINER, WHOLENESS
from dcc_perception.segmentation.features import Features
from dcc_perception.segmentation.joining import merged, owners, pairs_of, wholeness_features
from dcc_perception.segmentation.pieces import ON_AGENT, SIZE, SURENESS, Pieces, cut

ROUNDS = 2
_MIN_PIXELS, _MIN_SURENESS, _MAX_AGENT = 20, 0.66, 0.5


class Instances(NamedTuple):
    ids: Ints  # each pixel's, from 1; or 0
    wholeness: Floats  # each one's chance of being one whole object


def predict(runner: ArrayStage, features: Features) -> Prediction:
    maps = runner({"pixels": features.pixels[None], "context": features.context[None]})
    return Prediction(*(maps[name][0] for name in Prediction._fields))


def group(prediction: Prediction, features: Features) -> Instances:
    pieces = cut(prediction, features)
    if pieces is None:
        return Instances(np.zeros(features.valid.shape, np.uint16), np.zeros(0))
    ids, traits = joined(pieces)
    return Instances(ids, chances(WHOLENESS, traits))


def joined(pieces: Pieces) -> tuple[Ints, Floats]:
    """Each pixel's instance, and each instance's `wholeness_features`."""
    instance: Ints = np.arange(pieces.sums.shape[1])
    for _ in range(ROUNDS):
        pairs, count = pairs_of(pieces), pieces.sums.shape[1]
        owner = owners(count, pairs, chances(JOINER, pairs.features))
        if owner.max() + 1 == count:
            break
        pieces, instance = merged(pieces, owner), owner[instance]
    sureness, on_agent, sizes = pieces.sums[[SURENESS, ON_AGENT, SIZE]]
    kept = (sizes >= _MIN_PIXELS) & (sureness >= _MIN_SURENESS * sizes) & (on_agent <= _MAX_AGENT * sizes)
    numbers = np.append(0, (np.cumsum(kept) * kept)[instance]).astype(np.uint16)
    return numbers.take(pieces.ids), wholeness_features(pieces)[kept]
