"""What a prior says, once it has been read and checked."""

from dataclasses import dataclass, field
from functools import cached_property

RELATIONS = ("above", "beside")
Range = tuple[float, float]

_ANY_LENGTH = (0.03, 2.5)


@dataclass(frozen=True)
class Relation:
    part: str
    kind: str
    other: str


@dataclass(frozen=True)
class ObjectClass:
    name: str
    parts: tuple[str, ...]
    optional_parts: tuple[str, ...] = ()
    rare_parts: tuple[str, ...] = ()
    size: dict[str, Range] = field(default_factory=dict)  # metres
    proportions: dict[str, Range] = field(default_factory=dict)  # multiples of the width
    counts: dict[str, Range] = field(default_factory=dict)
    relations: tuple[Relation, ...] = ()
    tipped: float = 0.03  # how often it is found out of its usual pose
    affordances: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def all_parts(self) -> tuple[str, ...]:
        return self.parts + self.optional_parts + self.rare_parts

    def ranges(self) -> tuple[Range, Range, Range, Range]:
        """Width, height, height / width and depth / width; what was left out follows from the rest."""
        width, height = self.size.get("width"), self.size.get("height")
        depth = self.size.get("depth")
        tall = self.proportions.get("height") or (_over(height, width) if height and width else None)
        deep = self.proportions.get("depth") or (_over(depth, width) if depth and width else None)
        tall, deep = tall or (0.1, 5.0), deep or (0.25, 1.0)
        width = width or (_over(height, tall) if height else _over(depth, deep) if depth else _ANY_LENGTH)
        height = height or (width[0] * tall[0], width[1] * tall[1])
        return width, height, tall, (min(deep[0], 1.0), min(deep[1], 1.0))


@dataclass(frozen=True)
class PartPrior:
    classes: tuple[ObjectClass, ...]
    affordances: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.classes)

    def only(self, names: set[str]) -> "PartPrior":
        return PartPrior(tuple(c for c in self.classes if c.name in names), self.affordances)


def _over(top: Range, bottom: Range) -> Range:
    return top[0] / bottom[1], top[1] / bottom[0]
