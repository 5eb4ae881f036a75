"""How well a user adds a class to the shipped model: `python -m training.measures.new_classes DATA`.

Ten classes that the generator never builds are taught together from tune scans, or described once in YAML,
and named among all the shipped classes with `unknown` on. Five served to develop teaching, so the other five
are reported apart, and not at all on the tune split.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from dcc_perception.evaluation.metrics import Figure, share
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.recognition.prior.examples import decode_example, encode_example
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN
from dcc_perception.teaching.describe import describe_class
from training import command
from training.datasets.real import Example
from training.measures.answers import accuracy, grasp_iou, labels_of, recognise
from training.measures.open_world import read_set
from training.measures.report import Section, print_section

DEVELOPED = ("clamp", "mouse", "pillow", "trowel", "wine_glass")
UNTOUCHED = ("banana", "drill", "kettle", "shoe", "stapler")
ON_DESKS = ("banana", "mouse", "stapler")
DESCRIBED = Path(__file__).with_name("described_classes.yaml")
_SETS = ("desks", "objects", "furniture", "scans")
_DESK_VIEWS = 3
_SAME_OBJECT = {"ocrtoc/power_drill": "ycb/power_drill", "ycb_drill_1": "ycb/power_drill"}

Lessons = Mapping[str, Sequence[Example]]
Answered = list[tuple[Example, str]]


def read_all(data: Path, split: str) -> Iterator[Example]:
    """A reserved class's scans expect its name. Each key begins with its set."""
    for example in (each for name in _SETS for each in read_set(data, name, split)):
        expected = example.class_name if example.class_name in DEVELOPED + UNTOUCHED else example.expected
        yield replace(example, expected=expected, object=_SAME_OBJECT.get(example.object, example.object))


def taught(recognizer: Recognizer, lessons: Lessons) -> Recognizer:
    classes = []
    for name, scans in lessons.items():
        examples = [decode_example(encode_example(s.points, s.up, s.viewpoint), s.key) for s in scans]
        classes.append(describe_class(name, examples, recognizer))
    return recognizer.changed(
        prior=PartPrior((*recognizer.prior.classes, *classes), recognizer.prior.affordances)
    )


def draw(scans: Sequence[Example], count: int, rng: np.random.Generator) -> list[Example]:
    """From different objects, as long as one is left over to be named."""
    objects = rng.permutation(sorted({scan.object for scan in scans})).tolist()
    objects = objects[: max(1, min(count, len(objects) - 1))]
    views = [[scans[n] for n in rng.permutation(len(scans)) if scans[n].object == each] for each in objects]
    return views[0][:count] if len(views) == 1 else [own[0] for own in views]


def measure_teaching(recognizer: Recognizer, data: Path, split: str, trials: int) -> Section:
    tune = list(read_all(data, "tune"))
    named = tune if split == "tune" else list(read_all(data, split))
    names = DEVELOPED if split == "tune" else DEVELOPED + UNTOUCHED
    teachers = {name: [scan for scan in tune if scan.expected == name] for name in names}
    pupils = [scan for scan in named if scan.expected in names]
    shipped = [scan for scan in named if scan.expected in recognizer.prior.names]
    strangers = [scan for scan in named if scan.expected == UNKNOWN]
    section, rng = Section(), np.random.default_rng(0)

    def report(title: str, answered: Answered) -> None:
        scans, labels = [scan for scan, _ in answered], [label for _, label in answered]
        for group, own in (("all", names), ("developed on", DEVELOPED), ("the other five", UNTOUCHED)):
            section.figures[f"{title}: {group}"] = accuracy(scans, labels, own)
        section.add_confusion(title, scans, labels)

    def report_cost(title: str, recognizers: Sequence[Recognizer]) -> None:
        known, unknown = ([p for r in recognizers for p in _answers(r, s)] for s in (shipped, strangers))
        scans, labels = [scan for scan, _ in known], [label for _, label in known]
        section.figures[f"{title}: shipped classes named"] = accuracy(scans, labels, recognizer.prior.names)
        rejected = [label == UNKNOWN for _, label in unknown]
        section.figures[f"{title}: other things rejected"] = share(rejected, [s.object for s, _ in unknown])

    report_cost("nothing added", [recognizer])
    for count, title in ((1, "taught from one scan"), (2, "taught from two")):
        answered, learners = [], []
        for _ in range(trials):
            lessons = {name: draw(scans, count, rng) for name, scans in teachers.items()}
            shown = {scan.object for scans in lessons.values() for scan in scans}
            learners.append(taught(recognizer, lessons))
            answered += _answers(learners[-1], [scan for scan in pupils if scan.object not in shown])
        report(title, answered)
        report_cost(title, learners[:3])

    answered, desks = [], [scan for scan in tune if scan.key.startswith("desks/")]
    others = [scan for scan in desks + (named if named is not tune else []) if scan.key.startswith("desks/")]
    for _ in range(trials):
        views = {
            name: [scan for scan in desks if scan.expected == name] for name in ON_DESKS if name in names
        }
        lessons = {
            name: [own[n] for n in rng.permutation(len(own))[:_DESK_VIEWS]] for name, own in views.items()
        }
        shown = {scan.key for scans in lessons.values() for scan in scans}
        unseen = [scan for scan in others if scan.expected in lessons and scan.key not in shown]
        answered += _answers(taught(recognizer, lessons), unseen)
    report("taught from three views, on the other desks", answered)

    described = recognizer.changed(prior=DESCRIBED)
    # Nothing was fitted to the descriptions, so the tune scans test them too.
    everything = pupils + [scan for scan in tune if scan.expected in names and named is not tune]
    report("described", _answers(described, everything))
    report_cost("described", [described])
    section.figures["grasp part IoU on described trowels"] = _trowel_grasps(described, everything)
    return section


def _answers(recognizer: Recognizer, scans: Sequence[Example]) -> Answered:
    return list(zip(scans, labels_of(recognise(recognizer, scans)), strict=True))


def _trowel_grasps(recognizer: Recognizer, scans: Sequence[Example]) -> Figure:
    """A handle counts only if it is offered as a grasp, so an `unknown` trowel scores 0."""
    ious = []
    for scan in scans:
        if scan.expected == "trowel":
            found = np.zeros(len(scan.points), bool)
            for part in recognizer.recognize(scan.points, scan.up, scan.viewpoint).parts:
                found[part.rows] = "grasp" in part.affordances
            ious.append(grasp_iou(scan, found))
    return share([iou for iou in ious if iou is not None])


def main(
    data: Path, /, model: Path | None = None, split: Literal["test", "tune"] = "test", trials: int = 10
) -> None:
    """Each of the `trials` draws other scans to teach from."""
    section = measure_teaching(Recognizer(model, device="cpu"), data, split, trials)
    print_section(f"new classes, {split}", section)


if __name__ == "__main__":
    command.run(main, __doc__)
