"""Runs the tiny networks that judge a row of features: a grasp, a segment, or a pair of pieces."""

from functools import cache

import numpy as np
from safetensors.numpy import load_file

from dcc_perception.arrays import Floats
from dcc_perception.resources import shipped


@cache
def _layers(weights: str) -> list[tuple[Floats, Floats]]:
    tensors = load_file(shipped(weights))
    return [(tensors[f"weight{layer}"], tensors[f"bias{layer}"]) for layer in range(len(tensors) // 2)]


def chances(weights: str, features: Floats) -> Floats:
    """`weights` names a shipped file."""
    *hidden, (last, offset) = _layers(weights)
    for weight, bias in hidden:
        features = features @ weight
        features += bias
        np.maximum(features, 0, out=features)
    return logistic((features @ last + offset)[:, 0])


def logistic(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits.clip(-30, 30)))
