"""All that has been seen of an object where it now stands. Everything is in the fixed frame, in metres."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import dist, hypot, log

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.points import spread, subsample
from dcc_perception.geometry.poses import moved
from dcc_perception.motion import Motion
from dcc_perception.results import UNKNOWN, Grasp, Offer, Part, Recognition
from dcc_perception.segment import Segment
from dcc_perception.tracking.sight import Look, Sight

_POINTS, _OF_A_PART = 160, 12  # of each view, at most; and at least
_SPREAD, _NO_PART = spread(_POINTS + _OF_A_PART), -1
_EVIDENCE, _EMPTY = 0.2, 0.5  # the share of its points that must show it gone; and of those that show
_WRONG, _HIDDEN, _SHOWN = 0.35, 0.25, 0.7  # shares of an object's points, or a part's
_LESSER, _LESSER_PART = 0.88, 0.8  # of a radius; of a diagonal
_SAME_VIEW, _SAME_SIZE, _STIRRED = 0.1, 0.05, 0.006  # radians; the log of radii; metres
_FEWEST, _IN_PLACE = 8, 0.2  # points, and the share of those that show, on a segment that is it
_FRINGE, _BEYOND = 0.003, 0.012


@dataclass(frozen=True, eq=False)
class Memory:
    answer: Recognition  # of its fullest view, with the parts that other views showed; it has no rows
    view: Segment  # the fullest, without its points
    radius: float  # the largest of any view
    points: Floats  # [N, 3], from all sides
    owners: Ints  # each one's place in the answer's parts
    since: float  # when it came to this place, on its camera's clock
    recalled: tuple[Grasp, ...] = ()  # that the newest view did not offer, and so has not cleared
    blocked: frozenset[Grasp] = frozenset()

    @classmethod
    def of(cls, segment: Segment, result: Recognition) -> "Memory":
        counts = [_OF_A_PART + _POINTS * part.points // result.points for part in result.parts]
        rows = [
            part.rows[(_SPREAD[:count] * len(part.rows)).astype(np.intp)]
            for part, count in zip(result.parts, counts, strict=True)
        ]
        answer = Motion(segment.to_fixed).recognition(result.without_rows())
        assert answer.whole_box
        points = moved(segment.points.take(np.concatenate(rows), axis=0), segment.to_fixed)
        kept, owners = answer.whole_box.holds(points, _FRINGE), np.repeat(np.arange(len(rows)), counts)
        return cls(answer, segment.without_points(), segment.radius, points[kept], owners[kept], segment.time)

    @property
    def box(self) -> Box:
        assert self.answer.whole_box
        return self.answer.whole_box

    @cached_property
    def offered(self) -> Recognition:
        """The answer, with only the grasps that are clear."""
        return self.answer.without(self.blocked) if self.blocked else self.answer

    def blocking(self, grasps: Collection[Grasp]) -> "Memory":
        return self if self.blocked == frozenset(grasps) else replace(self, blocked=frozenset(grasps))

    def shifted(self, motion: Floats) -> "Memory":
        move = Motion(motion)
        return replace(
            self,
            answer=move.recognition(self.answer),
            view=replace(self.view, to_fixed=motion @ self.view.to_fixed),
            points=moved(self.points, motion),
            recalled=move.grasps(self.recalled),
            blocked=frozenset(move.grasps(list(self.blocked))),
        )

    def is_vacated(self, look: Look, also: Mask | bool = False) -> bool:
        """Whether its place is seen to be empty. `also` are other points that cannot be its own any more."""
        # Under a flat thing lies a table at much the same depth, and so it does under the foot of any thing.
        is_low = self._heights < 2 * look.slack
        is_flat = _total(~(is_low | look.through)) <= _EVIDENCE * len(is_low)  # such as a lid with a knob
        empty = look.through | (look.bare & is_flat) | also
        telling = empty | ~(look.unseen | (look.bare & is_low))
        return _total(empty) > max(_EVIDENCE * len(empty), _EMPTY * _total(telling))

    def shares_on(self, look: Look, segments: int) -> Floats:
        """Of what shows of it, on each of the frame's segments. All are 0 unless it stands where it did."""
        counts = np.bincount(look.owners[look.owners >= 0], minlength=segments)
        shares = counts / max(_total(~look.unseen), _FEWEST)
        return shares * (shares > _IN_PLACE) * (_total(look.through) < _WRONG * counts.sum())

    def covers(self, segment: Segment) -> bool:
        points = moved(segment.subsample + segment.centre, segment.to_fixed)
        return _total(~self.box.holds(points, _BEYOND)) < _HIDDEN * len(points)

    @cached_property
    def _heights(self) -> Floats:
        return (self.points - self.box.center) @ self.box.axes[2] + self.box.size[2] / 2

    def seen_again(self, newer: "Memory", sight: Sight, owner: int) -> "Memory":
        """With a new view, which is that segment of the frame."""
        look = sight.look(self.points)
        unseen, shown = look.unseen, look.owners == owner
        wrong = ~(unseen | shown)
        if not shown.any() or wrong.sum() > _WRONG * _total(~unseen) or self._has_left_for(newer):
            return newer
        if newer.radius < _LESSER * self.radius and unseen.mean() > _HIDDEN:
            return self._behind(newer.answer, wrong) or newer
        parts, places = self._parts_with(newer.answer, unseen, shown)
        owners = places[self.owners]
        rows = np.r_[
            np.flatnonzero(~wrong & (owners != _NO_PART)),
            subsample(np.flatnonzero(unseen & (owners == _NO_PART)), _POINTS),
        ]
        now, origin = newer.answer, np.array(newer.box.center)
        recalled = tuple(each for part in parts for each in part.grasps if each not in now.every_grasp)
        own = sorted([*now.grasps, *(recalled if self.answer.grasps else ())], key=lambda each: -each.score)
        names = {part.name for part in parts}
        points = np.r_[newer.points, self.points[rows]]
        kept = np.concatenate([points, *(parts[place].box.corners for place in places if place != _NO_PART)])
        answer = replace(
            now,
            parts=tuple(parts),
            missing_parts=tuple(name for name in now.missing_parts if name not in names),
            whole_box=Box.around((kept - origin).T, origin, newer.box.axes, newer.box)
            if len(rows)
            else newer.box,
            offer=Offer(tuple(own), None) if recalled and own else now.offer,
        )
        radius, owners = max(self.radius, newer.radius), np.r_[newer.owners, owners[rows]]
        return Memory(answer, newer.view, radius, points, owners, self.since, recalled)

    def _has_left_for(self, newer: "Memory") -> bool:
        """What comes towards the camera hides its old place, so nothing there is seen through."""
        old, new = self.view, newer.view
        is_alike = (
            dist(old.direction, new.direction) < _SAME_VIEW and abs(log(new.radius / old.radius)) < _SAME_SIZE
        )
        if is_alike and dist(old.place, new.place) > _STIRRED:
            return True
        return _total(~self.box.holds(newer.points, _BEYOND)) > _HIDDEN * len(newer.points)

    def _behind(self, now: Recognition, wrong: Mask) -> "Memory | None":
        """Much of it is hidden, so the fuller view stands, unless it is now known better."""
        parts = range(len(self.answer.parts))
        if now.label not in (self.answer.label, UNKNOWN) or any(
            _share(wrong, self.owners == row) > _WRONG for row in parts
        ):
            return None
        return replace(self, recalled=tuple(self.answer.every_grasp))

    def _parts_with(self, now: Recognition, unseen: Mask, shown: Mask) -> tuple[list[Part], Ints]:
        """The new view's parts, and those that it hides. Also where each old one that stays is among them."""
        parts, old_parts = list(now.parts), self.answer.parts
        places = np.full(len(old_parts) + 1, _NO_PART)
        for row, old in enumerate(old_parts if now.label == self.answer.label else ()):
            own = self.owners == row
            hidden, seen = _share(unseen, own), _share(shown, own)
            if not (now.has_named_parts and old.is_clear) or seen > _SHOWN or hidden + seen < 1 - _WRONG:
                continue
            old = replace(old, grasps=()) if now.no_grasp == "sharp" else old
            namesakes = [place for place, part in enumerate(now.parts) if part.name == old.name]
            near = [place for place in namesakes if dist(parts[place].centroid, old.centroid) < _extent(old)]
            if near and _extent(new := parts[near[0]]) < _LESSER_PART * _extent(old):
                places[row], parts[near[0]] = near[0], replace(old, grasps=new.grasps or old.grasps)
            # A handle that shows elsewhere is more likely this one, turned, than another.
            elif not near and _count(parts, old.name) < _count(old_parts, old.name):
                places[row] = len(parts)
                parts.append(old)
        return parts, places


def _total(flags: Mask) -> int:
    return int(np.count_nonzero(flags))


def _share(flags: Mask, among: Mask) -> float:
    return _total(flags & among) / max(_total(among), 1)


def _extent(part: Part) -> float:
    return hypot(*part.box.size)


def _count(parts: Sequence[Part], name: str) -> int:
    return sum(part.name == name for part in parts)
