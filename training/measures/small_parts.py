"""Handles on generated drawers and doors, seen from the front within a robot's reach.

python -m training.measures.small_parts [--model MODEL]
"""

from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np

from dcc_perception.arrays import Floats, Mask
from dcc_perception.evaluation.metrics import share
from dcc_perception.geometry.vectors import UP
from dcc_perception.recognizer import Recognizer
from training import command
from training.measures.report import Section, print_section
from training.physics.camera import render
from training.shapes import BUILDERS
from training.shapes.shape import PARTS, Dice
from training.worlds.sight import camera_pose

CLASSES = ("storage_furniture", "door", "storage_furniture", "refrigerator", "dishwasher", "microwave")
_VISIBLE = 50  # pixels
_ON_THE_HANDLE = 0.5
_NOISE = 0.0006  # metres at 0.6 m, and so 4 mm at 1.5 m


def fronts(seed: str) -> Iterator[tuple[str, Floats, Mask, Floats]]:
    """Each one's class, its points, which of them lie on a handle, and the viewpoint."""
    dice = Dice(seed)
    for number in count():
        name = CLASSES[number % len(CLASSES)]
        shape = BUILDERS[name](dice).grounded()
        low, high = shape.vertices.min(axis=0), shape.vertices.max(axis=0)
        pose = camera_pose((0, low[1], high[2] / 2), dice(-35, 35), dice(0, 35), dice(0.8, 1.8))
        frame = render([shape], pose, dice.numpy(), _NOISE)
        rows = np.flatnonzero(frame.ids)
        yield name, frame.points(rows), frame.parts.take(rows) == PARTS.index("handle"), pose[:3, 3]


def measure_small_parts(recognizer: Recognizer, views: int, seed: str = "fronts") -> Section:
    """A reported handle is true if half its points lie on one."""
    found: dict[str, list[bool]] = {name: [] for name in CLASSES}
    true, invented = list[bool](), list[bool]()
    for name, points, is_handle, viewpoint in islice(fronts(seed), views):
        parts = recognizer.recognize(points, UP, viewpoint).parts
        hits = [is_handle[part.rows].mean() >= _ON_THE_HANDLE for part in parts if part.name == "handle"]
        true += hits
        if is_handle.sum() >= _VISIBLE:
            found[name].append(any(hits))
        elif not is_handle.any():
            invented.append(bool(hits))
    return Section(
        {
            "views whose visible handle is found": share([hit for own in found.values() for hit in own]),
            **{f"those of {name}": share(own) for name, own in found.items()},
            "reported handles that are true": share(true),
            "views with no handle that are given one": share(invented),
        }
    )


def main(model: Path | None = None, views: int = 300, seed: str = "fronts") -> None:
    print_section("drawers and doors", measure_small_parts(Recognizer(model, device="cpu"), views, seed))


if __name__ == "__main__":
    command.run(main, __doc__)
