"""Which objects keep their answers in this frame, and which are due to be judged."""

from collections.abc import Callable, Mapping

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.points import valid_rows
from dcc_perception.results import Recognition
from dcc_perception.segment import Segment
from dcc_perception.tracking.carrying import KeptAnswer
from dcc_perception.tracking.track import Track

REFRESH_SECONDS = 1 / 3
_FEWEST_TO_AGREE = 3
_NEW_EVIDENCE = 0.25  # log-likelihood


def carry_over(
    tracks: Mapping[Segment, Track],
    period: float,
    rules: object,
    evidence: Callable[[Segment, Track], Mapping[str, Floats]],
) -> tuple[dict[Segment, Recognition], list[Segment]]:
    """The answers that still hold, moved onto this frame's points; and the other segments.

    `period` is the time between frames. `evidence` gives what is known of an object beside its shape.
    """
    kept = {segment: track.kept.get(segment.topic) for segment, track in tracks.items()}
    still = _unmoved(
        {segment: answer for segment, answer in kept.items() if answer and answer.rules is rules}
    )
    ages = {segment: segment.time - answer.time for segment, answer in still.items()}
    # The oldest go early, or all would fall due in the same frame.
    spare = int(len(ages) * period / REFRESH_SECONDS + 0.5) - (len(tracks) - len(still))
    early = sorted(ages, key=ages.__getitem__, reverse=True)[: max(spare, 0)]
    fresh = [each for each, age in ages.items() if 0 <= age <= REFRESH_SECONDS - period and each not in early]
    carried, due = {}, [segment for segment in tracks if segment not in fresh]
    for segment in fresh:
        track, answer = tracks[segment], still[segment]
        has_gaps = isinstance(segment.rows, slice) and not valid_rows(segment.points).all()
        if (
            has_gaps
            or _differs(evidence(segment, track), answer.evidence)
            or not (result := answer.carried())
        ):
            due.append(segment)
        else:
            track.see(segment)
            carried[segment], track.shown = result, (segment, result)
    return carried, due


def _unmoved(kept: Mapping[Segment, KeptAnswer]) -> dict[Segment, KeptAnswer]:
    """An error in the camera's pose seems to move every object alike, and is no reason to judge them."""
    steps = np.array([segment.place - answer.newest.place for segment, answer in kept.items()])
    if len(steps) >= _FEWEST_TO_AGREE:
        steps -= np.sort(steps, axis=0)[len(steps) // 2]
    for (segment, answer), step in zip(kept.items(), steps, strict=True):
        answer.follow(segment, step)
    return {segment: answer for segment, answer in kept.items() if not answer.has_moved}


def _differs(terms: Mapping[str, Floats], others: Mapping[str, Floats]) -> bool:
    return terms.keys() != others.keys() or any(
        np.abs(terms[name] - others[name]).max() > _NEW_EVIDENCE for name in terms
    )
