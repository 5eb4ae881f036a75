"""Doors and drawers from within a robot's reach. Few other scans show a small part on a large object."""

from collections.abc import Iterator, Sequence

import numpy as np

from training.camera import Camera
from training.clouds import Row, facts_of, sampled_row
from training.shapes import BUILDERS
from training.shapes.shape import Dice

FRONT_ODDS = {"storage_furniture": 5, "door": 2.5, "refrigerator": 1, "dishwasher": 0.7, "microwave": 0.8}
_MIN_POINTS, _PRECISE = 3000, 0.45


def front_families(dice: Dice, classes: Sequence[str]) -> Iterator[list[Row]]:
    odds = {name: own for name, own in FRONT_ODDS.items() if name in classes}
    while True:
        name, rows = dice.pick(**odds), []
        shapes = [BUILDERS[name](each).grounded() for each in dice.siblings()]
        for shape in shapes if "handle" in shapes[0].parts or dice.chance(0.4) else ():
            camera = Camera(shape, dice, precise=_PRECISE)
            viewpoint = camera.random_viewpoint(from_front=True, near=True)
            share = dice.choice([1, 1, dice(0.3, 0.9)])
            scan = camera.scan(viewpoint, bleed=dice.chance(0.1), share=share, whole=True, fine=True)
            if len(scan.points) > _MIN_POINTS and (row := sampled_row(scan.points, scan.labels, viewpoint)):
                rows.append(row | facts_of(name, shape, np.eye(3), 0.0))
        yield rows
