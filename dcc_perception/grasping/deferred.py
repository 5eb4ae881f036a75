"""Grasps that are planned when they are first read, so that a caller who never reads them never pays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from dcc_perception.arrays import Floats, Ints
from dcc_perception.grasping.planner import with_grasps
from dcc_perception.results import Grasp, NoGrasp, Recognition


@dataclass(frozen=True)
class _Plan:
    make: Callable[[], Recognition]

    @cached_property
    def result(self) -> Recognition:
        return self.make()

    @property
    def grasps(self) -> Sequence[Grasp]:
        return self.result.grasps

    @property
    def no_grasp(self) -> NoGrasp | None:
        return self.result.no_grasp


class _Deferred(Sequence[Grasp]):
    def __init__(self, plan: _Plan, part: int) -> None:
        self._plan, self._part = plan, part

    def __getitem__(self, index: Any) -> Any:
        return self._plan.result.parts[self._part].grasps[index]

    def __len__(self) -> int:
        return len(self._plan.result.parts[self._part].grasps)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return repr(tuple(self))


def with_deferred_grasps(
    recognition: Recognition, points: Floats, valid: Ints, up: Floats | None, viewpoint: Floats | None
) -> Recognition:
    """As `with_grasps` with its defaults. `points` are the input's `valid` rows."""
    # A copy, since the caller may fill its array with the next frame first.
    plan = _Plan(partial(_planned, recognition, points.copy(), valid, up, viewpoint))
    parts = (replace(part, grasps=_Deferred(plan, row)) for row, part in enumerate(recognition.parts))
    return replace(recognition, parts=tuple(parts), offer=plan)


def _planned(
    recognition: Recognition, points: Floats, valid: Ints, up: Floats | None, viewpoint: Floats | None
) -> Recognition:
    parts = tuple(replace(part, rows=valid.searchsorted(part.rows)) for part in recognition.parts)
    return with_grasps(replace(recognition, parts=parts), points, up, viewpoint)
