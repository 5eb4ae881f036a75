"""Explanations as text, for `--explain`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from dcc_perception.cli.common import console, print_table

if TYPE_CHECKING:
    from dcc_perception.recognition.labelling.explanation import Explanation, Measure


def _facts(reason: Explanation) -> dict[str, str]:
    facts = {
        "parts": ", ".join(f"{name} {score:.2f}" for name, score in reason.part_scores.items()),
        "missing": ", ".join(reason.missing_parts),
        "unlisted parts": ", ".join(f"{name} {share:.0%}" for name, share in reason.foreign_parts.items()),
        "pose": "tipped over" if reason.tipped else "usual",
    }
    for measure in reason.measures:
        facts[measure.name] = _measured(measure)
    if reason.lost_to:
        facts["lost"] = f"to {reason.lost_to}, most on {reason.lost_on}"
    return facts


def _measured(measure: Measure) -> str:
    """With as many digits as it takes to show that a value lies outside its range."""
    value, (low, high) = measure.value, measure.expected
    place = "in" if measure.fits else "BELOW" if value < low else "ABOVE"
    for digits in range(3, 17):
        shown = [f"{number:.{digits}g}" for number in (value, low, high)]
        if measure.fits or shown[0] not in shown[1:]:
            break
    return f"{shown[0]} {place} {shown[1]}-{shown[2]}"


def _advice(reasons: Sequence[Explanation]) -> list[str]:
    lines = [
        f"{each.label} would win if you {'; '.join(each.would_win)}." for each in reasons if each.would_win
    ]
    if hopeless := [each.label for each in reasons if each.lost_to and not each.would_win]:
        lines.append(
            f"No small change makes {' or '.join(hopeless)} win; `dcc teach` can add this scan to a class."
        )
    return lines


def explanation_lines(reason: Explanation) -> list[str]:
    facts = [f"{name}: {text}" for name, text in _facts(reason).items() if text]
    return [f"{reason.label} {reason.probability:.2f}", *facts]


def print_explanations(reasons: Sequence[Explanation], title: str | None = None) -> None:
    facts = [_facts(reason) for reason in reasons]
    rows = [["hypothesis", *(f"{reason.label} {reason.probability:.2f}" for reason in reasons)]]
    names = dict.fromkeys(name for own in facts for name in own)
    rows += [[name, *(own.get(name) or "-" for own in facts)] for name in names]
    for term in dict.fromkeys(term for reason in reasons for term in reason.terms):
        values = (f"{reason.terms[term]:+.1f}" if term in reason.terms else "-" for reason in reasons)
        rows.append([f"score: {term}", *values])
    rows += [["score, in all", *(f"{sum(reason.terms.values()):+.1f}" for reason in reasons)]]
    rows += [["score of unknown", *(f"{reason.unknown_score:+.1f}" for reason in reasons)]]
    print_table(rows, title)
    console().print(*_advice(reasons), "", sep="\n", soft_wrap=True)


def explanation_json(reason: Explanation) -> dict[str, Any]:
    return {name: value for name, value in asdict(reason).items() if name != "part_ids"}
