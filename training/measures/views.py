"""Simulated single views of generated objects, with the whole shapes that they were taken of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.recognition.prior import PartPrior
from training.camera import BACKGROUND, Camera, Scan
from training.generate import AGAINST_A_WALL
from training.objects import tipping
from training.shapes import BUILDERS
from training.shapes.shape import Dice, Shape

_MIN_POINTS = 90
_LOOSE_MASKS = 0.2


@dataclass(frozen=True)
class SimulatedView:
    """The shape rests on a table at z = 0."""

    name: str
    shape: Shape
    scan: Scan

    @property
    def size(self) -> Floats:
        """The long, the short and the vertical side."""
        x, y, z = np.ptp(self.shape.vertices, axis=0)
        return np.array([max(x, y), min(x, y), z])


def simulated_views(seed: str, prior: PartPrior, names: Sequence[str] = ()) -> Iterator[SimulatedView]:
    """Each class in turn, without end, posed and scanned with the faults that training clouds have."""
    dice, tipped = Dice(seed), {entry.name: entry.tipped for entry in prior.classes}
    while True:
        for name in names or BUILDERS:
            shape = BUILDERS[name](dice).transformed(tipping(tipped.get(name, 0), dice)).grounded()
            camera = Camera(shape, dice)
            viewpoint = camera.random_viewpoint(from_front=name in AGAINST_A_WALL)
            scan = camera.scan(viewpoint, bleed=dice.chance(_LOOSE_MASKS))
            on_object = scan.labels != BACKGROUND
            if on_object.sum() >= _MIN_POINTS and on_object.mean() >= 0.65:
                yield SimulatedView(name, shape, scan)
