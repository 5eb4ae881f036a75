"""What taught classes and changes of prior cost."""

import resource
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.vectors import UP
from dcc_perception.recognition.prior import PartPrior, shipped_names
from dcc_perception.recognition.prior.examples import decode_example, encode_example
from dcc_perception.recognizer import Recognizer
from dcc_perception.teaching.describe import describe_class

TAUGHT_CLASSES, EXAMPLES_A_CLASS = 200, 5
_MOST_ADDED = 25


def with_taught_classes(recognizer: Recognizer, objects: list[Floats]) -> Recognizer:
    """They share their scans, which saves on loading and on nothing that is timed."""
    scans = [decode_example(encode_example(points, UP, None)) for points in objects[:EXAMPLES_A_CLASS]]
    taught = describe_class("taught", scans, recognizer)
    classes = (replace(taught, name=f"taught_{number}") for number in range(TAUGHT_CLASSES))
    return recognizer.changed(prior=PartPrior((*recognizer.prior.classes, *classes)))


def change_figures(
    recognizer: Recognizer, objects: list[Floats], unit: float, changes: int
) -> dict[str, float]:
    """As in the node, one thread answers while another loads each prior, of another size each time."""
    current, seconds, before = recognizer, [], _megabytes()
    base = "extends: default\n" if shipped_names()[0] in recognizer.prior.names else ""

    def change(path: Path) -> None:
        nonlocal current
        for number in range(changes):
            classes = [
                f"c{n}: {{parts: [{recognizer.part_names[1]}]}}" for n in range(1 + number % _MOST_ADDED)
            ]
            path.write_text(f"{base}classes: {{{', '.join(classes)}}}")
            current = current.changed(prior=path)

    with TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        changing = pool.submit(change, Path(folder) / "prior.yaml")
        for points in cycle(objects):
            started = perf_counter()
            current.recognize(points, UP)
            seconds.append(perf_counter() - started)
            if changing.done():
                break
        changing.result()
    return {
        f"The slowest answer during {changes} changes of prior, in G": float(np.max(seconds)) / unit,
        f"Memory gained in {changes} changes of prior, in MB": _megabytes() - before,
    }


def _megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6
