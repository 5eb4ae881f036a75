"""The sections of a printed report."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

from rich import box
from rich.console import Console
from rich.table import Table

from dcc_perception.evaluation.metrics import Figure, confusion
from training.datasets.real import Example


@dataclass
class Section:
    figures: dict[str, Figure | str] = field(default_factory=dict)
    per_class: dict[str, dict[str, Figure]] = field(default_factory=dict)
    confusions: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)

    def add_confusion(self, title: str, examples: Sequence[Example], labels: Sequence[str]) -> None:
        self.confusions[title] = confusion([example.expected for example in examples], labels)


def print_section(title: str, section: Section) -> None:
    console = Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else 170)
    figures = Table(title, "% (95% interval), clouds", box=box.SIMPLE)
    for name, figure in section.figures.items():
        figures.add_row(name, str(figure))
    per_class = Table("class", "clouds", *section.per_class, box=box.SIMPLE)
    for name, first in next(iter(section.per_class.values()), {}).items():
        values = (f"{100 * row[name].value:.0f}" for row in section.per_class.values())
        per_class.add_row(name, str(first.count), *values)
    console.print(figures, *[per_class] * bool(section.per_class))
    for system, rows in section.confusions.items():
        matrix = Table("true class", f"answers, {system}", box=box.SIMPLE)
        for name, answers in rows.items():
            matrix.add_row(name, ", ".join(f"{answer} {count}" for answer, count in answers.items()))
        console.print(matrix)
