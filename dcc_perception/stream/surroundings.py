"""What a gripper must stay clear of, besides the object that it reaches for."""

from collections.abc import Sequence
from functools import cached_property
from math import dist

import numpy as np
from scipy.spatial.distance import cdist

from dcc_perception.arrays import Floats
from dcc_perception.recognition.result import Recognition
from dcc_perception.segmentation.segments import Table
from dcc_perception.stream.subjects import Subject
from dcc_perception.tracking.sighting import Sighting

_GRIPPER_REACH = 0.13  # metres from a grasp's position to the far corner of the palm
_EXTENT = 2.5  # radii that hold nearly all of an object
_SAME_PLACE = 0.5  # radii


class Surroundings:
    def __init__(
        self, subjects: Sequence[Subject], elsewhere: Sequence[Subject], table: Table | None
    ) -> None:
        """`elsewhere` are the objects of the same camera that other messages have brought."""
        self._subjects, self.table = subjects, table
        self._elsewhere = [each.sighting for each in elsewhere if each.sighting]

    def neighbours(self, own: Sighting) -> Floats | None:
        others = [each.sighting for each in self._subjects if each.sighting and each.sighting is not own]
        others += [
            each for each in self._elsewhere if dist(each.centre, own.centre) > _SAME_PLACE * own.radius
        ]
        near = [
            each.probes + each.centre
            for each in others
            if dist(each.centre, own.centre) < _EXTENT * (each.radius + own.radius) + _GRIPPER_REACH
        ]
        return np.concatenate(near) if near else None

    def disturb(self, result: Recognition) -> bool:
        """Whether something that has come or moved may be in the way of these grasps."""
        positions = [grasp.position for part in result.parts for grasp in part.grasps]
        if not positions or not len(self._changes):
            return False
        return bool(cdist(positions, self._changes).min() < _GRIPPER_REACH)

    @cached_property
    def _changes(self) -> Floats:
        changed = [each.sighting for each in self._subjects if each.has_changed and each.sighting]
        return np.concatenate([np.empty((0, 3)), *(each.probes[:64] + each.centre for each in changed)])
