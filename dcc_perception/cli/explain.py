"""Explanations as text, for `--explain`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from dcc_perception.cli.common import print_table

if TYPE_CHECKING:
    from dcc_perception.recognition.labelling.explanation import Explanation


def _facts(reason: Explanation) -> dict[str, str]:
    facts = {
        "parts": ", ".join(f"{name} {score:.2f}" for name, score in reason.part_scores.items()),
        "missing": ", ".join(reason.missing_parts),
        "unlisted parts": ", ".join(f"{name} {share:.0%}" for name, share in reason.foreign_parts.items()),
        "pose": "tipped over" if reason.tipped else "usual",
    }
    for measure in reason.measures:
        low, high = measure.expected
        verdict = "in" if measure.fits else "BELOW" if measure.value < low else "ABOVE"
        facts[measure.name] = f"{measure.value:.3f} {verdict} {low:.2g}-{high:.2g}"
    return facts


def explanation_lines(reason: Explanation) -> list[str]:
    facts = [f"{name}: {text}" for name, text in _facts(reason).items() if text]
    return [f"{reason.label} {reason.probability:.2f}", *facts]


def print_explanations(reasons: Sequence[Explanation], title: str | None = None) -> None:
    facts = [_facts(reason) for reason in reasons]
    rows = [["hypothesis", *(f"{reason.label} {reason.probability:.2f}" for reason in reasons)]]
    rows += [[name, *(own[name] or "-" for own in facts)] for name in facts[0]]
    for term in dict.fromkeys(term for reason in reasons for term in reason.terms):
        values = (f"{reason.terms[term]:+.1f}" if term in reason.terms else "-" for reason in reasons)
        rows.append([f"score: {term}", *values])
    rows += [["score, in all", *(f"{sum(reason.terms.values()):+.1f}" for reason in reasons)]]
    rows += [["score of unknown", *(f"{reason.unknown_score:+.1f}" for reason in reasons)]]
    print_table(rows, title)


def explanation_json(reason: Explanation) -> dict[str, Any]:
    return {name: value for name, value in asdict(reason).items() if name != "part_ids"}
