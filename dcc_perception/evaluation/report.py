"""A bag's figures, as data and as rows to print."""

from collections import Counter
from collections.abc import Collection
from statistics import fmean
from typing import Any

import numpy as np

from dcc_perception.evaluation.metrics import confusion, harmonic_mean
from dcc_perception.evaluation.scoring import NO_ANSWER, Outcome, Scorer
from dcc_perception.recognition.result import UNKNOWN

Report = dict[str, Any]
_SHARES = {
    "accuracy": "strict accuracy, mean over classes",
    "overall_accuracy": "strict accuracy, over objects",
    "matched_accuracy": "the same, without unmatched truth rows",
    "seen": "seen: classes the model trained on",
    "unseen": "unseen: classes only in the prior",
    "hm": "HM of seen and unseen",
    "part_miou": "part mIoU",
    "rejection": "unknown objects rejected",
    "false_rejection": "known objects called unknown",
}


def build_report(
    scorer: Scorer, classes: Collection[str], trained: Collection[str], counts: dict[str, int]
) -> Report:
    outcomes = scorer.outcomes()
    known = [outcome for outcome in outcomes if outcome.truth in classes]
    strange = [outcome for outcome in outcomes if outcome.truth not in classes]
    by_class: dict[str, list[Outcome]] = {}
    for outcome in known:
        by_class.setdefault(outcome.truth, []).append(outcome)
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
        "accuracy": _mean([row["accuracy"] for row in per_class.values()]),
        "overall_accuracy": _mean([o.answer == o.truth for o in known]),
        "matched_accuracy": _mean([o.answer == o.truth for o in known if o.answer != NO_ANSWER]),
        "seen": seen,
        "unseen": unseen,
        "hm": None if seen is None or unseen is None else harmonic_mean(seen, unseen),
        "part_miou": _mean([row["part_miou"] for row in per_class.values()]),
        "rejection": _mean([o.answer == UNKNOWN for o in strange if o.answer != NO_ANSWER]),
        "false_rejection": _mean([o.answer == UNKNOWN for o in known]),
        "latency_ms": {"p50": float(latency[0]), "p99": float(latency[1])},
        "counts": {
            "known objects": len(known),
            "unknown objects": len(strange),
            "answers with no truth": len(scorer.seconds) - sum(o.answer != NO_ANSWER for o in outcomes),
            "truth rows that match nothing": len(scorer.unmatched()),
            **counts,
        },
        "per_class": per_class,
        "confusion": confusion([o.truth for o in outcomes], [o.answer for o in outcomes]),
        "not_in_prior": dict(Counter(o.truth for o in strange if o.truth != UNKNOWN)),
        "unmatched": scorer.unmatched(),
        "warnings": dict(scorer.warnings),
    }


def _mean(values: list[Any]) -> float | None:
    given = [value for value in values if value is not None]
    return fmean(given) if given else None


def percent(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.1f}%"


def report_tables(report: Report) -> dict[str, list[list[str]]]:
    """Each table's rows under its title; the first row names the columns."""
    latency = report["latency_ms"]
    summary = [[title, percent(report[key])] for key, title in _SHARES.items()]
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
        + [list(map(str, row.values())) for row in report["unmatched"]],
        "Warnings": [["warning", "times"]]
        + [[text, str(count)] for text, count in report["warnings"].items()],
    }
    return {title: rows for title, rows in tables.items() if len(rows) > 1}
