"""What the score's terms are worth, and how steady it is: `python -m training.measures.score DATA`.

The development classes are the tune splits' things that are neither shipped nor reserved. The score was
developed on them, so their figure is not a held-out one. The invented classes are generated, and new to it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.special import logsumexp

from dcc_perception.evaluation.metrics import Figure, share
from dcc_perception.geometry.vectors import UP
from dcc_perception.model.output import TERMS
from dcc_perception.recognition.judgement import Judgement, winner
from dcc_perception.recognition.prior import ObjectClass, PartPrior, load_prior
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN
from training import command
from training.camera import Camera
from training.clouds import facts_of, stacked
from training.datasets.real import Example
from training.descriptions import describe
from training.measures.answers import accuracy, judge, labels_of, recognise
from training.measures.meshes import mesh_views
from training.measures.new_classes import DESCRIBED
from training.measures.open_world import SETS, read_set
from training.shapes import BUILDERS
from training.shapes.invented import invent
from training.shapes.shape import PARTS, Dice

DEVELOPMENT = Path(__file__).with_name("development_classes.yaml")
_AT_ONCE, _INVENTED, _INSTANCES, _MIN_POINTS = 10, 200, 3, 200
_HAIR = 0.0001  # metres
_CLASS_OF_MESH = {"gamecontroller": "game_controller", "remote_controller_1": "remote"}
_CLASS_OF_MESH |= {"adjustable_wrench": "wrench"}

Judged = list[tuple[Example, Judgement]]


def judged(recognizer: Recognizer, scans: Sequence[Example]) -> Judged:
    return list(zip(scans, judge(recognizer, scans), strict=True))


def among_shipped(recognizer: Recognizer, classes: Sequence[ObjectClass], scans: Sequence[Example]) -> Judged:
    """The scans of the `classes`, of which about ten are added at once."""
    groups, results = -(-len(classes) // _AT_ONCE), []
    for added in (classes[start::groups] for start in range(groups)):
        names = {entry.name for entry in added}
        wider = recognizer.changed(prior=PartPrior((*recognizer.prior.classes, *added)))
        results += judged(wider, [replace(s, expected=s.class_name) for s in scans if s.class_name in names])
    return results


def named_without(term: str, results: Judged, min_confidence: float) -> Figure:
    """The classes keep their odds against `unknown`, or a term that only ever costs would seem to harm."""
    labels = []
    for _, judgement in results:
        scores = judgement.scores - judgement.terms.get(term, 0)
        scores[-1] += logsumexp(scores[:-1]) - logsumexp(judgement.scores[:-1])
        labels.append((*judgement.prior.names, UNKNOWN)[winner(scores, min_confidence)])
    scans = [scan for scan, _ in results]
    return accuracy(scans, labels, {scan.expected for scan in scans})


def changed_by_a_hair(recognizer: Recognizer, scans: Sequence[Example]) -> Figure:
    def widened(entry: ObjectClass) -> ObjectClass:
        low, high = entry.size["width"]
        return replace(entry, size=entry.size | {"width": (low + _HAIR, high + _HAIR)})

    other = recognizer.changed(prior=PartPrior(tuple(map(widened, recognizer.prior.classes))))
    before, after = (labels_of(recognise(each, scans)) for each in (recognizer, other))
    return share(np.not_equal(before, after))


def invented_classes(count: int) -> Iterator[tuple[ObjectClass, list[Example]]]:
    """Each is described from other instances than those that are scanned."""
    dice = Dice("held out")
    for name in map("invented {}".format, range(count)):
        kind = invent(dice, list(BUILDERS))
        known = stacked(
            facts_of(name, kind.instance(dice), np.eye(3), kind.tipped) for _ in range(_INSTANCES)
        )
        cameras = (Camera(kind.instance(dice), dice) for _ in range(_INSTANCES))
        scans = (camera.scan(camera.random_viewpoint(), bleed=dice.chance(0.3)) for camera in cameras)
        yield (
            replace(describe(known, range(_INSTANCES), PARTS, dice), name=name),
            [
                Example(name, name, name, scan.points, UP, scan.viewpoint, class_name=name)
                for scan in scans
                if len(scan.points) >= _MIN_POINTS
            ],
        )


def main(data: Path, /, model: Path | None = None, split: Literal["test", "tune"] = "test") -> None:
    recognizer = Recognizer(model, device="cpu")
    shipped = len(recognizer.prior.classes)
    scans = [scan for name in SETS for scan in read_set(data, name, split)]
    tune = [scan for name in SETS for scan in read_set(data, name, "tune", unscored=True)]
    for view in mesh_views(data / "meshes", "tune"):
        name = view.class_name.partition(".")[2]
        tune.append(replace(view, class_name=_CLASS_OF_MESH.get(name, name)))
    reserved, developed = (load_prior(path, PARTS).classes[shipped:] for path in (DESCRIBED, DEVELOPMENT))
    invented, generated = zip(*invented_classes(_INVENTED), strict=True)
    columns = {
        "shipped": judged(recognizer, [scan for scan in scans if scan.expected != UNKNOWN]),
        "development": among_shipped(recognizer, developed, tune),
        "invented": among_shipped(recognizer, invented, [scan for own in generated for scan in own]),
    }
    if split == "test":
        columns["reserved"] = among_shipped(recognizer, reserved, scans)
    rows = [["named without", *columns]]
    for term in ("nothing", *TERMS):
        figures = (named_without(term, own, recognizer.min_confidence) for own in columns.values())
        rows.append(
            [term, *(str(each) if term == "nothing" else f"{100 * each.value:.1f}" for each in figures)]
        )
    print(command.markdown(f"The terms: {split}", rows))
    print(f"Answers changed by 0.1 mm on every width, %: {changed_by_a_hair(recognizer, scans)}")


if __name__ == "__main__":
    command.run(main, __doc__)
