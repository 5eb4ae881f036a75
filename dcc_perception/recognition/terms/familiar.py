"""The score's `familiar` term: does the object, as a whole, look like those that a shipped class trained on?

A description says which parts an object has and how large it is, and many things that we have never heard of
fit one. For a class that the model trained on, the network gives a second opinion, and the two are blended.
A class counts as trained on by its description and never by its name, so one that was edited is judged by
its description alone, like a new one.
"""

from dataclasses import replace

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.model.weights import Model
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.prior import ObjectClass, PartPrior, shipped_prior


class Familiar:
    def __init__(self, prior: PartPrior, model: Model) -> None:
        kinds, self._model = model.architecture.kinds, model
        shipped = [entry for entry in shipped_prior().classes if entry.name in kinds]
        trained = {_shape_of(entry): kinds.index(entry.name) for entry in shipped}
        found = [(row, trained.get(_shape_of(entry))) for row, entry in enumerate(prior.classes)]
        self.trained = np.array([row for row, kind in found if kind is not None], int)
        self._kinds = np.array([kind for _, kind in found if kind is not None], int)
        # A kind that the prior leaves out is one more way to be unknown.
        self._others = np.setdiff1d(np.arange(len(kinds) + 1), self._kinds)

    def __call__(self, so_far: Judgement) -> Floats | None:
        """Replaces a share of each class's lead over `unknown` with the network's own."""
        if not (len(self.trained) and so_far.output):
            return None
        logits, weights = so_far.output.kind_logits, self._model.score_weights[so_far.observation.metric]
        odds = logits[self._kinds] - np.logaddexp.reduce(logits[self._others])
        scores, leads = np.zeros_like(so_far.scores), so_far.scores[self.trained] - so_far.scores[-1]
        scores[self.trained] = weights["familiar"] * odds - weights["familiar_share"] * leads
        return scores


def _shape_of(described: ObjectClass) -> str:
    return repr(replace(described, name="", affordances={}, looks_like=(), examples=()))
