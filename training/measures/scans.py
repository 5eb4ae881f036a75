"""Class accuracy, rejection and confidence on real scans."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.evaluation.metrics import auroc, share
from dcc_perception.geometry.boxes import fit_box
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN
from training.datasets.real import Example, read_scans
from training.measures.answers import (
    accuracy,
    is_right,
    labels_of,
    mean_over,
    recognise,
    unchanged_by_shortlist,
)
from training.measures.handles import measure_handles
from training.measures.report import Section

SCORED = ("mug", "bowl", "can", "bottle", "box")
REJECTION_POINTS = 1024
SURE = 0.9


def measure_scans(recognizer: Recognizer, folder: Path, split: str) -> Section:
    if not (everything := list(read_scans(folder, split))):
        return Section({"accuracy": "no data"})
    known = [example for example in everything if example.expected != UNKNOWN]
    answered = recognise(recognizer, everything)
    results = [result for result, e in zip(answered, everything, strict=True) if e.expected != UNKNOWN]
    paper = recognizer.changed(score="paper")
    answers = {
        "full system": labels_of(results),
        "shape alone": labels_of(recognise(recognizer, known, metric=False)),
        "no gravity": labels_of(recognise(recognizer, known, gravity=False)),
        "size alone": size_alone(known, list(read_scans(folder, "tune"))),
        "the paper's score": labels_of(recognise(paper, known)),
    }
    section = Section()
    for row, labels in answers.items():
        section.figures[f"accuracy, {row}"] = accuracy(known, labels, SCORED)
        section.per_class[row] = {
            name: accuracy(known, labels, [name]) for name in sorted({e.expected for e in known})
        }
    section.figures["accuracy, mug and bowl"] = accuracy(known, answers["full system"], ("mug", "bowl"))
    section.add_confusion("full system", known, answers["full system"])
    section.add_confusion("shape alone", known, answers["shape alone"])

    sure = [(e, r) for e, r in zip(known, results, strict=True) if r.confidence >= SURE]
    section.figures[f"confidence >= {SURE}"] = share(
        [result.confidence >= SURE for result in results], [e.object for e in known]
    )
    section.figures["wrong, of those"] = share(
        [not is_right(e.expected, result.label) for e, result in sure], [e.object for e, _ in sure]
    )
    section.figures["class unchanged by the shortlist"] = unchanged_by_shortlist(
        recognizer, everything, labels_of(answered), metric=True
    )
    section.figures |= _rejection(recognizer, everything).figures
    section.figures |= measure_handles(known, results).figures
    section.figures["errors on raw masks; cleaned (tune)"] = _raw_mask_errors(recognizer, folder)
    return section


def size_alone(examples: Sequence[Example], tune: Sequence[Example]) -> list[str]:
    """The class of the nearest other object of the tune split, by upright width and height."""

    def size(example: Example) -> Floats:
        width, _, height = fit_box(example.points.T, np.zeros(3), example.up).size
        return np.log([width, height])

    references = [e for e in tune if e.up is not None and e.expected != UNKNOWN]
    sizes, labels = np.array([size(e) for e in references]), []
    for example in examples:
        distance = np.linalg.norm(sizes - size(example), axis=1)
        distance[[e.object == example.object for e in references]] = np.inf
        labels.append(references[distance.argmin()].expected if references else UNKNOWN)
    return labels


def _rejection(recognizer: Recognizer, examples: Sequence[Example]) -> Section:
    thinned = [example.thinned(REJECTION_POINTS) for example in examples]
    results = recognise(recognizer, thinned)
    strange = np.array([example.expected == UNKNOWN for example in thinned])
    best = np.array([max(result.scores.values(), default=0) for result in results])
    rejected = np.array(labels_of(results)) == UNKNOWN
    removed, outcomes = [], []
    for name in SCORED:
        others = {other for other in recognizer.prior.names if not is_right(name, other)}
        without = recognizer.changed(prior=recognizer.prior.only(others))
        own = [example for example in thinned if example.expected == name]
        removed += own
        outcomes += [float(label == UNKNOWN) for label in labels_of(recognise(without, own))]
    objects = [example.object for example in thinned if example.expected == UNKNOWN]
    return Section(
        {
            "rejected, unknown objects": share(rejected[strange], objects),
            "AUROC, known against unknown": f"{100 * auroc(best[~strange], best[strange]):.1f}",
            "rejected, class taken out": mean_over(removed, outcomes, SCORED),
        }
    )


def _raw_mask_errors(recognizer: Recognizer, folder: Path) -> str:
    raw = list(read_scans(folder, "tune", raw_masks=True))
    tune = [example for example in read_scans(folder, "tune") if example.key.startswith("nocs_real/")]
    if not raw or not tune:
        return "no data"
    centres = np.array([np.median(example.points, axis=0) for example in tune])
    cleaned = [tune[np.linalg.norm(centres - np.median(e.points, axis=0), axis=1).argmin()] for e in raw]
    errors = [
        sum(
            not is_right(e.expected, result.label)
            for e, result in zip(group, recognise(recognizer, group), strict=True)
        )
        for group in (raw, cleaned)
    ]
    return f"{errors[0]}; {errors[1]}, n={len(raw)}"
