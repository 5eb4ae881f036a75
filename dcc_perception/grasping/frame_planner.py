"""Plans one frame's grasps, clear of all that the frame holds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, count
from math import dist, gcd
from typing import Any, NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.errors import Notices
from dcc_perception.frame import BACKGROUND, Frame
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.points import subsample, valid_rows
from dcc_perception.geometry.regions import Plane
from dcc_perception.grasping.obstacles import MOST_POINTS, Clearance, Obstacles
from dcc_perception.grasping.planner import Planner, Request, Surroundings, rested
from dcc_perception.grasping.searches import Search
from dcc_perception.results import Grasp, Recognition
from dcc_perception.segment import Segment

_SEARCH = "search"
_SAME_PLACE = 0.5  # radii
_SUNK, _LOWEST = 0.03, 50  # metres below a support, of the lowest of this many points
_ONLY_OBJECTS = (
    "only the objects' points come, so grasps cannot be checked against the table, a bin, a hand or anything "
    "else; send the whole depth image with a mask, or keep the background in the cloud under id 0"
)


class Fresh(NamedTuple):
    """An answer that has no grasps yet, and what its track has to offer."""

    segment: Segment
    result: Recognition
    previous: Sequence[Grasp]  # those that still hold are kept as they were
    notes: dict[str, Any]
    carried: Callable[[], Recognition | None]


@dataclass
class FramePlanner:
    frame: Frame
    segments: Sequence[Segment]
    supports: Sequence[Plane]
    planner: Planner
    warn: Notices
    _above: dict[int, Obstacles] = field(default_factory=dict)  # by support

    def renewed(self, answers: Sequence[Fresh]) -> dict[Segment, Recognition]:
        """Each with its grasps, by a new search unless the one in its track's notes still stands."""
        standing, due = {}, []
        for answer in answers:
            segment, result, _, notes, carried = answer
            search = notes.get(_SEARCH) if result.parts else None
            if kept := search and search.standing(segment, result, carried):
                standing[segment] = rested(kept, self._table_under(_points_of(segment))[1])
            else:
                due.append(answer)
        planned = self._planned([answer[:3] for answer in due])
        for answer in due:
            answer.notes[_SEARCH] = Search(
                answer.segment.without_points(), planned[answer.segment].without_rows()
            )
        return standing | self.cleared(standing) | planned

    def cleared(self, results: Mapping[Segment, Recognition]) -> dict[Segment, Recognition]:
        """Those that lose a grasp to something now in its way. One that loses them all gets new ones."""
        changed, due = {}, []
        for segment, result in results.items():
            if grasps := result.every_grasp:
                clear = self.surroundings(segment, result).clearance.allows(grasps, self.planner.gripper)
                if not clear.any():
                    due.append((segment, result, grasps))
                elif not clear.all():
                    changed[segment] = result.without([*compress(grasps, ~clear)])
        return changed | self._planned(due)

    def _planned(
        self, due: Sequence[tuple[Segment, Recognition, Sequence[Grasp]]]
    ) -> dict[Segment, Recognition]:
        """Each comes with its previous grasps."""
        requests = {
            segment: Request(result, segment.points, self.surroundings(segment, result), previous)
            for segment, result, previous in due
            if result.parts
        }
        planned = dict(zip(requests, self.planner.plan([*requests.values()]), strict=True))
        return {segment: planned.get(segment, result) for segment, result, _ in due}

    def allows(self, grasps: Sequence[Grasp], box: Box, segment: Segment | None) -> Mask:
        """Of an object that is remembered to be in this box. `segment` is what shows of it now."""
        owner = BACKGROUND - 1 if segment is None else self.segments.index(segment)
        return self._around(owner, box.corners, box).clearance.allows(grasps, self.planner.gripper)

    def surroundings(self, segment: Segment, result: Recognition) -> Surroundings:
        return self._around(self.segments.index(segment), _points_of(segment), result.box)

    def _around(self, owner: int, points: Floats, box: Box | None) -> Surroundings:
        row, table = self._table_under(points)
        if table and row not in self._above:
            self._above[row] = self._obstacles.without_table(table)
        return Surroundings(Clearance(self._above[row] if table else self._obstacles, owner, box), table)

    def _table_under(self, points: Floats) -> tuple[int, Plane | None]:
        """The highest support, on which it may rest or not."""
        gaps = [np.sort(plane.heights(points))[len(points) // _LOWEST] for plane in self.supports]
        _, row = min(((abs(gap), row) for row, gap in enumerate(gaps) if gap > -_SUNK), default=(0, -1))
        return row, self.supports[row] if row >= 0 else None

    @cached_property
    def _obstacles(self) -> Obstacles:
        frame, pose = self.frame, self.frame.pose
        rows = frame.with_reading(_thinned(frame.shape))
        points, owners = frame.points(rows), frame.owners(self.segments).take(rows)
        is_whole = bool((owners == BACKGROUND).any())
        if not is_whole:
            self.warn.once(f"{frame.topic}: {_ONLY_OBJECTS}")
        if others := self._rest_of_the_burst():
            points = np.concatenate([points, *others])
            owners = np.pad(owners, (0, len(points) - len(owners)), constant_values=len(self.segments))
        up = None if pose.up is None else pose.up / np.linalg.norm(pose.up)
        viewpoint = pose.camera if pose.viewpoint is None and is_whole else pose.viewpoint
        return Obstacles(np.ascontiguousarray(points.T), owners, viewpoint, up, is_whole)

    def _rest_of_the_burst(self) -> list[Floats]:
        """The frame before holds this one's objects too."""
        others = [each for each in (*self.frame.earlier, *self.frame.previous) if not each.refusal]
        clouds = [
            subsample(each.points, MOST_POINTS // len(others))
            for each in others
            if all(dist(each.centre, own.centre) > _SAME_PLACE * own.radius for own in self.segments)
        ]
        return [cloud[valid_rows(cloud)] for cloud in clouds]


def _points_of(segment: Segment) -> Floats:
    return segment.subsample + segment.centre


def _thinned(shape: tuple[int, ...]) -> Ints:
    """The step is out of step with the image's width, or it could miss an upright wire."""
    size = int(np.prod(shape))
    steps = (step for step in count(1 + size // MOST_POINTS) if len(shape) == 1 or gcd(step, shape[1]) == 1)
    return np.arange(0, size, next(steps))
