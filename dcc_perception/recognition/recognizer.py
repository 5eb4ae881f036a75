"""Points in, a Recognition out: the whole pipeline."""

from collections.abc import Iterable
from copy import copy
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError, suggestion
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.device import choose_device
from dcc_perception.model.networks.weights import load_model
from dcc_perception.model.runners import CpuRunner, CudaRunner
from dcc_perception.model.verdict import SHORTLIST, Inference, Verdict, pack
from dcc_perception.model.workers import Workers, one_torch_thread
from dcc_perception.recognition.labelling.explanation import Explanation, explain_verdict
from dcc_perception.recognition.labelling.parts import label_points
from dcc_perception.recognition.preprocessing.observation import Observation, observe
from dcc_perception.recognition.preprocessing.points import as_vector
from dcc_perception.recognition.prior import PartPrior, load_prior
from dcc_perception.recognition.prior.fields import identifier
from dcc_perception.recognition.result import DEFAULT_MIN_CONFIDENCE, UNKNOWN, Recognition
from dcc_perception.resources import DEFAULT_MODEL, demo_objects, shipped

PriorSource = str | PathLike[str] | PartPrior
Score = Literal["default", "paper"]


class Recognizer:
    """Names objects and labels their parts.

    `model` and `prior` are paths, and None is the shipped one. An object whose best class is
    less likely than `min_confidence` is `unknown`; 0 always names a class. `score="paper"`
    ranks classes by the published consensus alone, which never answers `unknown`. On a CPU,
    several objects share up to `threads` threads.
    """

    def __init__(
        self,
        model: str | PathLike[str] | None = None,
        prior: PriorSource | None = None,
        device: str | int = "auto",
        *,
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        score: Score = "default",
        threads: int = 2,
    ) -> None:
        self.device = choose_device(device)
        self.model_path = Path(model).expanduser() if model else shipped(DEFAULT_MODEL)
        self.model = load_model(self.model_path)
        self.part_names = self.model.architecture.part_names
        self._workers = Workers(threads)
        self._set_rules(min_confidence, score)
        self._set_prior(prior)

    def changed(
        self,
        *,
        prior: PriorSource | None = None,
        min_confidence: float | None = None,
        score: Score | None = None,
    ) -> "Recognizer":
        """A recognizer that shares this one's model. This one is left as it was."""
        other = copy(self)
        threshold = self.min_confidence if min_confidence is None else min_confidence
        other._set_rules(threshold, score or self.score)
        if prior is not None or other.score != self.score:
            other._set_prior(self.prior if prior is None else prior)
        return other

    def _set_prior(self, prior: PriorSource | None) -> None:
        if not isinstance(prior, PartPrior):
            prior = load_prior(Path(prior).expanduser() if prior else None, self.part_names)
        self.prior = prior
        shortlist = len(prior.classes) if self.score == "paper" else SHORTLIST
        inference = Inference(self.model, PriorTables(prior, self.part_names), shortlist).to(self.device)
        self.runner = CpuRunner(inference) if self.device.type == "cpu" else CudaRunner(inference)

    def _set_rules(self, min_confidence: float, score: Score) -> None:
        if not 0 <= min_confidence <= 1:
            raise DccError(f"min_confidence must be from 0 to 1, not {min_confidence}")
        if score not in ("default", "paper"):
            raise DccError(f"score must be 'default' or 'paper', not {score!r}")
        self.min_confidence, self.score = min_confidence, score

    def warm_up(self) -> None:
        """Pays the first call's one-off costs now."""
        objects = list(demo_objects().values())
        for count in (1, 2):
            self.recognize_many(objects[:count])

    def recognize(
        self,
        points: ArrayLike,
        up: ArrayLike | None = None,
        viewpoint: ArrayLike | None = None,
        metric: bool = True,
        classes: Iterable[str] | None = None,
    ) -> Recognition:
        """Recognises one object from its points, `[N, 3]` in metres, in any frame.

        `up` (against gravity) and `viewpoint` (the sensor's position) are in that frame, or None
        if not known. `metric=False` ignores size. `classes` filters the answer after all classes
        are scored, so an object of another class is `unknown`.
        """
        return self.recognize_many([points], up, viewpoint, metric, classes)[0]

    def recognize_many(
        self,
        clouds: Iterable[ArrayLike],
        up: ArrayLike | None = None,
        viewpoint: ArrayLike | None = None,
        metric: bool = True,
        classes: Iterable[str] | None = None,
    ) -> list[Recognition]:
        """`recognize` for several objects in one frame."""
        wanted, clouds = self.resolve_classes(classes), list(clouds)
        groups = [clouds] if self.runner.batches else [[cloud] for cloud in clouds]

        def prepare(group: list[ArrayLike]) -> tuple[list[Observation], list[Tensor]]:
            seen = [self._observe(cloud, up, viewpoint, metric) for cloud in group]
            return seen, [pack(each.view, metric=metric) for each in seen if each.view]

        with one_torch_thread():
            return [
                self._answer(each, verdicts.pop(0), wanted) if each.view else self._unjudged(each)
                for group, verdicts in self._workers.run(groups, prepare, self.runner.judge)
                for each in group
            ]

    def explain(
        self,
        points: ArrayLike,
        up: ArrayLike | None = None,
        viewpoint: ArrayLike | None = None,
        metric: bool = True,
        *,
        best: int = 3,
        classes: Iterable[str] = (),
    ) -> list[Explanation]:
        """Why each of the `best` hypotheses, and each of `classes`, scored as it did."""
        observation = self._observe(points, up, viewpoint, metric)
        if observation.view is None:
            return []
        thorough = Inference(self.model, self.runner.inference.tables, len(self.prior.classes))
        rows = pack(observation.view, metric=metric).to(self.device)
        verdict = thorough.unpack(thorough(rows)[0].cpu().numpy())
        probabilities = self._probabilities(verdict)
        asked = self.resolve_classes(classes)
        return [
            explain_verdict(observation, verdict, self.model, self.prior, row, probabilities[row], metric)
            for rank, row in enumerate(np.argsort(-probabilities, kind="stable").tolist())
            if rank < best or self.prior.classes[row].name in asked
        ]

    def resolve_classes(self, classes: Iterable[str] | None) -> set[str]:
        """The prior's spelling of each name. None stands for every class."""
        if classes is None:
            return set(self.prior.names)
        spelling = {identifier(name): name for name in self.prior.names}
        asked = [identifier(name) for name in ([classes] if isinstance(classes, str) else classes)]
        for name in asked:
            if name not in spelling:
                raise DccError(f"no class {name!r} in the prior; {suggestion(name, spelling)}")
        return {spelling[name] for name in asked}

    def _observe(
        self, cloud: ArrayLike, up: ArrayLike | None, viewpoint: ArrayLike | None, metric: bool
    ) -> Observation:
        vectors = as_vector(up, "up"), as_vector(viewpoint, "viewpoint")
        return observe(cloud, *vectors, metric=metric, samples=self.model.architecture.points)

    def _unjudged(self, observation: Observation) -> Recognition:
        return Recognition.unjudged(
            observation.warning,
            self.part_names,
            rows=observation.rows,
            points=len(observation.points),
            upright=observation.up is not None,
        )

    def _probabilities(self, verdict: Verdict) -> Floats:
        logits = (verdict.paper if self.score == "paper" else verdict.logits).astype(float)
        odds = np.exp(logits - logits.max())
        return odds[: len(verdict.paper)] / odds.sum()

    def _answer(self, observation: Observation, verdict: Verdict, wanted: set[str]) -> Recognition:
        probabilities = self._probabilities(verdict)
        names = self.prior.names
        ranking = np.argsort(-probabilities, kind="stable").tolist()
        scores = {names[row]: float(probabilities[row]) for row in ranking if names[row] in wanted}
        best = self.prior.classes[ranking[0]]
        sure = self.score == "paper" or probabilities[ranking[0]] >= self.min_confidence
        winner = best if sure and best.name in wanted else None
        labelling = label_points(observation, verdict, winner, self.prior, self.part_names)
        return Recognition(
            label=winner.name if winner else UNKNOWN,
            confidence=scores[winner.name] if winner else max(0.0, 1 - sum(scores.values())),
            scores=scores,
            part_ids=labelling.part_ids,
            part_names=self.part_names,
            points=len(observation.points),
            upright=observation.up is not None,
            parts=labelling.parts,
            missing_parts=labelling.missing_parts,
            box=labelling.box,
        )
