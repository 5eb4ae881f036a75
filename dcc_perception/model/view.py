"""What the model is given of an object."""

from dataclasses import dataclass

import numpy as np

from dcc_perception.arrays import Floats

CONTEXT_SIZE = 4


@dataclass(frozen=True)
class View:
    """A sample in the network's frame: unit spread, z up when gravity is known."""

    points: Floats
    context: Floats  # gravity known; viewpoint known; the viewpoint's x and z
    scale: float  # metres to one unit


def pack(view: View, *, metric: bool) -> Floats:
    """An object as one row, so that a batch is one upload."""
    return np.concatenate((view.points.ravel(), view.context, (np.log(view.scale), metric)), dtype=np.float32)
