"""Points in, a Recognition out: the whole pipeline."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Sized
from copy import copy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal

from numpy.typing import ArrayLike

from dcc_perception.appearance.senses import Senses
from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError, suggestion
from dcc_perception.grasping.deferred import with_deferred_grasps
from dcc_perception.model.device import choose_device
from dcc_perception.model.image_text import DEFAULT_IMAGE_MODEL, ImageTextModel
from dcc_perception.model.inference import pack
from dcc_perception.model.networks.weights import load_model
from dcc_perception.model.runners import make_runner
from dcc_perception.model.verdict import Verdict
from dcc_perception.recognition.judge import Judge
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.labelling.advice import shortfall, winning_changes
from dcc_perception.recognition.labelling.boxes import whole_box
from dcc_perception.recognition.labelling.explanation import Explanation, explain_class
from dcc_perception.recognition.labelling.parts import label_points
from dcc_perception.recognition.preprocessing.observation import Observation, observe
from dcc_perception.recognition.preprocessing.points import as_vector
from dcc_perception.recognition.prior import ObjectClass, PartPrior, load_prior
from dcc_perception.recognition.prior.fields import identifier
from dcc_perception.recognition.result import DEFAULT_MIN_CONFIDENCE, UNKNOWN, Recognition
from dcc_perception.recognition.workers import Workers
from dcc_perception.resources import DEFAULT_MODEL, demo_objects, shipped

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
        self.model = load_model(self.model_path)
        self.runner = make_runner(self.model, self.device)
        self.part_names = self.model.architecture.part_names
        self.unknown_affordances = unknown_affordances
        self._workers = Workers(threads)
        image_model = DEFAULT_IMAGE_MODEL if appearance is True else appearance
        self._image_model = ImageTextModel(str(image_model), self.device) if image_model else None
        self._set_rules(min_confidence, score)
        self._set_prior(prior)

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
        judged = self.senses.weigh(judged, hints=hints, colours=colours, image=image)
        return self.label(judged, wanted)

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
        return [self.label(judged, wanted) for judged in self.judge_many(clouds, up, viewpoint, metric)]

    def judge_many(
        self,
        clouds: Iterable[ArrayLike],
        up: ArrayLike | None = None,
        viewpoint: ArrayLike | None = None,
        metric: bool = True,
    ) -> Iterator[Judgement]:
        """Scores every class for each object. Later objects are judged while the caller labels the first."""
        gravity, camera = as_vector(up, "up"), as_vector(viewpoint, "viewpoint")
        groups: Iterable[list[ArrayLike]] = (
            [list(clouds)] if self.runner.batches else ([cloud] for cloud in clouds)
        )
        # A generator of clouds stays one, so that the network works on each while the next is made.
        groups = list(groups) if isinstance(clouds, Sized) else groups
        samples = self.model.architecture.points

        def prepare(group: list[ArrayLike]) -> tuple[list[Observation], list[Floats]]:
            seen = [observe(cloud, gravity, camera, metric=metric, samples=samples) for cloud in group]
            return seen, [pack(each.view, metric=metric) for each in seen if each.view]

        for seen, verdicts in self._workers.run(groups, prepare, self.judge_rows):
            for each in seen:
                yield self._judge.judgement(each, camera, verdicts.pop(0) if each.view else None)

    def judge_rows(self, rows: Sequence[Floats]) -> list[Verdict]:
        """The device's share of the work, on objects that are sampled, posed and packed."""
        return self._judge.verdicts(rows)

    def label(
        self, judgement: Judgement, wanted: Collection[str] | None = None, *, grasps: bool = True
    ) -> Recognition:
        """Names the best class, if it is likely enough and `wanted`, and labels the points with its parts.

        `grasps=False` is for a caller that plans its own.
        """
        observation, verdict, prior = judgement.observation, judgement.verdict, judgement.prior
        points, upright = len(observation.points), observation.up is not None
        if verdict is None:
            return Recognition.unjudged(
                observation.warning, self.part_names, rows=observation.rows, points=points, upright=upright
            )
        ranking, names, probabilities = judgement.ranking, prior.names, judgement.probabilities.tolist()
        scores = {names[row]: probabilities[row] for row in ranking if wanted is None or names[row] in wanted}
        best = prior.classes[ranking[0]]
        sure = self.score == "paper" or probabilities[ranking[0]] >= self.min_confidence
        winner = best if sure and best.name in scores else None
        labelling = label_points(observation, verdict, winner, self._tags(winner, prior), self.part_names)
        result = Recognition(
            label=winner.name if winner else UNKNOWN,
            confidence=scores[winner.name] if winner else max(0.0, 1 - sum(scores.values())),
            scores=scores,
            part_ids=labelling.part_ids,
            part_names=self.part_names,
            points=points,
            upright=upright,
            parts=labelling.parts,
            missing_parts=labelling.missing_parts,
            box=labelling.box,
            whole_box=whole_box(
                labelling.probes, verdict.extents, verdict.extent_error, observation.up, judgement.viewpoint
            ),
        )
        return with_deferred_grasps(result, judgement) if grasps else result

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
        judgement = self.senses.weigh(judgement, hints=hints, colours=colours, image=image)
        return self.explain_judgement(judgement, best=best, classes=classes)

    def explain_judgement(
        self, judgement: Judgement, *, best: int = 3, classes: Iterable[str] = ()
    ) -> list[Explanation]:
        """`explain`, with whatever other evidence has joined the score."""
        asked = self.resolve_classes(classes)
        if judgement.verdict is None:
            return []
        judgement = self._judge.in_full(judgement)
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
            other._set_prior(self.prior if prior is None else prior, self._judge)
        return other

    def _set_prior(self, prior: PriorSource | None, before: Judge | None = None) -> None:
        if not isinstance(prior, PartPrior):
            prior = load_prior(Path(prior).expanduser() if prior else None, self.part_names)
        self.prior, self.senses = prior, Senses(prior, self._image_model)
        self._judge: Judge = Judge(self.runner, prior, paper=self.score == "paper", before=before)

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
        behind = shortfall(judgement, row, 0 if self.score == "paper" else self.min_confidence)
        reason = explain_class(judgement, row, self.model.architecture, won=behind <= 0)

        def score(variants: Sequence[ObjectClass]) -> Floats:
            among = (*judgement.prior.classes, *variants)
            return self._judge.under(among, judgement).scores[-1 - len(variants) : -1]

        return replace(reason, would_win=winning_changes(judgement.prior.classes[row], reason, behind, score))

    def _tags(self, winner: ObjectClass | None, prior: PartPrior) -> dict[str, tuple[str, ...]]:
        """A part found with no class to vouch for it is a guess, which a robot should not reach for."""
        if winner and winner.all_parts:
            return prior.affordances | winner.affordances
        return prior.affordances if self.unknown_affordances else {}


def resolve_classes(prior: PartPrior, classes: Iterable[str]) -> set[str]:
    spelling = {identifier(name): name for name in prior.names}
    asked = [identifier(name) for name in ([classes] if isinstance(classes, str) else classes)]
    for name in asked:
        if name not in spelling:
            raise DccError(f"no class {name!r} in the prior; {suggestion(name, spelling)}")
    return {spelling[name] for name in asked}
