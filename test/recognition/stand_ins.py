"""As much of a model and a judgement as one term of the score reads."""

from collections import defaultdict
from types import SimpleNamespace

import numpy as np

from dcc_perception.model.output import NetworkOutput
from dcc_perception.model.weights import Architecture
from dcc_perception.recognition.judgement import Judgement


def model_of(part_names=(), kinds=()):
    """Every term weighs 1."""
    weights = defaultdict(lambda: 1.0)
    return SimpleNamespace(
        architecture=Architecture(part_names, kinds=kinds), score_weights=(weights, weights)
    )


def judgement_of(prior, *, metric=True, scale=1.0, **outputs):
    seen = SimpleNamespace(metric=metric, view=SimpleNamespace(scale=scale))
    return Judgement(
        seen, prior, NetworkOutput(*[np.zeros(0)] * len(NetworkOutput._fields))._replace(**outputs)
    )
