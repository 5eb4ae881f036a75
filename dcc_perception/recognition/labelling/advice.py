"""Finds the few changes to a class's description under which it would have named an object."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit, logsumexp

from dcc_perception.arrays import Floats
from dcc_perception.model.output import PART_MEASURES
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.labelling.explanation import Explanation, Measure
from dcc_perception.recognition.prior import ObjectClass
from dcc_perception.recognition.prior.description import PART_SIDES, Range, rounded_outward

MAX_CHANGES = 5
_ROOM = 1.15  # beyond the measured value, which is only an estimate
_FAR = 2.0
_OFTEN_TIPPED = 0.5
_WORTHWHILE = 0.05
_KEYS = {
    "width": ("size", "width"),
    "height": ("size", "height"),
    "height/width": ("proportions", "height"),
    "depth/width": ("proportions", "depth"),
}


class Change(NamedTuple):
    text: str
    apply: Callable[[ObjectClass], ObjectClass]


def shortfall(judgement: Judgement, row: int, min_confidence: float) -> float:
    """What a class's score lacks to be both the best and likely enough. It is not above 0 for the answer."""
    others = np.delete(judgement.scores, row)
    needed = max(others[:-1].max(initial=-np.inf), logsumexp(others) + logit(min_confidence))
    return float(needed - judgement.scores[row])


def winning_changes(
    described: ObjectClass,
    reason: Explanation,
    behind: float,
    score: Callable[[Sequence[ObjectClass]], Floats],
) -> tuple[str, ...]:
    """The most useful change first, each tried by `score`. Empty if the class would still be `behind`."""
    left = [*_changes(described, reason)]
    chosen: list[Change] = []
    while left and behind > 0 and len(chosen) < MAX_CHANGES:
        now, *after = score([described, *(change.apply(described) for change in left)])
        best = int(np.argmax(after))
        if after[best] - now < _WORTHWHILE:
            break
        chosen.append(left.pop(best))
        described, behind = chosen[-1].apply(described), behind - (after[best] - now)
    return tuple(change.text for change in chosen) if behind <= 0 else ()


def _changes(described: ObjectClass, reason: Explanation) -> Iterator[Change]:
    measures = {measure.name: measure for measure in reason.measures}
    for name, (key, side) in _KEYS.items():
        if name in measures and not measures[name].is_inside(_ROOM):
            yield _with_range(key, side, _widened(measures[name]))
    for part, number, _ in described.statements():
        measure = measures.get(f"{part} {PART_MEASURES[number]}")
        if measure and not measure.is_inside(_ROOM):
            kind, index = divmod(number, len(PART_SIDES))
            yield _with_part_range(("part_sizes", "part_proportions")[kind], part, index, _widened(measure))
    if described.parts:
        yield from map(_optional, [*reason.foreign_parts, *described.parts])
    yield from map(_uncounted, described.counts)
    if described.relations:
        yield Change("remove relations", lambda entry: replace(entry, relations=()))
    if described.tipped < _OFTEN_TIPPED:
        yield Change(f"set tipped: {_OFTEN_TIPPED}", lambda entry: replace(entry, tipped=_OFTEN_TIPPED))


def _widened(measure: Measure) -> Range:
    """A range that lies far off is moved, since one that spanned both would say little."""
    low, high = measure.expected
    if not measure.is_inside(1 / _FAR):
        low = high = measure.value
    return rounded_outward(min(low, measure.value / _ROOM), max(high, measure.value * _ROOM))


def _with_range(key: str, side: str, span: Range) -> Change:
    span = (span[0], min(span[1], 1.0)) if side == "depth" else span
    return Change(
        f"set {key}: {side}: [{span[0]:g}, {span[1]:g}]",
        lambda entry: replace(entry, **{key: getattr(entry, key) | {side: span}}),
    )


def _with_part_range(key: str, part: str, side: int, span: Range) -> Change:
    def apply(entry: ObjectClass) -> ObjectClass:
        by_part = getattr(entry, key)
        return replace(entry, **{key: by_part | {part: by_part[part] | {PART_SIDES[side]: span}}})

    return Change(f"set {key}: {part}: {PART_SIDES[side]}: [{span[0]:g}, {span[1]:g}]", apply)


def _optional(part: str) -> Change:
    def apply(entry: ObjectClass) -> ObjectClass:
        if entry.parts == (part,):  # A class needs one.
            return entry
        others = tuple(name for name in entry.parts if name != part)
        return replace(entry, parts=others, optional_parts=(*entry.optional_parts, part))

    return Change(f"list {part} under optional_parts", apply)


def _uncounted(part: str) -> Change:
    return Change(
        f"remove {part} from counts",
        lambda entry: replace(entry, counts={name: n for name, n in entry.counts.items() if name != part}),
    )
