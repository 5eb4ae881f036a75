"""Carries an answer over to a later frame's points, for a fraction of what judging them costs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import dist, hypot

import numpy as np
from scipy.spatial.distance import cdist

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.poses import moved
from dcc_perception.geometry.voxels import VoxelGrid
from dcc_perception.motion import Motion
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.results import DROPPED, Recognition
from dcc_perception.segment import Segment

_CELLS_A_RADIUS, _SMALLEST_CELL = 7, 0.005  # metres
_HALF = 24  # cells from the centre to the grid's edge
_GRID = VoxelGrid.of([2 * _HALF] * 3)
_SEEDS = 1024
# An object has changed when this share of its points has left its old surface, or a part's share changes.
_NEW_SURFACE = 0.04
_PART_CHANGE, _PART_NOISE = 0.35, 0.01
_RESIZED, _FRINGE = 0.08, 0.01  # of a radius; metres
# An object has moved when its centre has gone this far, and this share of its sweep besides.
_STIR_METRES, _STIR_RADII, _POSE_ERROR = 0.004, 0.08, 0.5
_OVERLAP, _MOST_GROWTH = 0.6, 1.6  # of the points, and of the radius


@dataclass(eq=False)
class KeptAnswer:
    """An object's last judgement by one camera."""

    segment: Segment  # that the recognition's rows are of
    recognition: Recognition
    judgement: Judgement
    evidence: Mapping[str, Floats]  # from beside its shape
    rules: object  # the answer lapses when these change
    time: float  # of the judgement
    newest: Segment
    drift: Floats = field(default_factory=lambda: np.zeros(3))  # of its centre since, in the fixed frame
    sweep: float = 0.0  # how far the camera's own motion has taken it across the view since, in metres

    def follow(self, segment: Segment, step: Floats) -> None:
        self.newest, self.drift = segment, self.drift + step
        self.sweep = dist(moved(self.segment.centre, self.segment.motion_to(segment)), self.segment.centre)

    @property
    def has_moved(self) -> bool:
        """Seeing more or less of an object shifts its centre too, so that is left to `carried`."""
        allowed = _STIR_METRES + _STIR_RADII * self.newest.radius + _POSE_ERROR * self.sweep
        return hypot(*self.drift) > allowed and not (self.sweep > _STIR_METRES and self._is_resized())

    def carried(self) -> Recognition | None:
        """The answer for the newest points, which must all be valid; None if they need judging."""
        result = self._unchanged(self.newest, self.newest.points)
        if result is None and self.sweep > _STIR_METRES:
            return self._refitted(self.newest, self.newest.points, self.drift)
        return result

    def _unchanged(self, segment: Segment, points: Floats) -> Recognition | None:
        if points.shape == self.segment.points.shape and np.array_equal(points, self.segment.points):
            return self.recognition
        if self._is_resized():
            return None
        matrix = self.segment.following(segment)
        offsets, pieces = self._looked_up(points, matrix, segment.centre)
        members = self._members(pieces)
        if self._has_changed([len(rows) / len(points) for rows in members]):
            return None
        return self._answer(Motion(matrix), segment.centre, offsets, pieces, members)

    def _refitted(self, segment: Segment, points: Floats, drift: Floats) -> Recognition | None:
        """The same for an object that stands where it stood, of which a moving camera sees more or less.

        `drift` is how far that has shifted its centre, in the fixed frame. On an object that has grasps,
        new surface beyond the whole box is never guessed at: it may be a blade.
        """
        kept, matrix = self.recognition, self.segment.following(segment)
        matrix[:3, 3] -= drift @ segment.to_fixed[:3, :3]
        centre = segment.centre - drift @ segment.to_fixed[:3, :3]
        offsets, pieces = self._looked_up(points, matrix, centre)
        new = np.flatnonzero(pieces == DROPPED)
        if (
            len(points) - len(new) < _OVERLAP * min(len(points), kept.points)
            or segment.radius > _MOST_GROWTH * self.segment.radius
        ):
            return None
        motion = Motion(matrix)
        if len(new) > _NEW_SURFACE * len(points):
            assert kept.whole_box
            if kept.every_grasp:
                beyond = ~motion.box(kept.whole_box).holds(points.take(new, axis=0), _FRINGE)
                if np.count_nonzero(beyond) > _NEW_SURFACE * len(points):
                    return None
            centroids = np.array([motion.point(part.centroid) for part in kept.parts]) - centre
            pieces[new] = cdist(centroids, offsets.take(new, axis=1).T, "sqeuclidean").argmin(axis=0)
        members = self._members(pieces)
        result = self._answer(motion, centre, offsets, pieces, members)
        assert result.box and result.whole_box
        labelled = offsets.compress(pieces != DROPPED, axis=1)
        parts = [
            replace(part, box=Box.around(offsets.take(part.rows, axis=1), centre, part.box.axes))
            for part in result.parts
        ]
        whole_box = Box.around(labelled, centre, result.whole_box.axes, holding=result.whole_box)
        return replace(
            result, parts=tuple(parts), box=Box.around(labelled, centre, result.box.axes), whole_box=whole_box
        )

    def _is_resized(self) -> bool:
        return abs(self.newest.radius / self.segment.radius - 1) > _RESIZED

    def _looked_up(self, points: Floats, matrix: Floats, centre: Floats) -> tuple[Floats, Ints]:
        """The points as `[3, N]` from the centre, and each one's place in `parts`."""
        offsets = np.subtract(points.T, centre[:, None], dtype=points.dtype, order="C")
        return offsets, self._grid.take(self._cells(matrix[:3, :3].T, offsets))

    def _members(self, pieces: Ints) -> list[Ints]:
        return [np.flatnonzero(pieces == piece) for piece in range(len(self.recognition.parts))]

    def _answer(
        self, motion: Motion, centre: Floats, offsets: Floats, pieces: Ints, members: list[Ints]
    ) -> Recognition:
        kept, parts = self.recognition, []
        for part, rows in zip(kept.parts, members, strict=True):
            if len(rows):
                centroid = tuple((offsets.take(rows, axis=1).sum(axis=1) / len(rows) + centre).tolist())
                box, grasps = motion.box(part.box), motion.grasps(part.grasps)
                parts.append(
                    replace(part, points=len(rows), rows=rows, centroid=centroid, box=box, grasps=grasps)
                )
        assert kept.box and kept.whole_box
        return replace(
            kept,
            part_ids=self._part_ids.take(pieces),
            points=len(pieces),
            parts=tuple(parts),
            box=motion.box(kept.box),
            whole_box=motion.box(kept.whole_box),
            offer=motion.offer(kept),
        )

    def _has_changed(self, shares: list[float]) -> bool:
        before = [part.points / self.recognition.points for part in self.recognition.parts]
        changed = (
            abs(new - old) > _PART_CHANGE * old + _PART_NOISE for old, new in zip(before, shares, strict=True)
        )
        return sum(before) - sum(shares) > _NEW_SURFACE or any(changed)

    @cached_property
    def _part_ids(self) -> Ints:
        names = self.recognition.part_names
        return np.array([*(names.index(part.name) for part in self.recognition.parts), DROPPED], np.int32)

    @cached_property
    def _grid(self) -> Ints:
        """Each cell's place in `parts`, for the cells on the surface and next to it."""
        parts, step = self.recognition.parts, 1 + self.recognition.points // (4 * _SEEDS)
        rows = np.concatenate([part.rows[::step] for part in parts])
        pieces = np.repeat(np.arange(len(parts), dtype=np.int16), [len(part.rows[::step]) for part in parts])
        cells = self._cells(np.eye(3), (self.segment.points.take(rows, axis=0) - self.segment.centre).T)
        # Written from the farthest neighbours to the cell itself, since the last write stays.
        surface, first = np.unique(cells, return_index=True)
        grid = np.full((2 * _HALF) ** 3, DROPPED, np.int16)
        grid.put(surface + _GRID.neighbours[:, None], pieces[first], mode="clip")
        shuffled = np.argsort(rows, kind="stable")
        grid[cells[shuffled]] = pieces[shuffled]
        return grid

    def _cells(self, turn: Floats, offsets: Floats) -> Ints:
        cell = max(self.segment.radius / _CELLS_A_RADIUS, _SMALLEST_CELL)
        return _GRID.cells((turn / cell).astype(offsets.dtype) @ offsets + _HALF)
