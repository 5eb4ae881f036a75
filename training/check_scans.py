"""Writes the scans that `dcc classes --check` tries a prior on: `python -m training.check_scans`."""

from itertools import count, islice
from pathlib import Path

import numpy as np

from dcc_perception.recognition.prior import load_prior
from dcc_perception.resources import CHECK_SCANS
from dcc_perception.results import UNKNOWN
from training import command
from training.camera import Camera, Scan
from training.objects import INVENTED, invented_name
from training.shapes import BUILDERS
from training.shapes.clutter import clutter
from training.shapes.invented import invent
from training.shapes.shape import PARTS, Dice, Shape

SCANS_A_CLASS, SCANS_OF_CLUTTER = 8, 120
POINTS = 768
_SMALL = 0.15  # metres


def stranger(dice: Dice) -> Shape:
    """A thing that could pass for no shipped class."""
    shipped = load_prior(None, PARTS).classes
    # Small lumps are common on a table, and a taught class takes them most easily.
    kind = dice.pick(clutter=1, lump=2, any=2)
    while kind != "clutter":
        shape = invent(dice, list(BUILDERS)).instance(dice)
        is_lump = shape.parts == {"lump"} and np.ptp(shape.vertices, axis=0).max() < _SMALL
        if invented_name(shape, shipped) == INVENTED and (is_lump or kind == "any"):
            return shape
    return clutter(dice)


def scan_of(name: str, number: int) -> Scan:
    dice = Dice(f"check {name} {number}")
    camera = Camera(BUILDERS.get(name, stranger)(dice).grounded(), dice)
    return camera.scan(camera.random_viewpoint(from_front=True), bleed=False)


def main() -> None:
    rng, names, clouds, viewpoints = np.random.default_rng(0), [], [], []
    for name, wanted in (dict.fromkeys(BUILDERS, SCANS_A_CLASS) | {UNKNOWN: SCANS_OF_CLUTTER}).items():
        scans = (scan_of(name, number) for number in count())
        for scan in islice((scan for scan in scans if len(scan.points) >= POINTS // 4), wanted):
            centre = scan.points.mean(axis=0)
            names.append(name)
            clouds.append(rng.permutation(scan.points)[:POINTS] - centre)
            viewpoints.append(scan.viewpoint - centre)
    np.savez_compressed(
        Path(__file__).parents[1] / CHECK_SCANS,
        points=np.concatenate(clouds).astype(np.float16),
        offsets=np.cumsum([0, *map(len, clouds)]),
        names=names,
        viewpoints=viewpoints,
    )


if __name__ == "__main__":
    command.run(main, __doc__)
