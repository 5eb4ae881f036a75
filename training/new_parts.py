"""Measures `dcc learn-part`: `python -m training.new_parts MODEL DATA`.

MODEL must have been trained with `--data.without-parts arm shade brim blade`. DATA holds shapenetpart/,
cad/ and scans/.
"""

from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Literal

import torch
from torch import Tensor

from dcc_perception.errors import DccError
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.networks.weights import load_memory, load_model, save_model
from dcc_perception.recognition.prior import load_prior
from dcc_perception.recognition.recognizer import Recognizer
from dcc_perception.synthesis.new_parts import remembered_parts, synthesise_parts, with_learnt_parts
from dcc_perception.synthesis.words import DEFAULT_WORDS, embed
from training import command
from training.datasets.part_tables import SHAPENETPART
from training.datasets.real import read_scans, read_shapes
from training.generate import without_parts
from training.measures.answers import accuracy, labels_of, recognise
from training.measures.scans import SCORED
from training.measures.shapes import CAD_POINTS, label_ious
from training.shapes.shape import PARTS

LEFT_OUT = {"arm": "chair", "shade": "lamp", "brim": "hat", "blade": "knife"}


def copy_nearest(model: PartModel, nearest: list[int]) -> PartModel:
    """The baseline. A new part wins its tie with the part that it copies, or it could never show."""
    wider = model.with_parts(list(LEFT_OUT))
    state = wider.state_dict()
    parts = len(wider.architecture.part_names)
    for name in ("part_head", "scorer.2", "count_head"):
        for kind in ("weight", "bias"):
            rows = state[f"{name}.{kind}"].view(parts, -1)
            rows[-len(nearest) :] = rows[nearest] + 0.01 * (kind == "bias")
    return wider


def measure(
    model: Path, data: Path, /, split: Literal["test", "tune"] = "test", words: str = DEFAULT_WORDS
) -> None:
    network = load_model(model)
    memory = load_memory(model)
    prior = load_prior(None, PARTS)
    if memory is None or set(network.architecture.part_names) != set(PARTS) - set(LEFT_OUT):
        raise DccError(f"{model}: train it to the end with --data.without-parts {' '.join(LEFT_OUT)}")
    rows = remembered_parts(memory)
    vectors = torch.from_numpy(
        embed([*(network.architecture.part_names[row] for row in rows), *LEFT_OUT], words)
    )
    known, new = vectors[: len(rows)], vectors[len(rows) :]
    closest = (new @ torch.nn.functional.normalize(known).T).argmax(1).tolist()

    def learnt(examples: Tensor) -> PartModel:
        return with_learnt_parts(network, memory, list(LEFT_OUT), examples)

    synthesised = synthesise_parts(memory, known, new)
    systems = {
        "Before": network,
        "Nearest seen part": copy_nearest(network, [rows[row] for row in closest]),
        "learn-part, each given another's word": learnt(synthesised.roll(1, 0)),
        "learn-part": learnt(synthesised),
    }
    shapes = [
        shape for shape in read_shapes(data / "shapenetpart", split) if shape.expected in LEFT_OUT.values()
    ]
    untouched = [entry.name for entry in prior.classes if not set(entry.all_parts) & set(LEFT_OUT)]
    cad = [e.thinned(CAD_POINTS) for e in read_shapes(data / "cad", split) if e.expected in untouched]
    scans = [scan for scan in read_scans(data / "scans", split) if scan.expected in SCORED]

    def part_iou(recognizer: Recognizer, part: str, *, given: bool) -> float:
        name = LEFT_OUT[part]
        own = [shape for shape in shapes if shape.expected == name]
        table = SHAPENETPART[name]
        label = next(label for label, parts in table.items() if part in parts)
        if given:
            recognizer = recognizer.changed(prior=prior.only({name}), min_confidence=0)
        ious = map(label_ious, recognise(recognizer, own, metric=False), own, [table] * len(own))
        return 100 * fmean([shape[label] for shape in ious if label in shape] or [0])

    table = [
        ["", *LEFT_OUT, "mean", "mean, class predicted", f"known CAD ({len(cad)})", f"scans ({len(scans)})"]
    ]
    for title, system in systems.items():
        with TemporaryDirectory() as folder:
            save_model(system, Path(folder) / "model", {})
            recognizer = Recognizer(
                Path(folder) / "model", without_parts(prior, LEFT_OUT) if system is network else prior
            )
        figures = [0.0] * (len(LEFT_OUT) + 2)
        if system is not network:
            given = [part_iou(recognizer, part, given=True) for part in LEFT_OUT]
            predicted = [part_iou(recognizer, part, given=False) for part in LEFT_OUT]
            figures = [*given, fmean(given), fmean(predicted)]
        for examples, metric in ((cad, False), (scans, True)):
            labels = labels_of(recognise(recognizer, examples, metric=metric))
            figures.append(100 * accuracy(examples, labels, untouched).value)
        table.append([title, *(f"{figure:.1f}" for figure in figures)])
    print(command.markdown(f"IoU of {len(shapes)} shapes' new parts, and the known classes' accuracy", table))


if __name__ == "__main__":
    command.run(measure, __doc__)
