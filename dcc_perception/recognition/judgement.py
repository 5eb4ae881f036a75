"""What is believed of an object's class, before a name is chosen and its points are labelled."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.model.networks.part_model import TERMS
from dcc_perception.model.verdict import Verdict
from dcc_perception.recognition.preprocessing.observation import Observation
from dcc_perception.recognition.prior import ObjectClass, PartPrior

# Shape cannot name a class that has no parts, so it starts this far behind `unknown`.
PARTLESS_SCORE = -3.0
_ROUNDING = 1e-4  # two classes of one description differ by less


@dataclass(frozen=True, eq=False)
class Judgement:
    """Scores are log-likelihoods, `[classes + 1]`: the prior's classes in order, then `unknown`."""

    observation: Observation
    viewpoint: Floats | None
    prior: PartPrior
    verdict: Verdict | None  # None if the points cannot be one object; the observation says why
    shape: Floats  # the score by shape alone; zeros with no verdict
    shape_weight: float = 1.0
    evidence: Mapping[str, Floats] = field(default_factory=dict)  # the other scores, by name
    familiar: Floats | None = None  # the share of `shape` that is not from the classes' descriptions

    def with_evidence(self, name: str, scores: Floats) -> "Judgement":
        """Adds a term to the score, or replaces the one of that name."""
        if scores.shape != self.shape.shape:
            raise ValueError(f"{name} has {scores.shape} scores for {len(self.prior.classes)} classes")
        return replace(self, evidence={**self.evidence, name: scores})

    @cached_property
    def scores(self) -> Floats:
        return sum(self.evidence.values(), self.shape_weight * self.shape)

    @cached_property
    def probabilities(self) -> Floats:
        odds = np.exp(self.scores - self.scores.max())
        return odds / odds.sum()

    @cached_property
    def ranking(self) -> list[int]:
        """The classes' rows, best first. Of those that tie for best, the prior's first leads."""
        scores = self.scores[:-1]
        return np.argsort(-np.minimum(scores, scores.max() - _ROUNDING), kind="stable").tolist()


def partless_terms(described: ObjectClass, terms: Floats) -> dict[str, float]:
    """How far such a class is behind `unknown`. A size that it states can count against it, never for it."""
    stated = ("size", "proportions") if described.size or described.proportions else ()
    return {"no parts": PARTLESS_SCORE} | {name: min(0.0, float(terms[TERMS.index(name)])) for name in stated}
