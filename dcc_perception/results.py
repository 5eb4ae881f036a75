"""What a recognition returns. Positions are in the input's frame."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.points import valid_rows

UNKNOWN = "unknown"
DROPPED = -1
DEFAULT_MIN_CONFIDENCE = 0.3
DEFAULT_MIN_GRASP_CHANCE = 0.5
_CLEAR_SCORE, _CLEAR_POINTS = 0.8, 30
_NO_ROWS = np.empty(0, np.int32)
NoGrasp = Literal["too wide", "blocked", "unsure", "sharp"]


def is_blade(part: str, affordances: Sequence[str]) -> bool:
    """A class may leave a blade untagged. It is no safer for that."""
    return "cut" in affordances or part == "blade"


@dataclass(frozen=True)
class Grasp:
    """A parallel gripper's pose: z approaches, and the fingers close along y."""

    position: tuple[float, ...]  # between the fingertips
    quaternion: tuple[float, ...]  # x, y, z, w
    width: float  # how far to open the fingers for the approach
    score: float  # ranks one object's grasps
    chance: float  # that it holds
    part: str | None

    def to_json(self) -> dict[str, Any]:
        return {
            "position": _rounded(self.position),
            "quaternion": _rounded(self.quaternion),
            "width": round(self.width, 5),
            "score": round(self.score, 4),
            "chance": round(self.chance, 4),
            "part": self.part,
        }


class Offering(Protocol):
    @property
    def grasps(self) -> Sequence[Grasp]: ...

    @property
    def no_grasp(self) -> NoGrasp | None: ...


@dataclass(frozen=True)
class Offer:
    grasps: Sequence[Grasp] = ()
    no_grasp: NoGrasp | None = "unsure"


@dataclass(frozen=True)
class Part:
    """One piece of a part: a pot's two handles are two of these."""

    name: str
    points: int
    score: float
    affordances: tuple[str, ...]
    centroid: tuple[float, ...]
    box: Box
    rows: Ints = field(compare=False, repr=False)  # of the input, that it is made of
    grasps: Sequence[Grasp] = field(default=(), hash=False)  # best first

    @property
    def cuts(self) -> bool:
        return is_blade(self.name, self.affordances)

    @property
    def is_clear(self) -> bool:
        """Whether it was seen well enough to be believed when it is hidden."""
        return self.score >= _CLEAR_SCORE and self.points >= _CLEAR_POINTS

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "points": self.points,
            "score": round(self.score, 4),
            "affordances": list(self.affordances),
            "centroid": _rounded(self.centroid),
            "box": _box_json(self.box),
            "grasps": [grasp.to_json() for grasp in self.grasps],
        }


@dataclass(frozen=True)
class Recognition:
    label: str
    confidence: float  # that `label` is right; for `unknown`, that no class in `scores` is
    scores: dict[str, float]  # best first; what they lack of 1 belongs to `unknown`
    part_ids: Ints  # one per input row, into `part_names`, or DROPPED
    part_names: tuple[str, ...]
    points: int  # valid input points
    upright: bool  # whether gravity was known
    parts: tuple[Part, ...] = ()
    missing_parts: tuple[str, ...] = ()
    box: Box | None = None
    warning: str | None = None  # why the input could not be judged
    whole_box: Box | None = None  # `box`, with an estimate of the hidden side
    instance: int | None = None  # in a scene: its number among the `ids`
    track: int | None = None
    blade_chance: float = 0.0
    has_named_parts: bool = True  # whether a class vouches for them, or the user does
    offer: Offering = field(default=Offer(), compare=False, repr=False)

    @classmethod
    def unjudged(
        cls, warning: str | None, part_names: tuple[str, ...], points: Floats, up: Floats | None
    ) -> "Recognition":
        """The answer for points that cannot be one object."""
        part_ids, valid = np.full(len(points), DROPPED, dtype=np.int32), int(valid_rows(points).sum())
        return cls(UNKNOWN, 0.0, {}, part_ids, part_names, valid, up is not None, warning=warning)

    @property
    def grasps(self) -> Sequence[Grasp]:
        """Those by which to lift it, best first."""
        return self.offer.grasps

    @property
    def no_grasp(self) -> NoGrasp | None:
        """Why it has none."""
        return self.offer.no_grasp

    @property
    def every_grasp(self) -> Sequence[Grasp]:
        """A cupboard has none of its own, though its handles do."""
        return self.grasps or [grasp for part in self.parts for grasp in part.grasps]

    @property
    def best_grasps(self) -> Sequence[Grasp]:
        """That of each part, or else its own."""
        return [part.grasps[0] for part in self.parts if part.grasps] or self.grasps[:1]

    def without_rows(self) -> "Recognition":
        parts = tuple(replace(part, rows=_NO_ROWS) for part in self.parts)
        return replace(self, part_ids=_NO_ROWS, parts=parts)

    def without(self, blocked: Collection[Grasp]) -> "Recognition":
        """With only its other grasps."""

        def clear(grasps: Sequence[Grasp]) -> tuple[Grasp, ...]:
            return tuple(grasp for grasp in grasps if grasp not in blocked)

        own, parts = (
            clear(self.grasps),
            tuple(replace(part, grasps=clear(part.grasps)) for part in self.parts),
        )
        return replace(self, parts=parts, offer=Offer(own, None if own else self.no_grasp or "blocked"))

    def without_grasps(self, reason: NoGrasp) -> "Recognition":
        parts = tuple(replace(part, grasps=()) for part in self.parts)
        return replace(self, parts=parts, offer=Offer((), reason))

    def to_json(self) -> dict[str, Any]:
        numbers = {} if self.instance is None else {"instance": self.instance, "track": self.track}
        return {
            "label": self.label,
            "confidence": round(self.confidence, 4),
            "scores": {name: round(score, 4) for name, score in self.scores.items()},
            "points": self.points,
            "upright": self.upright,
            "box": _box_json(self.box),
            "whole_box": _box_json(self.whole_box),
            "parts": [part.to_json() for part in self.parts],
            "missing_parts": list(self.missing_parts),
            "grasps": [grasp.to_json() for grasp in self.grasps],
            "no_grasp": self.no_grasp,
        } | numbers


def _box_json(box: Box | None) -> dict[str, Any] | None:
    return {name: _rounded(values) for name, values in vars(box).items()} if box else None


def _rounded(values: tuple[float, ...]) -> list[float]:
    return [round(value, 5) for value in values]
