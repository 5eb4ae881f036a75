"""Draws generated scans beside real ones: `python -m training.contact_sheet sheet.png --scans DIR`."""

from pathlib import Path

import numpy as np

from dcc_perception.files import check_output
from dcc_perception.geometry.vectors import UP
from dcc_perception.outputs.pictures import panel, sheet
from training import command
from training.datasets.real import read_scans
from training.generate import generate_shard
from training.recipe import DataRecipe
from training.shapes.shape import PARTS


def contact_sheet(
    out: Path,
    /,
    classes: tuple[str, ...] = ("mug", "bowl", "can", "bottle", "box"),
    scans: Path | None = None,
    each: int = 4,
) -> None:
    """One row a class. Real clouds come from the tune split, and are grey: they have no part labels."""
    check_output(out, ".png")
    real = list(read_scans(scans, "tune")) if scans else []
    panels = []
    for name in classes:
        clouds = generate_shard(DataRecipe(chimeras=0, clutter=0), 0, 2 * each, [name])
        own = [scan for scan in real if scan.expected == name]
        own = own[:: max(1, len(own) // each)][:each]
        generated = list(zip(clouds["points"], clouds["labels"], clouds["viewpoint"], strict=True))
        for points, labels, seen_from in generated[len(own) :]:
            viewpoint = None if np.isnan(seen_from[0]) else seen_from
            panels.append(panel(points.astype(float), labels, PARTS, [f"generated {name}"], UP, viewpoint))
        for scan in (scan.thinned(512) for scan in own):
            grey = np.full(len(scan.points), -1)
            panels.append(panel(scan.points, grey, PARTS, [f"real {name}"], scan.up, scan.viewpoint))
    sheet(panels, 2 * each).save(out)


if __name__ == "__main__":
    command.run(contact_sheet, __doc__)
