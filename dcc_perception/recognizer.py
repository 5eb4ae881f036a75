"""One object's points in, a Recognition out."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal

from numpy.typing import ArrayLike

from dcc_perception.arrays import Floats
from dcc_perception.blas import one_blas_thread
from dcc_perception.errors import DccError, suggestion
from dcc_perception.geometry.points import as_vector
from dcc_perception.grasping.deferred import with_deferred_grasps
from dcc_perception.model.device import choose_device
from dcc_perception.model.image_text import DEFAULT_IMAGE_MODEL, ImageTextModel
from dcc_perception.model.output import NetworkOutput
from dcc_perception.model.runners import BATCH_SIZES, make_runner
from dcc_perception.model.view import pack
from dcc_perception.model.weights import read_model
from dcc_perception.recognition.appearance.terms import Appearance
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.labelling.advice import shortfall, winning_changes
from dcc_perception.recognition.labelling.explanation import Explanation, explain_class
from dcc_perception.recognition.labelling.naming import Naming
from dcc_perception.recognition.preprocessing.observation import Observation, observe_many
from dcc_perception.recognition.prior import ObjectClass, PartPrior, load_prior
from dcc_perception.recognition.prior.fields import identifier
from dcc_perception.recognition.scorer import ClassScorer
from dcc_perception.recognition.workers import Workers, batched
from dcc_perception.resources import DEFAULT_MODEL, demo_objects, shipped
from dcc_perception.results import DEFAULT_MIN_CONFIDENCE, Recognition

PriorSource = str | PathLike[str] | PartPrior
Score = Literal["default", "paper"]


class Recognizer:
    """Names objects and labels their parts.

    `model` and `prior` are paths, and None is the shipped one. An object whose best class is
    less likely than `min_confidence` is `unknown`; 0 always names a class. `score="paper"`
    ranks classes by the published consensus alone, which never answers `unknown`. On a CPU,
    several objects share up to `threads` threads. The parts of an `unknown` object carry no
    affordance unless `unknown_affordances` is set. `appearance` adds an image model's evidence: True
    for the default one, or else its name on the hub or its folder.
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
        unknown_affordances: bool = False,
        appearance: bool | str | PathLike[str] = False,
    ) -> None:
        self.device = choose_device(device)
        self.model_path = Path(model).expanduser() if model else shipped(DEFAULT_MODEL)
        self.model = read_model(self.model_path)
        self.runner = make_runner(self.model, self.device)
        self.part_names = self.model.architecture.part_names
        self.unknown_affordances = unknown_affordances
        self._workers = Workers(threads)
        name = DEFAULT_IMAGE_MODEL if appearance is True else str(appearance)
        self._image_model = ImageTextModel(name, self.device) if appearance else None
        self._set_rules(min_confidence, score)
        self._set_prior(prior)

    @one_blas_thread()
    def recognize(
        self,
        points: ArrayLike,
        up: ArrayLike | None = None,
        viewpoint: ArrayLike | None = None,
        metric: bool = True,
        classes: Iterable[str] | None = None,
        *,
        hints: Mapping[str, float] | None = None,
        colours: ArrayLike | None = None,
        image: ArrayLike | None = None,
    ) -> Recognition:
        """Recognises one object from its points, `[N, 3]` in metres, in any frame.

        `up` (against gravity) and `viewpoint` (the sensor's position) are in that frame, or None
        if not known. `metric=False` ignores size. `classes` filters the answer after all classes
        are scored, so an object of another class is `unknown`.

        `hints` are a detector's beliefs, such as `{"mug": 0.9}`. `colours` are the points' own,
        `[N, 3]`, and `image` is a crop of the object, `[height, width, 3]`; both are red first.
        """
        wanted = None if classes is None else self.resolve_classes(classes)
        (judged,) = self.judge_many([points], up, viewpoint, metric)
        judged = self.appearance.weigh(judged, hints=hints, colours=colours, image=image)
        return self.label(judged, wanted)

    @one_blas_thread()
    def recognize_many(
        self,
        clouds: Iterable[ArrayLike],
        up: ArrayLike | None = None,
        viewpoint: ArrayLike | None = None,
        metric: bool = True,
        classes: Iterable[str] | None = None,
    ) -> list[Recognition]:
        """`recognize` for several objects in one frame."""
        wanted = None if classes is None else self.resolve_classes(classes)
        groups = batched(self.judge_many(clouds, up, viewpoint, metric), BATCH_SIZES[1], first=2)
        return [result for group in groups for result in self.label_many(group, wanted)]

    def judge_many(
        self,
        clouds: Iterable[ArrayLike],
        up: ArrayLike | None = None,
        viewpoint: ArrayLike | None = None,
        metric: bool = True,
        *,
        batch: int | None = None,
    ) -> Iterator[Judgement]:
        """Scores every class for each object. Later objects are judged while the caller labels the first."""
        gravity, camera = as_vector(up, "up"), as_vector(viewpoint, "viewpoint")
        clouds, samples = list(clouds), self.model.architecture.points
        size = (batch or _batch_size(len(clouds))) if self.runner.batches else 1
        workers = self._workers if len(clouds) > 1 else Workers(1)
        # On a CPU the helpers have the networks to run, and sampling there would hold those up.
        samplers = Workers(1) if self.device == "cpu" else workers
        observations = observe_many(clouds, gravity, camera, samplers, metric=metric, samples=samples)

        def packed(group: list[Observation]) -> tuple[list[Observation], list[Floats]]:
            return group, [pack(each.view, metric=metric) for each in group if each.view]

        for seen, outputs in workers.run(batched(observations, size), packed, self.judge_rows):
            for each in seen:
                yield self._scorer.judgement(each, outputs.pop(0) if each.view else None)

    def judge_rows(self, rows: Sequence[Floats]) -> list[NetworkOutput]:
        """The device's share of the work, on objects that are sampled, posed and packed."""
        return self._scorer.outputs(rows)

    def label(
        self, judgement: Judgement, wanted: Collection[str] | None = None, *, grasps: bool = True
    ) -> Recognition:
        """Names the best class, if it is likely enough and `wanted`, and labels the points with its parts.

        `grasps=False` is for a caller that plans its own.
        """
        return self.label_many([judgement], wanted, grasps=grasps)[0]

    @one_blas_thread()
    def label_many(
        self, judgements: Sequence[Judgement], wanted: Collection[str] | None = None, *, grasps: bool = True
    ) -> list[Recognition]:
        """`label` for several objects, which is quicker for each."""
        naming = Naming(self.part_names, self._least_confidence, wanted, self.unknown_affordances)
        results = naming.results(judgements)
        return [
            with_deferred_grasps(result, seen.points, seen.valid, seen.up, seen.viewpoint)
            if grasps and seen.metric and result.parts
            else result
            for result, seen in zip(results, (each.observation for each in judgements), strict=True)
        ]

    @one_blas_thread()
    def explain(
        self,
        points: ArrayLike,
        up: ArrayLike | None = None,
        viewpoint: ArrayLike | None = None,
        metric: bool = True,
        *,
        best: int = 3,
        classes: Iterable[str] = (),
        hints: Mapping[str, float] | None = None,
        colours: ArrayLike | None = None,
        image: ArrayLike | None = None,
    ) -> list[Explanation]:
        """Why each of the `best` hypotheses, and each of `classes`, scored as it did."""
        (judgement,) = self.judge_many([points], up, viewpoint, metric)
        judgement = self.appearance.weigh(judgement, hints=hints, colours=colours, image=image)
        return self.explain_judgement(judgement, best=best, classes=classes)

    def explain_judgement(
        self, judgement: Judgement, *, best: int = 3, classes: Iterable[str] = ()
    ) -> list[Explanation]:
        """`explain`, with whatever other evidence has joined the score."""
        asked = self.resolve_classes(classes)
        if judgement.output is None:
            return []
        judgement = self._scorer.in_full(judgement)
        return [
            self._explanation(judgement, row)
            for rank, row in enumerate(judgement.ranking)
            if rank < best or judgement.prior.names[row] in asked
        ]

    def resolve_classes(self, classes: Iterable[str] | None) -> set[str]:
        """The prior's spelling of each name. None stands for every class."""
        return set(self.prior.names) if classes is None else resolve_classes(self.prior, classes)

    def changed(
        self,
        *,
        prior: PriorSource | None = None,
        min_confidence: float | None = None,
        score: Score | None = None,
        unknown_affordances: bool | None = None,
    ) -> "Recognizer":
        """A recognizer that shares this one's model. This one is left as it was."""
        other = copy(self)
        threshold = self.min_confidence if min_confidence is None else min_confidence
        other._set_rules(threshold, score or self.score)
        if unknown_affordances is not None:
            other.unknown_affordances = unknown_affordances
        if prior is not None or other.score != self.score:
            other._set_prior(self.prior if prior is None else prior, self._scorer)
        return other

    def _set_prior(self, prior: PriorSource | None, before: ClassScorer | None = None) -> None:
        if not isinstance(prior, PartPrior):
            prior = load_prior(Path(prior).expanduser() if prior else None, self.part_names)
        self.prior, self.appearance = prior, Appearance(prior, self._image_model)
        self._scorer: ClassScorer = ClassScorer(
            self.runner, prior, paper=self.score == "paper", before=before
        )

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

    def _explanation(self, judgement: Judgement, row: int) -> Explanation:
        behind = shortfall(judgement, row, self._least_confidence)
        reason = explain_class(judgement, row, self.model.architecture, won=behind <= 0)

        def score(variants: Sequence[ObjectClass]) -> Floats:
            among = (*judgement.prior.classes, *variants)
            return self._scorer.under(among, judgement).scores[-1 - len(variants) : -1]

        return replace(reason, would_win=winning_changes(judgement.prior.classes[row], reason, behind, score))

    @property
    def _least_confidence(self) -> float:
        return 0 if self.score == "paper" else self.min_confidence


def _batch_size(objects: int) -> int:
    """Small enough for a GPU to work on one batch while the CPU poses the next, and labels the last."""
    return BATCH_SIZES[2 if objects > 2 * BATCH_SIZES[2] else 1]


def resolve_classes(prior: PartPrior, classes: Iterable[str]) -> set[str]:
    spelling = {identifier(name): name for name in prior.names}
    asked = [identifier(name) for name in ([classes] if isinstance(classes, str) else classes)]
    for name in asked:
        if name not in spelling:
            raise DccError(f"no class {name!r} in the prior; {suggestion(name, spelling)}")
    return {spelling[name] for name in asked}
