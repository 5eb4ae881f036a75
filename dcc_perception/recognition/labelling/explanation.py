"""Why a hypothesis scored as it did: what a user reads to debug a class they wrote."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dcc_perception.arrays import Ints
from dcc_perception.model.networks.part_model import TERMS, Architecture
from dcc_perception.recognition.judgement import Judgement, partless_terms
from dcc_perception.recognition.labelling.parts import label_points
from dcc_perception.recognition.part_fit import MEASURES, measure_parts, statements
from dcc_perception.recognition.prior.description import PART_SIDES, Range
from dcc_perception.recognition.result import UNKNOWN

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
    observation, verdict = judgement.observation, judgement.verdict
    assert verdict is not None
    described, names = judgement.prior.classes[row], architecture.part_names
    labelling = label_points(observation, verdict, described, {}, names)
    found = {part.name for part in labelling.parts}
    shares = verdict.part_probabilities.mean(axis=0)
    lost_to, lost_on = (None, None) if won else _defeat(judgement, row)
    return Explanation(
        label=described.name,
        probability=float(judgement.probabilities[row]),
        part_ids=labelling.part_ids,
        part_scores={
            name: float(score)
            for name, score in zip(described.all_parts, verdict.part_scores[row], strict=False)
            if name in found
        },
        missing_parts=labelling.missing_parts,
        foreign_parts={
            names[part]: float(shares[part])
            for part in np.argsort(-shares)
            if 0 < part < len(names) - architecture.learnt_parts
            and shares[part] > _NOTABLE_SHARE
            and names[part] not in described.all_parts
        },
        measures=(*_whole_measures(judgement, row), *_part_measures(judgement, row, names)),
        tipped=bool(verdict.stance[row]),
        terms=_terms(judgement, row),
        unknown_score=float(judgement.scores[-1]),
        lost_to=lost_to,
        lost_on=lost_on,
    )


def _terms(judgement: Judgement, row: int) -> dict[str, float]:
    verdict, described = judgement.verdict, judgement.prior.classes[row]
    assert verdict is not None
    terms = dict(zip(TERMS, verdict.terms[row].tolist(), strict=True))
    if not described.parts:
        terms = partless_terms(described, verdict.terms[row])
        terms["no parts"] += float(verdict.logits[-1])
    if judgement.familiar is not None:
        terms["familiar"] = float(judgement.familiar[row])
    others = {name: float(scores[row]) for name, scores in judgement.evidence.items()}
    return {name: judgement.shape_weight * value for name, value in terms.items()} | others


def _defeat(judgement: Judgement, row: int) -> tuple[str, str]:
    """The strongest rival, and the term in which the class is farthest behind it."""
    rival = next(other for other in np.argsort(-judgement.scores, kind="stable").tolist() if other != row)
    own = _terms(judgement, row)
    if rival == len(judgement.prior.classes):
        name, theirs = UNKNOWN, {term: float(scores[-1]) for term, scores in judgement.evidence.items()}
    else:
        name, theirs = judgement.prior.names[rival], _terms(judgement, rival)
    return name, min(own, key=lambda term: own[term] - theirs.get(term, 0))


def _whole_measures(judgement: Judgement, row: int) -> list[Measure]:
    assert judgement.verdict is not None
    *across, height = np.roll(judgement.verdict.extents, int(judgement.verdict.stance[row])).tolist()
    depth, width = sorted(across)
    values = {"width": width, "height": height, "height/width": height / width, "depth/width": depth / width}
    ranges = judgement.prior.classes[row].ranges()
    measures = [Measure(*item, span) for item, span in zip(values.items(), ranges, strict=True)]
    return measures if judgement.observation.metric else measures[2:]


def _part_measures(judgement: Judgement, row: int, names: tuple[str, ...]) -> Iterator[Measure]:
    verdict, observation = judgement.verdict, judgement.observation
    if verdict is None or verdict.part_log_extents is None or observation.view is None:
        return
    values = np.exp(measure_parts(verdict, observation.view.scale)[0])
    for part, measure, expected in statements(judgement.prior.classes[row]):
        index = names.index(part)
        if verdict.count_probabilities[index, 0] < _LIKELY and (
            observation.metric or measure >= len(PART_SIDES)
        ):
            yield Measure(f"{part} {MEASURES[measure]}", float(values[index, measure]), expected)
