"""What is believed of an object's class, before a name is chosen and its points are labelled."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.model.output import TERMS, NetworkOutput
from dcc_perception.recognition.preprocessing.observation import Observation
from dcc_perception.recognition.prior import PartPrior

_ROUNDING = 1e-4  # two classes of one description differ by less


class Term(NamedTuple):
    """Every kind of evidence has this form."""

    name: str
    # From what is believed so far to a log-likelihood a class; None where it has nothing to say.
    log_likelihoods: Callable[["Judgement"], Floats | None]
    discount: float = 1.0  # what the terms before it count for, if they saw some of the same


@dataclass(frozen=True, eq=False)
class Judgement:
    """Terms and scores are log-likelihoods, `[classes + 1]`: the prior's classes in order, then `unknown`."""

    observation: Observation
    prior: PartPrior
    output: NetworkOutput | None  # None if the points cannot be one object; the observation says why
    terms: Mapping[str, Floats] = field(default_factory=dict)
    shape_weight: float = 1.0  # what the discounts have left of the terms by shape

    @cached_property
    def scores(self) -> Floats:
        return sum(self.terms.values(), np.zeros(len(self.prior.classes) + 1))

    def with_terms(self, terms: Iterable[Term]) -> "Judgement":
        judged = self
        for name, log_likelihoods, discount in terms if self.output else ():
            if (own := log_likelihoods(judged)) is not None:
                judged = judged if discount == 1 else judged.discounted(discount)
                judged = replace(judged, terms={**judged.terms, name: own})
        return judged

    def with_evidence(self, name: str, scores: Floats) -> "Judgement":
        """Adds a term of the caller's own, or replaces the one of that name."""
        if scores.shape != self.scores.shape:
            raise ValueError(f"{name} has {scores.shape} scores for {len(self.prior.classes)} classes")
        return self.with_terms([Term(f"your {name}" if name in TERMS else name, lambda _: scores)])

    def discounted(self, factor: float) -> "Judgement":
        terms = {name: factor * own for name, own in self.terms.items()}
        return replace(self, terms=terms, shape_weight=factor * self.shape_weight)

    @cached_property
    def probabilities(self) -> Floats:
        return _softmax(self.scores)

    @cached_property
    def ranking(self) -> list[int]:
        """The classes' rows, best first. Of those that tie for best, the prior's first leads."""
        scores = self.scores[:-1]
        return np.argsort(-np.minimum(scores, scores.max() - _ROUNDING), kind="stable").tolist()


def winner(scores: Floats, min_confidence: float) -> int:
    """The row of the best class if that is likely enough, and else that of `unknown`."""
    best = int((scores[:-1] >= scores[:-1].max() - _ROUNDING).argmax())
    return best if _softmax(scores)[best] >= min_confidence else len(scores) - 1


def _softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max())
    return odds / odds.sum()
