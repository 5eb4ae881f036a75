"""From judgements to answers: the winner names each object, and labels its points."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dcc_perception.recognition.judgement import Judgement, winner
from dcc_perception.recognition.labelling.blade_chance import blade_chance
from dcc_perception.recognition.labelling.parts import Hypothesis, Labelling, label_points
from dcc_perception.recognition.prior import ObjectClass
from dcc_perception.results import DROPPED, UNKNOWN, Recognition


class Naming(NamedTuple):
    part_names: tuple[str, ...]
    min_confidence: float
    wanted: Collection[str] | None
    unknown_affordances: bool

    def results(self, judgements: Sequence[Judgement]) -> list[Recognition]:
        hypotheses = {each: self._hypothesis(each) for each in judgements if each.output}
        labellings = dict(zip(hypotheses, label_points([*hypotheses.values()], self.part_names), strict=True))
        return [
            self._result(each, hypotheses[each].described, labellings[each])
            if each.output
            else self._unjudged(each)
            for each in judgements
        ]

    def _hypothesis(self, judgement: Judgement) -> Hypothesis:
        assert judgement.output
        prior = judgement.prior
        best = prior.classes[judgement.ranking[0]]
        is_sure = winner(judgement.scores, self.min_confidence) < len(prior.classes)
        named = best if is_sure and (self.wanted is None or best.name in self.wanted) else None
        if named and named.all_parts:
            tags = prior.affordances | named.affordances
        else:
            # A part found with no class to vouch for it is a guess, which a robot should not reach for.
            tags = prior.affordances if self.unknown_affordances else {}
        return Hypothesis(judgement.observation, judgement.output, named, tags)

    def _result(self, judgement: Judgement, named: ObjectClass | None, labelling: Labelling) -> Recognition:
        names, probabilities, wanted = judgement.prior.names, judgement.probabilities.tolist(), self.wanted
        scores = {
            names[row]: probabilities[row]
            for row in judgement.ranking
            if wanted is None or names[row] in wanted
        }
        return Recognition(
            label=named.name if named else UNKNOWN,
            confidence=scores[named.name] if named else max(0.0, 1 - sum(scores.values())),
            scores=scores,
            part_ids=labelling.part_ids,
            part_names=self.part_names,
            points=len(judgement.observation.points),
            upright=judgement.observation.up is not None,
            parts=labelling.parts,
            missing_parts=labelling.missing_parts,
            box=labelling.box,
            whole_box=labelling.whole_box,
            has_named_parts=bool(named) or self.unknown_affordances,
            blade_chance=blade_chance(judgement, self.part_names),
        )

    def _unjudged(self, judgement: Judgement) -> Recognition:
        seen = judgement.observation
        result = Recognition.unjudged(seen.warning, self.part_names, seen.points, seen.up)
        return replace(result, part_ids=np.full(seen.rows, DROPPED, np.int32))
