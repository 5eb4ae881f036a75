"""What a prior says, once it has been read and checked."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.recognition.prior.examples import Example
from dcc_perception.results import is_blade

RELATIONS = ("above", "beside")
PART_SIDES = ("length", "width", "thickness")
Range = tuple[float, float]
Value = TypeVar("Value")

_ANY_LENGTH = (0.03, 2.5)


@dataclass(frozen=True)
class Relation:
    part: str
    kind: str
    other: str


class Statement(NamedTuple):
    part: str
    measure: int  # into the model's PART_MEASURES
    expected: Range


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
    part_sizes: dict[str, dict[str, Range]] = field(default_factory=dict)  # metres, by part and side
    # A part's length as a multiple of the object's longest side; its other sides, of that length.
    part_proportions: dict[str, dict[str, Range]] = field(default_factory=dict)
    looks_like: tuple[str, ...] = ()  # phrases for an image model; none stands for the name
    examples: tuple[Example, ...] = ()

    @property
    def all_parts(self) -> tuple[str, ...]:
        return self.parts + self.optional_parts + self.rare_parts

    def within(self, known: Collection[str]) -> "ObjectClass":
        """Without what it says of parts that a model may lack."""

        def kept(by_part: dict[str, Value]) -> dict[str, Value]:
            return {part: value for part, value in by_part.items() if part in known}

        return replace(
            self,
            optional_parts=tuple(part for part in self.optional_parts if part in known),
            rare_parts=tuple(part for part in self.rare_parts if part in known),
            counts=kept(self.counts),
            relations=tuple(each for each in self.relations if each.part in known and each.other in known),
            affordances=kept(self.affordances),
            part_sizes=kept(self.part_sizes),
            part_proportions=kept(self.part_proportions),
        )

    def statements(self) -> Iterator[Statement]:
        """Of its parts' sizes and proportions."""
        for first, by_part in ((0, self.part_sizes), (len(PART_SIDES), self.part_proportions)):
            for part, sides in by_part.items():
                for side, span in sides.items():
                    yield Statement(part, first + PART_SIDES.index(side), span)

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

    @cached_property
    def partless(self) -> list[int]:
        """The rows of the classes that only their look or their examples describe."""
        return [row for row, entry in enumerate(self.classes) if not entry.parts]

    @cached_property
    def lengths(self) -> Floats:
        """`[2, classes]`: the least and the most that the longest side may be, by the stated sizes."""
        least = [max((low for low, _ in each.size.values()), default=0) for each in self.classes]
        most = [
            max(each.size.get(side, (0, np.inf))[1] for side in ("width", "height")) for each in self.classes
        ]
        return np.array([least, most], float)

    @cached_property
    def bladed(self) -> list[int]:
        """The rows of the classes that have a part that cuts."""

        def cuts(entry: ObjectClass) -> bool:
            tags = self.affordances | entry.affordances
            return any(is_blade(part, tags.get(part, ())) for part in entry.parts + entry.optional_parts)

        return [row for row, entry in enumerate(self.classes) if cuts(entry)]

    def only(self, names: set[str]) -> "PartPrior":
        return PartPrior(tuple(c for c in self.classes if c.name in names), self.affordances)


def rounded_outward(low: float, high: float) -> Range:
    """To two significant digits, as a person would write a range."""
    return (
        float(Context(2, ROUND_FLOOR).create_decimal(f"{low:.6g}")),
        float(Context(2, ROUND_CEILING).create_decimal(f"{high:.6g}")),
    )


def _over(top: Range, bottom: Range) -> Range:
    return top[0] / bottom[1], top[1] / bottom[0]
