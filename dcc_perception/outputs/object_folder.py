"""Saves objects as cloud files, for `dcc predict` and for labelling their parts."""

import re
from itertools import count
from pathlib import Path

from dcc_perception.geometry.vectors import standing
from dcc_perception.inputs.cloud_files import write_cloud
from dcc_perception.outputs.palette import colour_table
from dcc_perception.scene import Found, Scene


class ObjectFolder:
    def __init__(self, path: Path) -> None:
        path.mkdir(parents=True)
        self._path, self._numbers = path, count(1)

    def add(self, scene: Scene, found: Found) -> Path | None:
        """Coloured by part, with z up and the camera at the origin, as far as those are known."""
        result, pose = found.recognition, scene.pose
        if not result.points:
            return None
        points = found.points[found.valid] - (0 if pose.viewpoint is None else pose.viewpoint)
        name = re.sub(r"\W+", "_", result.label)[:60]
        if pose.up is None:
            name += "_no_gravity"
        else:
            points = standing(points, pose.up)
        path = self._path / f"{next(self._numbers):06}_{name}.ply"
        write_cloud(path, points, colour_table(result.part_names)[result.part_ids[found.valid]])
        return path
