"""Scores a model on real data: `python -m training.evaluate DATA`.

DATA holds any of clutter/, desks/, objects/, furniture/, scans/, meshes/, cad/, shapenetpart/, partnet/ and
frames/. The set `world` is the first five together. Figures are percentages, with a 95%
interval over objects and the number of clouds.
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from rich import box
from rich.console import Console
from rich.table import Table

from dcc_perception.errors import DccError
from dcc_perception.files import check_output
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import DEFAULT_MIN_CONFIDENCE
from training import command
from training.datasets.part_tables import PARTNET, SHAPENETPART
from training.measures.answers import Section
from training.measures.frames import measure_frames
from training.measures.meshes import measure_meshes
from training.measures.open_world import SETS, measure_open_world
from training.measures.scans import measure_scans
from training.measures.shapes import measure_cad, measure_new_classes, measure_parts

Set = Literal["world", "scans", "meshes", "cad", "shapenetpart", "partnet", "frames", "partnet/extra"]


def evaluate(
    data: Path,
    /,
    model: Path | None = None,
    prior: Path | None = None,
    device: str = "auto",
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    split: Literal["test", "tune"] = "test",
    sets: tuple[Set, ...] = ("world", "scans", "meshes", "cad", "shapenetpart", "partnet", "frames"),
    out: Path | None = None,
) -> None:
    """Prints every figure, and writes them to `out` as JSON. All of partnet/ counts as `test`."""
    check_output(out)
    recognizer = Recognizer(model, prior, device, min_confidence=min_confidence)
    measures = {
        "world": lambda _: measure_open_world(recognizer, data, split),
        "scans": lambda folder: measure_scans(recognizer, folder, split),
        "meshes": lambda folder: measure_meshes(recognizer, folder, split),
        "cad": lambda folder: measure_cad(recognizer, folder, split),
        "shapenetpart": lambda folder: measure_parts(recognizer, folder, split, SHAPENETPART),
        "partnet/extra": lambda folder: measure_new_classes(recognizer, folder),
        "frames": lambda folder: measure_frames(recognizer, folder, split),
        "partnet": lambda folder: measure_parts(recognizer, folder, None, PARTNET),
    }
    folders = {"world": SETS}
    usable = [name for name in sets if split == "test" or not name.startswith("partnet")]
    present = [name for name in usable if any((data / each).is_dir() for each in folders.get(name, [name]))]
    if not present:
        raise DccError(f"{data}: found none of the folders {', '.join(sets)}")
    report = {}
    for name in present:
        section = measures[name](data / name)
        print_section(f"{name}, {split}", section)
        report[name] = asdict(section)
    if out:
        out.write_text(json.dumps(report, indent=1))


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


if __name__ == "__main__":
    command.run(evaluate, __doc__)
