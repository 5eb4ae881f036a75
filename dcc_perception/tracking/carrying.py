"""Carries an answer over to a later frame's points, for a fraction of what judging them costs."""

from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from dcc_perception.arrays import Floats, Ints
from dcc_perception.recognition.result import DROPPED, Recognition
from dcc_perception.tracking.headings import box_around
from dcc_perception.tracking.motion import Motion
from dcc_perception.tracking.sighting import Sighting

_CELLS_A_RADIUS, _SMALLEST_CELL = 7, 0.005  # metres
_HALF = 24  # cells from the centre to the grid's edge
_STRIDES = np.array([4 * _HALF**2, 2 * _HALF, 1], np.float32)
_NEIGHBOURS = (
    np.array(sorted(product((-1, 0, 1), repeat=3), key=lambda step: -np.abs(step).sum())) @ _STRIDES
).astype(np.intp)
_SEEDS = 1024
# An object has changed when this share of its points has left its old surface, or a part's share changes.
_NEW_SURFACE = 0.04
_PART_CHANGE, _PART_NOISE = 0.35, 0.01
_RESIZED = 0.08
_OVERLAP, _MOST_GROWTH = 0.6, 1.6  # of the points, and of the radius


class KeptAnswer:
    def __init__(self, sighting: Sighting, points: Floats, recognition: Recognition) -> None:
        self.sighting, self.recognition, self._points = sighting, recognition, points
        self._cell = max(sighting.radius / _CELLS_A_RADIUS, _SMALLEST_CELL)

    def carried_to(self, sighting: Sighting, points: Floats) -> Recognition | None:
        """The answer for these points, which must all be valid; None unless they show just the same."""
        if points.shape == self._points.shape and np.array_equal(points, self._points):
            return self.recognition
        if self.is_resized(sighting):
            return None
        matrix = self.sighting.following(sighting)
        offsets, pieces = self._looked_up(points, matrix, sighting.centre)
        members = self._members(pieces)
        if self._has_changed([len(rows) / len(points) for rows in members]):
            return None
        return self._answer(Motion(matrix), sighting.centre, offsets, pieces, members)

    def refitted_to(self, sighting: Sighting, points: Floats, drift: Floats) -> Recognition | None:
        """The same for an object that stands where it stood, of which a moving camera sees more or less.

        `drift` is how far that has shifted its centre, in the fixed frame. New surface is never guessed at
        on an object that has grasps.
        """
        kept, matrix = self.recognition, self.sighting.following(sighting)
        matrix[:3, 3] -= drift @ sighting.to_fixed[:3, :3]
        centre = sighting.centre - drift @ sighting.to_fixed[:3, :3]
        offsets, pieces = self._looked_up(points, matrix, centre)
        new = np.flatnonzero(pieces == DROPPED)
        if (
            len(points) - len(new) < _OVERLAP * min(len(points), kept.points)
            or sighting.radius > _MOST_GROWTH * self.sighting.radius
        ):
            return None
        motion = Motion(matrix)
        if len(new) > _NEW_SURFACE * len(points):
            if any(part.grasps for part in kept.parts):
                return None
            centroids = np.array([motion.point(part.centroid) for part in kept.parts]) - centre
            pieces[new] = cdist(centroids, offsets.take(new, axis=1).T, "sqeuclidean").argmin(axis=0)
        members = self._members(pieces)
        result = self._answer(motion, centre, offsets, pieces, members)
        assert result.box and result.whole_box
        labelled = offsets.compress(pieces != DROPPED, axis=1)
        parts = [
            replace(part, box=box_around(offsets.take(part.rows, axis=1), centre, part.box))
            for part in result.parts
        ]
        whole_box = box_around(labelled, centre, result.whole_box, at_least=True)
        return replace(
            result, parts=tuple(parts), box=box_around(labelled, centre, result.box), whole_box=whole_box
        )

    def is_resized(self, sighting: Sighting) -> bool:
        return abs(sighting.radius / self.sighting.radius - 1) > _RESIZED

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
        cells = self._cells(np.eye(3), (self._points.take(rows, axis=0) - self.sighting.centre).T)
        # Written from the farthest neighbours to the cell itself, since the last write stays.
        surface, first = np.unique(cells, return_index=True)
        grid = np.full((2 * _HALF) ** 3, DROPPED, np.int16)
        grid.put(surface + _NEIGHBOURS[:, None], pieces[first], mode="clip")
        shuffled = np.argsort(rows, kind="stable")
        grid[cells[shuffled]] = pieces[shuffled]
        return grid

    def _cells(self, turn: Floats, offsets: Floats) -> Ints:
        steps = (turn / self._cell).astype(offsets.dtype) @ offsets
        steps += _HALF
        return (_STRIDES @ np.floor(steps.clip(0, 2 * _HALF - 1, out=steps), out=steps)).astype(np.intp)
