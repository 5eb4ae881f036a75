"""Class accuracy and part mIoU on CAD shapes, which have no size."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dcc_perception.evaluation.metrics import harmonic_mean, part_ious, share
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import Recognition
from training.datasets.part_tables import PartTable, their_labels
from training.datasets.real import Example, read_shapes
from training.measures.answers import accuracy, labels_of, mean_over, recognise, unchanged_by_shortlist
from training.measures.report import Section
from training.recipe import SEEN, UNSEEN, VALIDATION

CAD_POINTS = 1024
OTHER = "other"


def measure_cad(recognizer: Recognizer, folder: Path, split: str) -> Section:
    examples = [example.thinned(CAD_POINTS) for example in read_shapes(folder, split)]
    classes = sorted({example.expected for example in examples})
    section = Section()
    for row, system in (
        ("shape alone", recognizer),
        ("the paper's score", recognizer.changed(score="paper")),
    ):
        labels = labels_of(recognise(system, examples, metric=False))
        seen = accuracy(examples, labels, SEEN)
        unseen = accuracy(examples, labels, UNSEEN)
        section.figures |= {
            f"accuracy, {row}": accuracy(examples, labels, classes),
            f"the paper's 16 seen classes, {row}": seen,
            f"the paper's 8 unseen classes, {row}": unseen,
            f"the 6 of those outside its validation, {row}": accuracy(
                examples, labels, set(UNSEEN) - set(VALIDATION)
            ),
            f"HM, {row}": f"{100 * harmonic_mean(seen.value, unseen.value):.1f}",
        }
        section.per_class[row] = {name: accuracy(examples, labels, [name]) for name in classes}
        if system is recognizer:
            section.add_confusion(row, examples, labels)
            section.figures["class unchanged by the shortlist"] = unchanged_by_shortlist(
                system, examples, labels, metric=False
            )
    return section


def measure_new_classes(recognizer: Recognizer, folder: Path) -> Section:
    """Classes that a user's prior adds, among all its classes."""
    examples = [example.thinned(CAD_POINTS) for example in read_shapes(folder, None)]
    classes = sorted({e.expected for e in examples})
    labels = labels_of(recognise(recognizer, examples, metric=False))
    section = Section({"accuracy, shape alone": accuracy(examples, labels, classes)})
    section.per_class["shape alone"] = {name: accuracy(examples, labels, [name]) for name in classes}
    section.add_confusion("shape alone", examples, labels)
    return section


def measure_parts(recognizer: Recognizer, folder: Path, split: str | None, table: PartTable) -> Section:
    examples = [example for example in read_shapes(folder, split) if example.expected in table]
    ious: dict[str, list[dict[str, float]]] = {"class given": [], "class predicted": [], "constant mask": []}
    ordered: list[Example] = []
    for name in table:
        own = [example for example in examples if example.expected == name]
        oracle = recognizer.changed(prior=recognizer.prior.only({name}), min_confidence=0)
        for row, system in (("class given", oracle), ("class predicted", recognizer)):
            results = recognise(system, own, metric=False)
            ious[row] += [label_ious(result, e, table[name]) for result, e in zip(results, own, strict=True)]
        ious["constant mask"] += _constant_mask(own)
        ordered += own
    section = Section()
    for row, shapes in ious.items():
        means = [float(np.mean(list(shape.values()) or [0])) for shape in shapes]
        section.figures[f"part mIoU, {row}"] = mean_over(ordered, means, table)
        section.per_class[row] = {name: mean_over(ordered, means, [name]) for name in table}
    handle = next(label for label, parts in table["mug"].items() if "handle" in parts)
    for row in ("class given", "class predicted"):
        mugs = [shape for shape, e in zip(ious[row], ordered, strict=True) if e.expected == "mug"]
        section.figures[f"mug handle IoU, {row}"] = share([m[handle] for m in mugs if handle in m])
    return section


def label_ious(result: Recognition, example: Example, labels: dict[str, tuple[str, ...]]) -> dict[str, float]:
    # The last entry serves dropped points, whose id is -1.
    names = np.array([*their_labels(result.part_names, labels), OTHER])
    return part_ious(names[result.part_ids], np.asarray(example.labels), ignored=[OTHER])


def _constant_mask(examples: Sequence[Example]) -> list[dict[str, float]]:
    truths = [np.asarray(example.labels) for example in examples]
    totals = Counter(label for truth in truths for label in truth.tolist() if label != OTHER)
    return [part_ious(np.full(len(truth), totals.most_common(1)[0][0]), truth, [OTHER]) for truth in truths]
