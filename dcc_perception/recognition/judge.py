"""Scores one prior's classes: by the model's verdict, by their parts' sizes and by their examples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.model.inference import SHORTLIST, pack
from dcc_perception.model.runners import Runner
from dcc_perception.model.verdict import Verdict
from dcc_perception.recognition.allowance import Allowance
from dcc_perception.recognition.familiarity import Familiarity
from dcc_perception.recognition.judgement import Judgement, partless_terms
from dcc_perception.recognition.likeness import Likeness
from dcc_perception.recognition.part_fit import PartFit
from dcc_perception.recognition.preprocessing.observation import Observation
from dcc_perception.recognition.prior import ObjectClass, PartPrior
from dcc_perception.recognition.prior.tables import tabulate

_NEVER = -1e4  # a score that nothing lifts, yet finite, so that scores can be averaged


class Judge:
    def __init__(
        self,
        runner: Runner,
        prior: PartPrior,
        *,
        paper: bool = False,
        pool_all: bool = False,
        before: "Judge | None" = None,
    ) -> None:
        """`paper` ranks by the published consensus alone. The judge `before` lends its examples' features."""
        self._runner, self._prior, self._paper = runner, prior, paper
        names, classes = runner.model.architecture.part_names, len(prior.classes)
        shortlist = classes if paper or pool_all else min(SHORTLIST, classes)
        self.scoring = runner.scoring(tabulate(prior, names), shortlist)
        kinds = runner.model.architecture.kinds
        self._familiarity = Familiarity(prior, kinds)
        # A model that names no kinds does not say which classes it trained on.
        self._allowance = Allowance(prior, names, {*self._familiarity.rows} if kinds else range(classes))
        self._part_fit = PartFit(prior, names)
        self._likeness: Likeness = Likeness(runner, prior, before._likeness if before else None)
        pairs = {name: pair.tolist() for name, pair in runner.model.score_weights.items()}
        self._weights = [{name: pair[mode] for name, pair in pairs.items()} for mode in (0, 1)]

    def verdicts(self, rows: Sequence[Floats]) -> list[Verdict]:
        return self._runner.judge(rows, self.scoring)

    def judgement(self, seen: Observation, viewpoint: Floats | None, verdict: Verdict | None) -> Judgement:
        if verdict is None or seen.view is None:
            return Judgement(seen, viewpoint, self._prior, None, np.zeros(len(self._prior.classes) + 1))
        if self._paper:
            shape = np.append(verdict.paper, _NEVER).astype(float)
            shape[self._prior.partless] = _NEVER
            return Judgement(seen, viewpoint, self._prior, verdict, shape)
        weights = self._weights[int(seen.metric)]
        shape, evidence, familiar = verdict.logits.astype(float), {}, None
        for row in self._prior.partless:
            shape[row] = shape[-1] + sum(
                partless_terms(self._prior.classes[row], verdict.terms[row]).values()
            )
        if self._familiarity and verdict.kind_logits is not None:
            blend = weights["familiar"], weights["familiar_share"]
            familiar = self._familiarity.scores(verdict.kind_logits, shape, *blend)
            shape = shape + familiar
        if self._allowance:
            evidence["allowance"] = self._allowance.scores(verdict, weights["expected"], weights["foreign"])
        if self._part_fit and verdict.part_log_extents is not None:
            fits = self._part_fit.scores(verdict, seen.view.scale, metric=seen.metric)
            evidence["part_sizes"] = weights["part_sizes"] * fits
        if self._likeness.applies and verdict.embedding is not None:
            scale, so_far = seen.view.scale if seen.metric else None, sum(evidence.values(), shape)
            evidence["examples"] = weights["examples"] * self._likeness.scores(
                verdict.embedding, scale, so_far
            )
        return Judgement(seen, viewpoint, self._prior, verdict, shape, evidence=evidence, familiar=familiar)

    def in_full(self, judgement: Judgement) -> Judgement:
        """With every class pooled, and not only the shortlist. Other evidence stays."""
        again = self.under(self._prior.classes, judgement)
        own = {name: judgement.shape_weight * scores for name, scores in again.evidence.items()}
        evidence = {**judgement.evidence, **own}
        return replace(
            judgement, verdict=again.verdict, shape=again.shape, evidence=evidence, familiar=again.familiar
        )

    def under(self, classes: Sequence[ObjectClass], judgement: Judgement) -> Judgement:
        """The same object among other classes. Plain torch serves, since nothing here is run twice."""
        seen, plain = judgement.observation, Runner(self._runner.model, self._runner.device)
        assert seen.view is not None
        other = Judge(plain, PartPrior(tuple(classes)), paper=self._paper, pool_all=True, before=self)
        (verdict,) = other.verdicts([pack(seen.view, metric=seen.metric)])
        return replace(
            other.judgement(seen, judgement.viewpoint, verdict), shape_weight=judgement.shape_weight
        )
