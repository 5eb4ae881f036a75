"""Why a hypothesis scored as it did: what a user reads to debug a class they wrote."""

from dataclasses import dataclass

import numpy as np

from dcc_perception.arrays import Ints
from dcc_perception.model.networks.part_model import TERMS, Architecture
from dcc_perception.recognition.judgement import Judgement, partless_terms
from dcc_perception.recognition.labelling.parts import label_points
from dcc_perception.recognition.prior.description import Range

_NOTABLE_SHARE = 0.05


@dataclass(frozen=True)
class Measure:
    name: str
    value: float  # of the whole object, hidden side included
    expected: Range

    @property
    def fits(self) -> bool:
        return self.expected[0] * 0.95 <= self.value <= self.expected[1] * 1.05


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


def explain_class(judgement: Judgement, row: int, architecture: Architecture) -> Explanation:
    observation, verdict = judgement.observation, judgement.verdict
    assert verdict is not None
    described, names = judgement.prior.classes[row], architecture.part_names
    labelling = label_points(observation, verdict, described, {}, names)
    found = {part.name for part in labelling.parts}
    shares = verdict.part_probabilities.mean(axis=0)
    *across, height = np.roll(verdict.extents, int(verdict.stance[row])).tolist()
    depth, width = sorted(across)
    values = {"width": width, "height": height, "height/width": height / width, "depth/width": depth / width}
    measures = [Measure(*item, span) for item, span in zip(values.items(), described.ranges(), strict=True)]
    terms = dict(zip(TERMS, verdict.terms[row].tolist(), strict=True))
    if not described.parts:
        terms = partless_terms(described, verdict.terms[row])
        terms["no parts"] += float(verdict.logits[-1])
    others = {name: float(scores[row]) for name, scores in judgement.evidence.items()}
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
        measures=tuple(measures if observation.metric else measures[2:]),
        tipped=bool(verdict.stance[row]),
        terms={name: judgement.shape_weight * value for name, value in terms.items()} | others,
        unknown_score=float(judgement.scores[-1]),
    )
