"""From the network's maps to instances: cut into pieces, join them, and keep what is believed."""

import numpy as np

from dcc_perception.arrays import Ints
from dcc_perception.model.perceptron import chances
from dcc_perception.model.runners import ArrayStage
from dcc_perception.model.segmenter_maps import Prediction
from dcc_perception.resources import JOINER
from dcc_perception.segmentation.features import Features
from dcc_perception.segmentation.joining import merged, owners, pairs_of
from dcc_perception.segmentation.pieces import ON_AGENT, SIZE, SURENESS, cut

ROUNDS = 2
_MIN_PIXELS, _MIN_SURENESS, _MAX_AGENT = 20, 0.66, 0.5


def predict(runner: ArrayStage, features: Features) -> Prediction:
    maps = runner({"pixels": features.pixels[None], "context": features.context[None]})
    return Prediction(*(maps[name][0] for name in Prediction._fields))


def group(prediction: Prediction, features: Features) -> Ints:
    """Each pixel's instance from 1, or 0."""
    pieces = cut(prediction, features)
    if pieces is None:
        return np.zeros(features.valid.shape, np.uint16)
    instance: Ints = np.arange(pieces.sums.shape[1])
    for _ in range(ROUNDS):
        pairs, count = pairs_of(pieces), pieces.sums.shape[1]
        owner = owners(count, pairs, chances(JOINER, pairs.features))
        if owner.max() + 1 == count:
            break
        pieces, instance = merged(pieces, owner), owner[instance]
    sureness, on_agent, sizes = pieces.sums[[SURENESS, ON_AGENT, SIZE]]
    kept = (sizes >= _MIN_PIXELS) & (sureness >= _MIN_SURENESS * sizes) & (on_agent <= _MAX_AGENT * sizes)
    return np.append(0, (np.cumsum(kept) * kept)[instance]).astype(np.uint16).take(pieces.ids)
