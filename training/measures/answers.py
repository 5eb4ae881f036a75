"""A system's answers on a set of examples, and how right they are."""

from collections.abc import Collection, Iterable, Sequence

from dcc_perception.arrays import Mask
from dcc_perception.evaluation.metrics import Figure, class_mean, share
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN, Recognition
from training.datasets.real import Example

_MIN_GRASP_POINTS = 30


def recognise(
    recognizer: Recognizer, examples: Sequence[Example], *, metric: bool = True, gravity: bool = True
) -> list[Recognition]:
    return [
        recognizer.recognize(example.points, example.up if gravity else None, example.viewpoint, metric)
        for example in examples
    ]


def judge(recognizer: Recognizer, examples: Iterable[Example]) -> list[Judgement]:
    return [next(recognizer.judge_many([each.points], each.up, each.viewpoint)) for each in examples]


def unchanged_by_shortlist(
    recognizer: Recognizer, examples: Sequence[Example], labels: Sequence[str], *, metric: bool
) -> Figure:
    """`explain` pools the parts of every class, and `recognize` only those of a shortlist."""
    same = []
    for example, label in zip(examples, labels, strict=True):
        best = recognizer.explain(example.points, example.up, example.viewpoint, metric, best=1)
        sure = best and best[0].probability >= recognizer.min_confidence
        same.append(label == (best[0].label if sure else UNKNOWN))
    return share(same)


def is_right(expected: str, label: str) -> bool:
    """A mug may hide its handle, so mugs and cups count as each other."""
    return label == expected or {label, expected} == {"mug", "cup"}


def labels_of(results: Sequence[Recognition]) -> list[str]:
    return [result.label for result in results]


def mean_over(examples: Sequence[Example], values: Sequence[float], classes: Collection[str]) -> Figure:
    kept = [(value, e) for value, e in zip(values, examples, strict=True) if e.expected in classes]
    return class_mean([v for v, _ in kept], [e.expected for _, e in kept], [e.object for _, e in kept])


def accuracy(examples: Sequence[Example], labels: Sequence[str], classes: Collection[str]) -> Figure:
    """A CAD shape hides nothing, so its name must be exact."""
    hits = [
        float(label == e.expected if e.kind == "cad" else is_right(e.expected, label))
        for label, e in zip(labels, examples, strict=True)
    ]
    return mean_over(examples, hits, classes)


def grasp_iou(example: Example, found: Mask) -> float | None:
    """Of the points `found` with UMD's `grasp` part; None where too little of that shows."""
    if example.labels is None or (truth := example.labels == "grasp").sum() <= _MIN_GRASP_POINTS:
        return None
    found = found & (example.labels != "none")
    return float((found & truth).sum() / (found | truth).sum())
