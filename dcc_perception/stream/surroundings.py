"""What a gripper must stay clear of: all that the capture holds, and the other objects of its burst."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from math import dist, gcd

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import Notices
from dcc_perception.grasping.obstacles import BACKGROUND, MOST_POINTS, Clearance, Obstacles
from dcc_perception.inputs.capture import Capture
from dcc_perception.recognition.preprocessing.points import valid_rows
from dcc_perception.recognition.result import Recognition
from dcc_perception.segmentation.segments import Table
from dcc_perception.stream.subjects import Subject

_SAME_PLACE = 0.5  # radii
_ONLY_OBJECTS = (
    "only the objects' points come, so grasps cannot be checked against the table, a bin, a hand or anything "
    "else; send the whole depth image with a mask, or keep the background in the cloud under id 0"
)


class Surroundings:
    def __init__(
        self,
        capture: Capture,
        subjects: Sequence[Subject],
        elsewhere: Sequence[Subject],
        table: Table | None,
        warn: Notices,
    ) -> None:
        """`elsewhere` are the objects of the same camera that other messages have brought."""
        self._capture, self._subjects, self._elsewhere, self.table = capture, subjects, elsewhere, table
        self._warn = warn

    def clearance(self, subject: Subject, result: Recognition) -> Clearance:
        return Clearance(self._obstacles, self._subjects.index(subject), result.box)

    @cached_property
    def _obstacles(self) -> Obstacles:
        capture, placement = self._capture, self._capture.placement
        owners = np.full(capture.size, BACKGROUND, np.int16)
        for number, subject in enumerate(self._subjects):
            owners[subject.cutout.rows] = number
        rows = capture.with_reading(_thinned(capture.shape))
        points, owners = capture.points(rows), owners.take(rows)
        is_whole = bool((owners == BACKGROUND).any())
        if not is_whole:
            self._warn.once(f"{capture.topic}: {_ONLY_OBJECTS}")
        if others := self._others():
            points = np.concatenate([points, *others])
            owners = np.pad(owners, (0, len(points) - len(owners)), constant_values=len(self._subjects))
        up = None if placement.up is None else placement.up / np.linalg.norm(placement.up)
        viewpoint = placement.camera if placement.viewpoint is None and is_whole else placement.viewpoint
        obstacles = Obstacles(np.ascontiguousarray(points.T), owners, viewpoint, up, is_whole)
        return obstacles.without_table(*self.table) if self.table else obstacles

    def _others(self) -> list[Floats]:
        """The frame before holds these same objects too."""
        own = [each.sighting for each in self._subjects if each.sighting]
        clouds = [
            each.cutout.points[:: 1 + len(each.cutout.points) * len(self._elsewhere) // MOST_POINTS]
            for each in self._elsewhere
            if each.sighting
            and all(dist(each.sighting.centre, one.centre) > _SAME_PLACE * one.radius for one in own)
        ]
        return [cloud[valid_rows(cloud)] for cloud in clouds]


def _thinned(shape: tuple[int, ...]) -> Ints:
    """The step is out of step with the image's width, or it could miss an upright wire."""
    size = int(np.prod(shape))
    steps = (step for step in count(1 + size // MOST_POINTS) if len(shape) == 1 or gcd(step, shape[1]) == 1)
    return np.arange(0, size, next(steps))
