"""Finds the message that a truth row means, though a spreadsheet may have rounded its stamp."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from dcc_perception.evaluation.truth import TruthError, TruthRow, stamp_text
from dcc_perception.inputs.bags import Bag
from dcc_perception.inputs.transforms import nanoseconds

TOLERANCE = 10**6  # nanoseconds; a spreadsheet keeps 15 digits


def read_stamps(bag: Bag, topics: Collection[str]) -> dict[str, list[int]]:
    """Each topic's distinct stamps in order, and all of them under the empty name."""
    stamps: dict[str, set[int]] = {topic: set() for topic in ("", *topics)}
    for record in bag.read(topics):
        for topic in ("", record.topic) if record.message else ():
            stamps[topic].add(nanoseconds(record.message.header.stamp))
    return {topic: sorted(own) for topic, own in stamps.items()}


def with_exact_stamps(rows: Sequence[TruthRow], stamps: Mapping[str, Sequence[int]]) -> Iterator[TruthRow]:
    # A spreadsheet rounds a whole column alike, but shows 12.10 as 12.1.
    finest = min((row.step for row in rows), default=1)
    for row in rows:
        own = stamps.get(row.topic, ())
        yield (
            row
            if row.stamp is None
            else replace(row, stamp=_meant(row.line, row.stamp, (finest, row.step), own))
        )


def _meant(line: int, stamp: int, steps: Sequence[int], stamps: Sequence[int]) -> int:
    def within(before: int, after: int) -> Sequence[int]:
        return stamps[bisect_left(stamps, stamp - before) : bisect_right(stamps, stamp + after)]

    if close := within(TOLERANCE, TOLERANCE):
        return min(close, key=lambda other: abs(other - stamp))
    for step in steps:
        # Rounded to the nearest, or else cut off.
        fitting = within(step // 2, step // 2) or within(0, step - 1)
        if len(fitting) > 1:
            raise TruthError(
                f"line {line}: after rounding, stamp {stamp_text(stamp).rstrip('0').rstrip('.')} fits "
                f"{len(fitting)} messages. A spreadsheet has rounded it; format the column as text"
            )
        if fitting:
            return fitting[0]
    return stamp
