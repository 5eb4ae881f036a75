"""Scores one prior's classes by an object's shape."""

from collections.abc import Sequence
from dataclasses import replace

from dcc_perception.arrays import Floats
from dcc_perception.model.output import NetworkOutput
from dcc_perception.model.runners import Runner
from dcc_perception.model.view import pack
from dcc_perception.recognition.judgement import Judgement, Term
from dcc_perception.recognition.preprocessing.observation import Observation
from dcc_perception.recognition.prior import ObjectClass, PartPrior
from dcc_perception.recognition.prior.tables import tabulate
from dcc_perception.recognition.terms.consensus import consensus_terms, paper_terms
from dcc_perception.recognition.terms.examples import Examples

SHORTLIST = 8  # the classes that are pooled, which costs most


class ClassScorer:
    def __init__(
        self,
        runner: Runner,
        prior: PartPrior,
        *,
        paper: bool = False,
        pool_all: bool = False,
        before: "ClassScorer | None" = None,
    ) -> None:
        """`paper` ranks by the published consensus alone. The one `before` lends its examples' features."""
        self._runner, self._prior, self._paper = runner, prior, paper
        model, classes = runner.model, len(prior.classes)
        shortlist = classes if paper or pool_all else min(SHORTLIST, classes)
        self._scoring = runner.scoring(tabulate(prior.classes, model.architecture.part_names), shortlist)
        self._examples: Examples = Examples(prior, runner, before._examples if before else None)

    def outputs(self, rows: Sequence[Floats]) -> list[NetworkOutput]:
        return self._runner.run(rows, self._scoring)

    def judgement(self, seen: Observation, output: NetworkOutput | None) -> Judgement:
        if output is None:
            return Judgement(seen, self._prior, None)
        if self._paper:
            return Judgement(seen, self._prior, output, paper_terms(output, self._prior))
        described = Judgement(
            seen, self._prior, output, consensus_terms(output, self._prior, metric=seen.metric)
        )
        return described.with_terms([Term("examples", self._examples)])

    def in_full(self, judgement: Judgement) -> Judgement:
        """With every class pooled, and not only the shortlist. Other evidence stays."""
        again = self.under(self._prior.classes, judgement)
        return replace(judgement, output=again.output, terms={**judgement.terms, **again.terms})

    def under(self, classes: Sequence[ObjectClass], judgement: Judgement) -> Judgement:
        """The same shape among other classes, with the same weight."""
        seen, prior = judgement.observation, PartPrior(tuple(classes))
        assert seen.view is not None
        other = ClassScorer(self._runner.for_one_use(), prior, paper=self._paper, pool_all=True, before=self)
        (output,) = other.outputs([pack(seen.view, metric=seen.metric)])
        return other.judgement(seen, output).discounted(judgement.shape_weight)
