"""Tracks and supports as a planner's solids, and the changes that keep its copy of them true."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.poses import inverse, matrix_of
from dcc_perception.motion import Motion
from dcc_perception.outputs.supports import Support
from dcc_perception.scene import Scene
from dcc_perception.tracking.presence import Remembered

_SAME = 0.005  # metres
_SUPPORT = "support"


class Operation(IntEnum):
    """As moveit_msgs/CollisionObject numbers them."""

    ADD = 0
    REMOVE = 1
    MOVE = 3


@dataclass(frozen=True, eq=False)
class Solid:
    kind: str
    number: int
    frame_id: str
    stamp: int
    box: Box
    parts: Mapping[str, Box] = field(default_factory=dict)  # in the box's own frame

    @classmethod
    def of_track(cls, track: Remembered, scene: Scene) -> "Solid":
        """A part that no class vouches for gets no subframe."""
        (frame_id, motion), answer, box = scene.still_frame, track.memory.answer, track.memory.box
        inward, counts, parts = Motion(inverse(matrix_of(box.center, box.quaternion))), Counter[str](), {}
        for part in answer.parts if answer.has_named_parts else ():
            counts[part.name] += 1
            suffix = f"_{counts[part.name]}" if counts[part.name] > 1 else ""
            parts[part.name + suffix] = inward.box(part.box)
        return cls(answer.label, track.track, frame_id, scene.stamp, Motion(motion).box(box), parts)

    @classmethod
    def of_support(cls, support: Support, scene: Scene) -> "Solid":
        frame_id, motion = scene.still_frame
        return cls(_SUPPORT, support.number, frame_id, scene.stamp, support.slab(motion))

    @property
    def name(self) -> str:
        return f"{self.kind}_{self.number}"

    @property
    def identity(self) -> tuple[bool, int]:
        """A track keeps it when it gets another name."""
        return self.kind == _SUPPORT, self.number

    def change_from(self, old: "Solid | None") -> Operation | None:
        if old is None or (old.frame_id, [*old.parts]) != (self.frame_id, [*self.parts]):
            return Operation.ADD
        if np.abs(self._shape - old._shape).max() > _SAME:
            return Operation.ADD
        return Operation.MOVE if np.abs(self._corners - old._corners).max() > _SAME else None

    @cached_property
    def _shape(self) -> Floats:
        return np.array([self.box.size, *(box.center for box in self.parts.values())])

    @cached_property
    def _corners(self) -> Floats:
        return self.box.corners


class PlanningScene:
    """What the planner has been told."""

    def __init__(self) -> None:
        self._told: dict[str, Solid] = {}  # the longest unchanged first
        self._to_repeat: set[str] = set()
        self._attached: dict[str, tuple[str, Solid]] = {}  # each with the link that holds it

    def attach(self, name: str, link: str) -> None:
        """The planner has moved it from its world onto the robot, with which a copy would collide."""
        if solid := self._told.pop(name, None) or self._attached.get(name, (link, None))[1]:
            self._attached[name] = link, solid

    def detach(self, name: str, link: str) -> None:
        """The planner has put it back into its world. An empty name or link stands for every one."""
        for own, (holder, solid) in [*self._attached.items()]:
            if name == own or (not name and link in ("", holder)):
                del self._attached[own]
                self._told[own] = solid
                self._to_repeat.add(own)

    def repeat(self) -> None:
        self._to_repeat = set(self._told)

    def changes(self, solids: Iterable[Solid], most: int) -> list[tuple[Operation, Solid]]:
        """The most urgent, which count as told from now on."""
        held = {solid.identity for _, solid in self._attached.values()}
        now = {solid.name: solid for solid in solids if solid.identity not in held}
        changes = [(Operation.ADD, solid) for name, solid in now.items() if name not in self._told]
        changes[most // 2 : most // 2] = [
            (Operation.REMOVE, old) for name, old in self._told.items() if name not in now
        ]
        for name, old in self._told.items():
            new, known = now.get(name), None if name in self._to_repeat else old
            if new and (operation := new.change_from(known)) is not None:
                if operation is Operation.MOVE:  # It leaves the planner with the old shape.
                    new = replace(new, box=replace(new.box, size=old.box.size), parts=old.parts)
                changes.append((operation, new))
        for operation, solid in changes[:most]:
            self._told.pop(solid.name, None)
            self._to_repeat.discard(solid.name)
            if operation is not Operation.REMOVE:
                self._told[solid.name] = solid
        return changes[:most]
