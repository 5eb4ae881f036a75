"""Whether an object is still there, by what each frame shows of its place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from math import dist, hypot, inf
from typing import NamedTuple

from dcc_perception.arrays import Floats, Mask
from dcc_perception.camera import CameraPose
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.poses import inverse
from dcc_perception.motion import Motion
from dcc_perception.results import Grasp, Recognition
from dcc_perception.segment import Segment
from dcc_perception.tracking.memory import Memory
from dcc_perception.tracking.sight import Sight

# Which grasps are clear, of the object in this box, of which the frame may show a segment.
Clearing = Callable[[Sequence[Grasp], Box, Segment | None], Mask]
_GONE_SECONDS = 0.2  # for which its place must be seen empty
_DISPLACED = 0.7  # the share of its points inside a newcomer


class Remembered(NamedTuple):
    """A track as it stood after one frame."""

    track: int
    topic: str  # of the camera that saw it last
    is_visible: bool
    unseen_for: float
    is_held: bool
    memory: Memory

    def offered(self, pose: CameraPose) -> Recognition:
        """In the fixed frame. With the target frame lost, nothing says where a grasp is."""
        return self.memory.offered.without_grasps("unsure") if pose.lost_target else self.memory.offered


@dataclass(eq=False)
class Presence:
    memory: Memory | None = None
    is_visible: bool = False  # in the newest frame of the camera that saw it last
    is_held: bool = False  # whether frames would show that it has gone, so that it needs no timer
    is_adrift: bool = False  # whether its place rests on a guess at the camera's motion
    is_absorbed: bool = False  # if it is gone, whether only into another segment, from which it may come back
    seen_at: float = -inf
    held_at: float = -inf
    empty_for: float = 0.0

    @property
    def is_gone(self) -> bool:
        return self.empty_for >= _GONE_SECONDS

    def has_left(self, sight: Sight) -> bool:
        """Whether this frame shows its place to be empty."""
        memory = self.memory
        return bool(memory and sight.may_show(memory.box) and memory.is_vacated(sight.look(memory.points)))

    def see(self, segment: Segment, answer: Recognition | None, sight: Sight, clearing: Clearing) -> None:
        """`answer` is None if the last one still holds."""
        if answer:
            newer, owner = Memory.of(segment, answer), sight.segments.index(segment)
            self.memory = self.memory.seen_again(newer, sight, owner) if self.memory else newer
        assert self.memory
        self.memory = self.memory.blocking(self._in_the_way(self.memory.recalled, segment, sight, clearing))
        self.is_visible, self.is_adrift, self.seen_at, self.empty_for = True, False, segment.time, 0.0

    def miss(
        self,
        scrap: Segment | None,
        sight: Sight,
        clearing: Clearing,
        newcomers: Sequence[Box],
        period: float,
        *,
        is_proven: bool,
    ) -> None:
        """The frame gave no answer for it. `scrap` is a segment of it that was too small for one."""
        if (memory := self.memory) is None or (self.is_gone and not self.is_absorbed):
            return
        near = [box for box in newcomers if dist(box.center, memory.box.center) < hypot(*box.size)]
        if not (near or sight.may_show(memory.box)):
            return
        look = sight.look(memory.points)
        self.is_absorbed = is_proven and not memory.is_vacated(look)
        if self.is_gone:
            return
        taken = (look.owners >= 0) & (look.owners != (sight.segments.index(scrap) if scrap else -1))
        is_displaced = any(box.holds(memory.points).sum() > _DISPLACED * len(memory.points) for box in near)
        # What was an object for only a frame or two, and is now background, never was one.
        is_empty = is_displaced or memory.is_vacated(look, taken | (look.bare & (not is_proven)))
        if is_empty or not look.unseen.all():
            self.empty_for = (self.empty_for + period) * is_empty
        if self.is_visible:  # to another camera
            return
        # A grasp that was blocked stays so, since the next frame may look elsewhere.
        grasps = [grasp for grasp in memory.answer.every_grasp if grasp not in memory.blocked]
        if not is_empty and sight.is_whole:
            grasps = self._in_the_way(grasps, scrap, sight, clearing) if look.is_in_view else []
        self.memory = memory.blocking([*memory.blocked, *grasps])

    def hold(self, sight: Sight) -> None:
        """Takes each frame of the camera that saw it last."""
        is_located = bool(sight.frame.pose.anchor) and not self.is_adrift
        is_there = self.memory is not None and (self.is_absorbed or not self.is_gone)
        self.is_held = is_located and is_there and sight.is_whole
        self.held_at = sight.frame.time if self.is_held else self.held_at

    def shift_world(self, motion: Floats) -> None:
        self.memory, self.is_adrift = self.memory and self.memory.shifted(motion), True

    def _in_the_way(
        self, grasps: Sequence[Grasp], segment: Segment | None, sight: Sight, clearing: Clearing
    ) -> list[Grasp]:
        if not (grasps and self.memory):
            return []
        back = Motion(inverse(sight.frame.pose.to_fixed))
        return list(compress(grasps, ~clearing(back.grasps(grasps), back.box(self.memory.box), segment)))
