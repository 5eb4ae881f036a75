"""The score's `familiar` term: does the object, as a whole, look like those that a shipped class trained on?

A description says which parts an object has and how large it is, and many things that we have never heard of
fit one. For a class that the model trained on, the network gives a second opinion, and the two are blended.
A class counts as trained on by its description and never by its name, so one that was edited is judged by
its description alone, like a new one.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.recognition.prior import ObjectClass, PartPrior, shipped_prior


class Familiarity:
    def __init__(self, prior: PartPrior, kinds: Sequence[str]) -> None:
        trained = {
            _shape_of(entry): kinds.index(entry.name)
            for entry in shipped_prior().classes
            if entry.name in kinds
        }
        found = [(row, trained.get(_shape_of(entry))) for row, entry in enumerate(prior.classes)]
        self.rows = np.array([row for row, kind in found if kind is not None], int)
        self._kinds = np.array([kind for _, kind in found if kind is not None], int)
        # A kind that the prior leaves out is one more way to be unknown.
        self._others = np.setdiff1d(np.arange(len(kinds) + 1), self._kinds)

    def __bool__(self) -> bool:
        return bool(len(self.rows))

    def scores(self, kind_logits: Floats, shape: Floats, weight: float, share: float) -> Floats:
        """Replaces a `share` of each class's lead over `unknown` with `weight` times the network's own."""
        odds = kind_logits[self._kinds] - np.logaddexp.reduce(kind_logits[self._others])
        scores = np.zeros(len(shape))
        scores[self.rows] = weight * odds - share * (shape[self.rows] - shape[-1])
        return scores


def _shape_of(described: ObjectClass) -> str:
    return repr(replace(described, name="", affordances={}, looks_like=(), examples=()))
