"""Why a hypothesis scored as it did: what a user reads to debug a class they wrote."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dcc_perception.arrays import Ints
from dcc_perception.model.output import NO_IDEA, PART_MEASURES, TERMS
from dcc_perception.model.weights import Architecture
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.labelling.parts import Hypothesis, label_points
from dcc_perception.recognition.prior.description import PART_SIDES, Range
from dcc_perception.recognition.terms.consensus import NO_PARTS, THRESHOLD
from dcc_perception.results import UNKNOWN

_NOTABLE_SHARE = 0.05
_LIKELY = 0.5


@dataclass(frozen=True)
class Measure:
    name: str
    value: float  # of the whole object, hidden side included
    expected: Range

    @property
    def fits(self) -> bool:
        return self.is_inside(1)

    def is_inside(self, margin: float) -> bool:
        """By that factor from both ends."""
        return self.expected[0] * margin <= self.value <= self.expected[1] / margin


@dataclass(frozen=True)
class Explanation:
    label: str
    probability: float
    part_ids: Ints
    part_scores: dict[str, float]  # the scorer's belief in each part that the hypothesis found
    missing_parts: tuple[str, ...]
    foreign_parts: dict[str, float]  # parts that the class does not list, by share of the points
    measures: tuple[Measure, ...]
    tipped: bool  # whether the class fits best out of its usual pose
    terms: dict[str, float]  # these add up to the hypothesis's score
    unknown_score: float  # which that score has to beat
    lost_to: str | None = None  # the strongest rival, which may be `unknown`; None for the answer itself
    lost_on: str | None = None  # the term that cost most against it
    would_win: tuple[str, ...] = ()  # changes to the description that together name this object, if any do


def explain_class(judgement: Judgement, row: int, architecture: Architecture, *, won: bool) -> Explanation:
    observation, output = judgement.observation, judgement.output
    assert output is not None
    described, names = judgement.prior.classes[row], architecture.part_names
    (labelling,) = label_points([Hypothesis(observation, output, described, {})], names)
    found = {part.name for part in labelling.parts}
    shares = output.part_probabilities.mean(axis=0)
    lost_to, lost_on = (None, None) if won else _defeat(judgement, row)
    return Explanation(
        label=described.name,
        probability=float(judgement.probabilities[row]),
        part_ids=labelling.part_ids,
        part_scores={
            name: float(score)
            for name, score in zip(described.all_parts, output.part_scores[row], strict=False)
            if name in found
        },
        missing_parts=labelling.missing_parts,
        foreign_parts={
            names[part]: float(shares[part])
            for part in np.argsort(-shares)
            if 0 < part < architecture.trained_parts
            and shares[part] > _NOTABLE_SHARE
            and names[part] not in described.all_parts
        },
        measures=(*_whole_measures(judgement, row), *_part_measures(judgement, row, names)),
        tipped=bool(output.stance[row]) and observation.up is not None,
        terms=_terms(judgement, row),
        unknown_score=float(judgement.scores[-1]),
        lost_to=lost_to,
        lost_on=lost_on,
    )


def _terms(judgement: Judgement, row: int) -> dict[str, float]:
    """Without those that are no concern of this kind of class."""
    idle = (THRESHOLD, NO_PARTS) if judgement.prior.classes[row].parts else (THRESHOLD, *TERMS)
    return {name: float(own[row]) for name, own in judgement.terms.items() if own[row] or name not in idle}


def _defeat(judgement: Judgement, row: int) -> tuple[str, str]:
    """The strongest rival, and the term in which the class is farthest behind it."""
    rival = next(other for other in np.argsort(-judgement.scores, kind="stable").tolist() if other != row)
    behind = {name: own - judgement.terms[name][rival] for name, own in _terms(judgement, row).items()}
    return (*judgement.prior.names, UNKNOWN)[rival], min(behind, key=behind.__getitem__)


def _whole_measures(judgement: Judgement, row: int) -> list[Measure]:
    assert judgement.output is not None
    *across, height = np.roll(judgement.output.extents, int(judgement.output.stance[row])).tolist()
    depth, width = sorted(across)
    values = {"width": width, "height": height, "height/width": height / width, "depth/width": depth / width}
    ranges = judgement.prior.classes[row].ranges()
    measures = [Measure(*item, span) for item, span in zip(values.items(), ranges, strict=True)]
    return measures if judgement.observation.metric else measures[2:]


def _part_measures(judgement: Judgement, row: int, names: tuple[str, ...]) -> Iterator[Measure]:
    output, observation = judgement.output, judgement.observation
    if output is None or observation.view is None:
        return
    sides, errors = output.part_measures, output.part_measure_errors
    for part, measure, expected in judgement.prior.classes[row].statements():
        index = names.index(part)
        is_measured = output.count_probabilities[index, 0] < _LIKELY and errors[index, measure] < NO_IDEA
        if is_measured and (observation.metric or measure >= len(PART_SIDES)):
            yield Measure(f"{part} {PART_MEASURES[measure]}", float(np.exp(sides[index, measure])), expected)
