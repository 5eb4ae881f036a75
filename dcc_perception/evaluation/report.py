"""A bag's figures, as data and as rows to print."""

from collections import Counter
from collections.abc import Collection
from statistics import fmean
from typing import Any

import numpy as np

from dcc_perception.evaluation.metrics import confusion, harmonic_mean
from dcc_perception.evaluation.scoring import NO_ANSWER, Outcome, Scorer
from dcc_perception.results import UNKNOWN

Report = dict[str, Any]
SURE = 0.8  # confidence
_SHARES = {
    "precision": "precision: of the objects given a class, those that are right",
    "accuracy": "accuracy: of the known objects, those named right, averaged over classes",
    "overall_accuracy": "accuracy, averaged over objects",
    "sure_precision": f"precision at a confidence of {SURE} or more",
    "rejection": "unknown objects rejected",
    "false_rejection": "known objects called unknown",
    "matched_precision": "precision, leaving out answers with no truth",
    "matched_accuracy": "accuracy over objects, leaving out truth that matches no object",
    "seen": "accuracy on the classes that the model trained on",
    "unseen": "accuracy on the classes that are only in the prior",
    "hm": "harmonic mean of those two",
    "part_miou": "part mIoU",
}
_CHANGES = {"track_changes": "changes of track", "label_changes": "changes of label"}


def build_report(
    scorer: Scorer, classes: Collection[str], trained: Collection[str], counts: dict[str, int]
) -> Report:
    every = scorer.outcomes()
    named = [outcome for outcome in every if outcome.answer not in (UNKNOWN, NO_ANSWER)]
    outcomes = [outcome for outcome in every if outcome.truth]
    known = [outcome for outcome in outcomes if outcome.truth in classes]
    strange = [outcome for outcome in outcomes if outcome.truth not in classes]
    by_class: dict[str, list[Outcome]] = {}
    for outcome in known:
        by_class.setdefault(str(outcome.truth), []).append(outcome)
    per_class: dict[str, dict[str, Any]] = {
        name: {
            "objects": len(own),
            "accuracy": fmean(outcome.answer == name for outcome in own),
            "part_miou": _mean([outcome.part_miou for outcome in own]),
        }
        for name, own in sorted(by_class.items())
    }
    seen = _mean([row["accuracy"] for name, row in per_class.items() if name in trained])
    unseen = _mean([row["accuracy"] for name, row in per_class.items() if name not in trained])
    latency = np.percentile(scorer.seconds or [0.0], (50, 99)) * 1e3
    return {
        "precision": _mean([o.answer == o.truth for o in named]),
        "sure_precision": _mean([o.answer == o.truth for o in named if o.confidence >= SURE]),
        "matched_precision": _mean([o.answer == o.truth for o in named if o.truth]),
        "accuracy": _mean([row["accuracy"] for row in per_class.values()]),
        "overall_accuracy": _mean([o.answer == o.truth for o in known]),
        "matched_accuracy": _mean([o.answer == o.truth for o in known if o.answer != NO_ANSWER]),
        "seen": seen,
        "unseen": unseen,
        "hm": None if seen is None or unseen is None else harmonic_mean(seen, unseen),
        "part_miou": _mean([row["part_miou"] for row in per_class.values()]),
        "rejection": _mean([o.answer == UNKNOWN for o in strange if o.answer != NO_ANSWER]),
        "false_rejection": _mean([o.answer == UNKNOWN for o in known]),
        **scorer.changes.figures(),
        "latency_ms": {"p50": float(latency[0]), "p99": float(latency[1])},
        "counts": {
            "known objects": len(known),
            "unknown objects": len(strange),
            "answers with no truth": len(every) - len(outcomes),
            "of those, given a class": sum(not outcome.truth for outcome in named),
            "truth rows that match nothing": len(scorer.unmatched()),
            **counts,
        },
        "per_class": per_class,
        "confusion": confusion([str(o.truth) for o in outcomes], [o.answer for o in outcomes]),
        "not_in_prior": dict(Counter(o.truth for o in strange if o.truth != UNKNOWN)),
        "unmatched": scorer.unmatched(),
        "warnings": dict(scorer.warnings),
    }


def _mean(values: list[Any]) -> float | None:
    given = [value for value in values if value is not None]
    return fmean(given) if given else None


def percent(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.1f}%"


def _tells(report: Report, key: str) -> bool:
    """Precision and accuracy always show. The others do where they add something."""
    repeats = {"matched_precision": "precision", "matched_accuracy": "overall_accuracy", "seen": "accuracy"}
    repeated = (
        key in repeats
        and report[key] == report[repeats[key]]
        and not (key == "seen" and report["hm"] is not None)
    )
    return key in ("precision", "accuracy") or (report[key] is not None and not repeated)


def report_tables(report: Report) -> dict[str, list[list[str]]]:
    """Each table's rows under its title; the first row names the columns."""
    latency = report["latency_ms"]
    summary = [[title, percent(report[key])] for key, title in _SHARES.items() if _tells(report, key)]
    summary += [
        [title, f"{report[key]} in {report['sightings']} sightings"]
        for key, title in _CHANGES.items()
        if report[key] is not None
    ]
    summary += [["latency an object, p50 / p99", f"{latency['p50']:.1f} / {latency['p99']:.1f} ms"]]
    tables = {
        "Summary": [["figure", "value"], *summary, *([name, str(n)] for name, n in report["counts"].items())],
        "By class": [["class", "objects", "accuracy", "part mIoU"]]
        + [
            [name, str(row["objects"]), percent(row["accuracy"]), percent(row["part_miou"])]
            for name, row in report["per_class"].items()
        ],
        "Not in the prior, so scored as unknown objects": [["class", "objects"]]
        + [[name, str(count)] for name, count in report["not_in_prior"].items()],
        "Truth rows that match no object": [["line", "stamp", "instance", "class"]]
        + [["" if cell is None else str(cell) for cell in row.values()] for row in report["unmatched"]],
        "Warnings": [["warning", "times"]]
        + [[text, str(count)] for text, count in report["warnings"].items()],
    }
    return {title: rows for title, rows in tables.items() if len(rows) > 1}
