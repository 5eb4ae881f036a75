"""Enough of an answer to draw it later, without keeping its frame alive."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.points import subsample
from dcc_perception.outputs.pictures import draw_points, panel
from dcc_perception.scene import Found, Scene

_MAX_POINTS = 6000


@dataclass(frozen=True)
class Snapshot:
    size: int  # points, before thinning
    points: Floats
    part_ids: Ints
    part_names: Sequence[str]
    colours: NDArray[np.uint8] | None
    up: Floats | None
    viewpoint: Floats | None

    @classmethod
    def of(cls, scene: Scene, found: Found) -> "Snapshot":
        result, pose, colours = found.recognition, scene.pose, found.colours
        rows = subsample(np.arange(len(found.points))[found.valid], _MAX_POINTS)
        kept = (
            found.points[rows],
            result.part_ids[rows],
            result.part_names,
            None if colours is None else colours[rows],
        )
        return cls(result.points, *kept, pose.up, pose.viewpoint)

    def panel(self, lines: Sequence[str]) -> Image.Image:
        """Coloured by part, with an inset in the camera's own colours where there are any."""
        picture = panel(self.points, self.part_ids, self.part_names, lines, self.up, self.viewpoint)
        if self.colours is not None:
            picture.paste(draw_points(self.points, self.colours, self.up, self.viewpoint).reduce(3))
        return picture
