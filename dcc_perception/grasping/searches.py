"""When an object's last search for grasps still stands, so that a new judgement needs none."""

from collections.abc import Callable
from dataclasses import replace
from math import dist, log
from typing import NamedTuple

from dcc_perception.grasping.blades import may_have_a_blade
from dcc_perception.results import Recognition
from dcc_perception.segment import Segment

SEARCH_SECONDS = 1.0
_SAME_VIEW, _SAME_SIZE = 0.17, 0.25  # radians; the log of radii


class Search(NamedTuple):
    segment: Segment
    found: Recognition

    def standing(
        self, segment: Segment, result: Recognition, carry: Callable[[], Recognition | None]
    ) -> Recognition | None:
        """`result` with what was found. `carry` gives the last answer, if the object is unchanged."""
        then, found = self
        if not (
            0 <= segment.time - then.time < SEARCH_SECONDS
            and dist(segment.direction, then.direction) < _SAME_VIEW
            and abs(log(segment.radius / then.radius)) < _SAME_SIZE
            and (result.label, may_have_a_blade(result)) == (found.label, may_have_a_blade(found))
        ):
            return None
        if not found.every_grasp:
            # Any other reason may be gone with the next view's noise, or with a neighbour.
            return result.without_grasps("too wide") if found.no_grasp == "too wide" else None
        if (
            (carried := carry()) is None
            or len(carried.every_grasp) != len(found.every_grasp)
            or _names(result) != _names(carried)
        ):
            return None
        pairs = zip(result.parts, carried.parts, strict=True)
        return replace(
            result, parts=tuple(replace(new, grasps=old.grasps) for new, old in pairs), offer=carried.offer
        )


def _names(result: Recognition) -> list[str]:
    return [part.name for part in result.parts]
