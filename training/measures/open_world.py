"""How right the answers are among ordinary things, most of which the model has no class for."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.evaluation.metrics import Figure, share
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN, Recognition
from training.datasets.desks import read_bare_patches, read_desks
from training.datasets.real import MISLABELLED, Example, read_scans
from training.measures.answers import accuracy, grasp_iou, is_right, labels_of, recognise
from training.measures.report import Section

SURE = 0.8
SETS = ("clutter", "desks", "objects", "furniture", "scans")
_ENOUGH_IN_CLUTTER = 5  # objects of a class, for it to count in that set's mean
# Unknown things that are much like the generator's plain lumps, and so are the easiest to reject.
_LUMPS = {"apple", "ball", "banana", "bell_pepper", "garlic", "greens", "lemon", "lightbulb", "lime", "mouse"}
_LUMPS |= {"mushroom", "onion", "orange", "peach", "pear", "pillow", "rock"}
_BANDS = 5
_GRASPED = ("handle", "ring")

Answered = Sequence[tuple[Example, Recognition]]


def read_set(data: Path, name: str, split: str, *, unscored: bool = False) -> list[Example]:
    read = read_desks if name in ("clutter", "desks") else read_scans
    return [replace(each, key=f"{name}/{each.key}") for each in read(data / name, split, unscored=unscored)]


def measure_open_world(recognizer: Recognizer, data: Path, split: str) -> Section:
    """Each real set that `data` holds, and all of them together."""
    sets: dict[str, Answered] = {}
    for name in SETS:
        examples = read_set(data, name, split)
        sets[name] = list(zip(examples, recognise(recognizer, examples), strict=True))
    everything = [pair for answered in sets.values() for pair in answered]
    for kind in ("mesh_scan", "single_view"):
        sets[f"objects, {kind}"] = [pair for pair in sets["objects"] if pair[0].kind == kind]
    examples = [example for example, _ in everything]
    sets["all, without gravity"] = list(
        zip(examples, recognise(recognizer, examples, gravity=False), strict=True)
    )
    section = Section()
    for name, answered in {"all": everything, **sets}.items():
        figures = open_world(answered, _ENOUGH_IN_CLUTTER if name == "clutter" else 1)
        section.figures |= {f"{name}: {title}": figure for title, figure in figures.items()}
        if name in SETS:
            section.add_confusion(name, [e for e, _ in answered], labels_of([r for _, r in answered]))
    patches = list(read_bare_patches(data / "desks", split))
    named = [label != UNKNOWN for label in labels_of(recognise(recognizer, patches))]
    section.figures |= {
        "rejected, of what is no plain lump": _share(
            [pair for pair in everything if pair[0].class_name not in _LUMPS], UNKNOWN, _right
        ),
        "storage furniture named": _share(sets["furniture"], "storage_furniture", _right),
        "mugs called cup": _share(everything, "mug", lambda _, result: result.label == "cup"),
        "cups called mug": _share(everything, "cup", lambda _, result: result.label == "mug"),
        "cups given a handle": _share(everything, "cup", _has_handle),
        "bare table given a class": share(named, [patch.object for patch in patches]),
        **_grasp_parts(sets["objects"]),
        **_robustness(recognizer, [example for example, result in sets["scans"] if _named(example, result)]),
        **confidence_bands(everything),
    }
    return section


def open_world(answered: Answered, enough: int = 1) -> dict[str, Figure]:
    """A class counts in `named` if it has `enough` objects."""
    known = [(example, result) for example, result in answered if example.expected != UNKNOWN]
    given = [(example, result) for example, result in answered if result.label != UNKNOWN]
    examples = [example for example, _ in known]
    classes = {name for name, count in Counter(e.expected for e in examples).items() if count >= enough}
    return {
        "named": accuracy(examples, [result.label for _, result in known], classes),
        "precision": _share(given, None, _right),
        "sure": _share([pair for pair in given if pair[1].confidence >= SURE], None, _right),
        "coverage": _share(known, None, lambda e, result: _right(e, result) and result.confidence >= SURE),
        "rejected": _share(answered, UNKNOWN, _right),
    }


def confidence_bands(answered: Answered) -> dict[str, str]:
    """Of the answers that name a class, and then of all."""
    figures = {}
    for title, pairs in (("classes", [p for p in answered if p[1].label != UNKNOWN]), ("answers", answered)):
        for band in range(_BANDS):
            own = [p for p in pairs if p[1].scores and min(int(p[1].confidence * _BANDS), _BANDS - 1) == band]
            if own:
                mean = 100 * np.mean([result.confidence for _, result in own])
                span = f"{band / _BANDS:.1f}-{(band + 1) / _BANDS:.1f}"
                figures[f"{title} of confidence {span}: mean; right"] = (
                    f"{mean:.0f}; {_share(own, None, _right)}"
                )
    return figures


def _right(example: Example, result: Recognition) -> bool:
    return is_right(example.expected, result.label)


def _named(example: Example, result: Recognition) -> bool:
    return result.label != UNKNOWN and _right(example, result)


def _has_handle(_: Example, result: Recognition) -> bool:
    return any(part.name == "handle" for part in result.parts)


def _share(answered: Answered, expected: str | None, test: Callable[[Example, Recognition], bool]) -> Figure:
    own = [(example, result) for example, result in answered if expected in (None, example.expected)]
    return share([test(*pair) for pair in own], [example.object for example, _ in own])


def _grasp_parts(answered: Answered) -> dict[str, Figure]:
    ious = []
    for example, result in answered:
        iou = grasp_iou(example, np.isin(np.array([*result.part_names, ""])[result.part_ids], _GRASPED))
        if iou is not None and example.object != MISLABELLED:
            ious.append((iou, example.expected != UNKNOWN))
    return {
        "grasp part IoU": share([iou for iou, _ in ious]),
        "grasp part IoU, known classes": share([iou for iou, known in ious if known]),
    }


def _robustness(recognizer: Recognizer, examples: Sequence[Example]) -> dict[str, Figure]:
    """`examples` were named rightly as they are."""
    rng = np.random.default_rng(0)

    def with_strays(points: Floats, added: float, sigma: float) -> Floats:
        strays = rng.normal(points.mean(axis=0), sigma, (int(np.ceil(added * len(points))), 3))
        return np.concatenate([points, strays])

    damages: dict[str, Callable[[Floats], Floats]] = {
        "1% strays of 30 cm": lambda points: with_strays(points, 0.01, 0.3),
        "2% strays of 10 cm": lambda points: with_strays(points, 0.02, 0.1),
        "150 points repeated to 1,024": lambda points: np.resize(rng.permutation(points)[:150], (1024, 3)),
    }
    figures = {}
    for title, damage in damages.items():
        results = recognise(recognizer, [replace(e, points=damage(e.points)) for e in examples])
        figures[f"right answers kept with {title}"] = _share(
            list(zip(examples, results, strict=True)), None, _right
        )
    return figures
