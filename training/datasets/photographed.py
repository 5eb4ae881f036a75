"""The objects of whole RGB-D frames, each with its frame's colour image."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dcc_perception.arrays import Colours, Ints
from dcc_perception.camera import DepthImage
from dcc_perception.geometry.points import MIN_POINTS
from training.datasets.desks import frames_in
from training.datasets.real import Example


@dataclass(frozen=True)
class Photographed:
    example: Example
    name: str  # the data set's own
    image: Colours  # [height, width, 3]
    rows: Ints  # each point's pixel of the flattened image

    @property
    def colours(self) -> Colours:
        return self.image.reshape(-1, 3)[self.rows]


def read_photographed(folder: Path, split: str) -> Iterator[Photographed]:
    for frame in frames_in(folder, split, colour=True):
        depth = DepthImage(frame["depth"], frame["K"], float(frame["depth_scale"]))
        columns = (frame[key].tolist() for key in ("instance_id", "expected", "instance", "class_name"))
        for number, expected, instance, name in zip(*columns, strict=True):
            rows = depth.with_reading(np.flatnonzero(frame["instance_mask"] == number))
            if expected and len(rows) >= MIN_POINTS:
                key, points = f"{frame['name']}/{number}", depth.points(rows)
                example = Example(key, expected, instance, points, frame["up"], np.zeros(3))
                yield Photographed(example, name, frame["colour"], rows)
