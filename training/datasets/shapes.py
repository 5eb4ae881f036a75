"""What every reader of part-labelled objects returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from dcc_perception.arrays import Floats, Ints

Split = Literal["train", "val", "test"]


@dataclass(frozen=True)
class LabelledShape:
    name: str  # its class
    points: Floats  # z is up
    labels: Ints  # into `part_names`
    counts: Ints | None = None  # of each part's pieces, where the data tells them apart


@dataclass(frozen=True)
class LabelledSet:
    part_names: tuple[str, ...]  # the first stands for points that belong to no part
    listed: dict[str, tuple[str, ...]]  # the parts that each class may have
    read: Callable[[Split], Iterator[LabelledShape]]
    metric: bool = False


def vocabulary(listed: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    return ("background", *sorted({part for parts in listed.values() for part in parts} - {"background"}))
