"""A system's answers on a set of examples, and the sections of the printed report."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from dcc_perception.evaluation.metrics import Figure, class_mean, confusion, share
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN, Recognition
from training.datasets.real import Example


@dataclass
class Section:
    figures: dict[str, Figure | str] = field(default_factory=dict)
    per_class: dict[str, dict[str, Figure]] = field(default_factory=dict)
    confusions: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)

    def add_confusion(self, title: str, examples: Sequence[Example], labels: Sequence[str]) -> None:
        self.confusions[title] = confusion([example.expected for example in examples], labels)


def recognise(
    recognizer: Recognizer, examples: Sequence[Example], *, metric: bool = True, gravity: bool = True
) -> list[Recognition]:
    return [
        recognizer.recognize(example.points, example.up if gravity else None, example.viewpoint, metric)
        for example in examples
    ]


def unchanged_by_tuning(
    recognizer: Recognizer, examples: Sequence[Example], labels: Sequence[str], *, metric: bool
) -> Figure:
    """`explain` takes the plain path: no trace, and every class pooled."""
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
