"""How likely a grasp is to hold, hidden side and all: a tiny network, trained on simulated views."""

from functools import cache

import numpy as np
from safetensors.numpy import load_file

from dcc_perception.arrays import Floats
from dcc_perception.resources import shipped

WEIGHTS = "models/grasps.safetensors"


@cache
def _layers() -> list[tuple[Floats, Floats]]:
    tensors = load_file(shipped(WEIGHTS))
    return [(tensors[f"weight{layer}"], tensors[f"bias{layer}"]) for layer in range(len(tensors) // 2)]


def chances(features: Floats) -> Floats:
    *hidden, (last, offset) = _layers()
    for weight, bias in hidden:
        features = np.maximum(features @ weight + bias, 0)
    return 1 / (1 + np.exp(-(features @ last + offset)[:, 0].clip(-30, 30)))
