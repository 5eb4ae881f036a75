"""Scores a model on real data: `python -m training.evaluate DATA`.

DATA holds any of clutter/, desks/, objects/, furniture/, scans/, meshes/, cad/, shapenetpart/, partnet/ and
frames/. The set `world` is the first five together. Figures are percentages, with a 95%
interval over objects and the number of clouds.
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from dcc_perception.errors import DccError
from dcc_perception.files import check_output
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import DEFAULT_MIN_CONFIDENCE
from training import command
from training.datasets.part_tables import PARTNET, SHAPENETPART
from training.measures.frames import measure_frames
from training.measures.meshes import measure_meshes
from training.measures.open_world import SETS, measure_open_world
from training.measures.report import print_section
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


if __name__ == "__main__":
    command.run(evaluate, __doc__)
