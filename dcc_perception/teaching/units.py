"""Catches a file whose unit is not the metre, before it becomes a class of giants."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError

_UNITS = {"millimetres": 0.001, "centimetres": 0.01, "inches": 0.0254, "metres": 1}
# An object's longest side, in metres. Past the usual lie furniture, and small things in inches.
_USUAL, _POSSIBLE = (0.01, 0.95), (0.004, 2.5)


def check_unit(path: Path, points: Floats, metres: float, warn: Callable[[str], None]) -> None:
    """For a file with no --scale. `metres` are those in its unit, by its own account."""
    length = float(np.ptp(np.percentile(points, (0.5, 99.5), axis=0), axis=0).max())
    size = length * metres
    if _USUAL[0] <= size <= _USUAL[1]:
        return
    choices = [f"--scale {scale} for {unit} ({length * scale:.3g} m)" for unit, scale in _UNITS.items()]
    cure = ", ".join(choices) if size > _USUAL[1] else "--scale, the metres in one unit"
    message = f"{path}: this makes the object {size:.3g} m across; say its unit with {cure}"
    if not _POSSIBLE[0] <= size <= _POSSIBLE[1]:
        raise DccError(message)
    warn(message)
