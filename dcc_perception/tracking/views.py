"""What an object's views add up to. Beliefs are probabilities: the prior's classes, then `unknown`."""

from dataclasses import dataclass

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.recognition.judgement import Judgement, winner
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.results import Recognition
from dcc_perception.segment import Segment

_SAME_DIRECTION = 0.45  # about 25 degrees, between unit vectors
_SAME_RADIUS = 1.12
_MUCH_LARGER = 1.3
_AGREEMENT = 0.85
_MAX_VIEWS = 16
_FULL_WEIGHT = 10.0  # judgements
_FADING = 0.97  # a judgement
_LEAST_CHANCE = 1e-3  # so that no one view can rule a class out
# One network's errors repeat from view to view, so any number of views counts as two at most.
_MOST_CERTAINTY = 2.0
_POOR_VIEW = 0.1  # the chance that a known thing is taken for unknown
_HYSTERESES = (0.0, 0.25, 0.5, 0.75, 1.0)  # log-odds that may be added to the name that an object has
_CLEAR_CHANCE = 0.8
_LOOK_ALIKE = 0.005  # a class this much less likely than another is not that one with a part hidden


@dataclass
class _View:
    direction: Floats
    radius: float
    belief: Floats
    weight: float = 1.0


class Views:
    """Repeats of a view are averaged, so they never make a guess sure. Different views multiply."""

    def __init__(self, prior: PartPrior) -> None:
        self.prior = prior
        self._views: list[_View] = []
        self._newest: Floats = np.ones(len(prior.classes) + 1)
        self._belief: Floats = self._newest
        self._name: int | None = None  # the row of the last answer
        # Each class whose parts were seen clearly, and the classes that lack one of them.
        self._proofs: dict[int, list[int]] = {}

    def overlaps(self, belief: Floats) -> Floats:
        """The terms of the Bhattacharyya coefficient between a new view's belief and the earlier ones'."""
        return np.sqrt(self._belief * self._with_proofs(belief))

    def agrees_with(self, judgement: Judgement) -> bool:
        return self.prior is judgement.prior and bool(
            self.overlaps(judgement.probabilities).sum() > _AGREEMENT
        )

    def add(self, segment: Segment, belief: Floats) -> Floats:
        """Returns the belief over all views."""
        direction, radius, self._newest = segment.direction, segment.radius, belief
        for view in self._views:
            view.weight *= _FADING
        for view in self._views:
            ratio = view.radius / radius
            if 1 / _SAME_RADIUS < ratio < _SAME_RADIUS and _is_near(view.direction, direction):
                view.weight = min(view.weight + 1, _FULL_WEIGHT)
                view.belief = view.belief + (belief - view.belief) / view.weight
                break
        else:
            self._views = sorted(self._views, key=lambda view: -view.weight)[: _MAX_VIEWS - 1]
            self._views.append(_View(direction, radius, belief))
        self._belief = self._pooled(radius)
        return self._belief

    def hysteresis(self, scores: Floats, min_confidence: float) -> Floats:
        """What to add to the scores so that a near tie does not change the name."""
        bonus = np.zeros(len(scores))
        for hysteresis in _HYSTERESES if self._name is not None else ():
            bonus[self._name] = hysteresis
            if winner(scores + bonus, min_confidence) == self._name:
                return bonus
        self._name = winner(scores, min_confidence)
        return np.zeros(len(scores))

    def shows_more_than(self, label: str) -> bool:
        """Whether the newest view is clearly of a class that has all the parts of this one, and others."""
        row, names = int(self._newest[:-1].argmax()), self.prior.names
        if self._newest[row] < _CLEAR_CHANCE or label not in names or label == names[row]:
            return False
        return set(self.prior.classes[row].all_parts) > set(self.prior.classes[names.index(label)].parts)

    def note_parts(self, result: Recognition) -> None:
        """Takes the answer to the newest view. A handle once seen clearly is still there when hidden."""
        belief = self._newest
        row = int(belief[:-1].argmax())
        if belief[row] < _CLEAR_CHANCE or result.label != self.prior.names[row]:
            return
        seen = {part.name for part in result.parts if part.is_clear}
        own = set(self.prior.classes[row].all_parts)
        lacking = [
            other
            for other, entry in enumerate(self.prior.classes)
            if entry.parts and own.issuperset(entry.parts) and not seen.issubset(entry.all_parts)
        ]
        self._proofs[row] = sorted({*self._proofs.get(row, ()), *lacking})
        if self._name in lacking:
            self._name = row

    def _pooled(self, radius: float) -> Floats:
        beliefs = np.array([self._with_proofs(view.belief) for view in self._views])
        if len(beliefs) == 1:
            return beliefs[0]
        # A view that shows less of the object counts for less. Far more may have been two objects as one.
        weights = np.array(
            [view.weight * min(view.radius, _MUCH_LARGER * radius) ** 3 for view in self._views]
        )
        directions = np.array([view.direction for view in self._views])
        weights /= weights.sum()
        alike = np.linalg.norm(directions[:, None] - directions, axis=2) < _SAME_DIRECTION
        distinct = 1 / (weights @ alike @ weights)
        # A poor view of a known thing says `unknown` too, so that cannot overrule a name from another.
        floor = _LEAST_CHANCE / beliefs.shape[1] + _POOR_VIEW * np.outer(beliefs[:, -1], beliefs.max(axis=0))
        odds = np.exp(min(distinct**0.5, _MOST_CERTAINTY) * weights @ np.log(beliefs + floor))
        return odds / odds.sum()

    def _with_proofs(self, belief: Floats) -> Floats:
        """A view that hides a part which is known to be there speaks for the class that has it."""
        for row, lacking in self._proofs.items():
            explained = [
                other for other in lacking if belief[row] < belief[other] < belief[row] / _LOOK_ALIKE
            ]
            if explained:
                best = max(explained, key=belief.__getitem__)
                belief = belief.copy()
                belief[[row, best]] = belief[[best, row]]
        return belief


def _is_near(direction: Floats, other: Floats) -> bool:
    apart = direction - other
    return bool(apart @ apart < _SAME_DIRECTION**2)
