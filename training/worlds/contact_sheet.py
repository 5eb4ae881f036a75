"""Draws generated views: `python -m training.worlds.contact_sheet sheet.png`.

Each shows its colour, the slopes of its depth, and its labels: objects in colours, supports light grey,
other scenery dark grey, and people and robots white.
"""

from pathlib import Path

import numpy as np
from PIL import Image

from dcc_perception.arrays import Floats, Ints
from dcc_perception.files import check_output
from training import command
from training.shapes.shape import Dice
from training.worlds import Kind, View, generate_world, views_of

_GREYS = np.array([50, 120, 255, 0], np.uint8)  # by kind
_COLOURS = np.random.default_rng(0).integers(40, 256, (256, 3), np.uint8)


def slope_picture(depth: Floats, focal: float) -> Ints:
    """Black where there is no depth."""
    down, across = np.gradient(np.log(np.where(depth > 0, depth, np.nan)) * focal)
    normals = np.stack([across, down, np.ones_like(down)], axis=-1)
    return np.nan_to_num(128 + 127 * normals / np.linalg.norm(normals, axis=-1, keepdims=True)).astype(
        np.uint8
    )


def _panel(view: View) -> Ints:
    labels = np.where((view.kind == Kind.OBJECT)[..., None], _COLOURS[view.instance], _GREYS[view.kind, None])
    return np.hstack([view.colour, slope_picture(view.depth, view.intrinsics[0, 0]), labels])


def contact_sheet(
    out: Path, /, site: str | None = None, arrangement: str | None = None, rows: int = 6, seed: int = 0
) -> None:
    check_output(out, ".png")
    dice = Dice(seed)
    panels = [_panel(next(views_of(generate_world(dice, site, arrangement), dice))) for _ in range(2 * rows)]
    Image.fromarray(np.hstack([np.vstack(panels[:rows]), np.vstack(panels[rows:])])).save(out)


if __name__ == "__main__":
    command.run(contact_sheet, __doc__)
