"""The shapes that the paper's systems train and are scored on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path

import fpsample
import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.geometry.vectors import UP, lengths
from dcc_perception.recognition.preprocessing.sampling import Sample
from dcc_perception.recognition.preprocessing.view import canonical_view
from dcc_perception.recognition.prior import ObjectClass, PartPrior
from training.camera import sample_surface
from training.datasets.part_tables import PARTNET, SHAPENETPART, PartTable, their_labels
from training.datasets.real import Example, read_shapes
from training.datasets.shapes import LabelledSet, LabelledShape
from training.generate import training_prior
from training.measures.shapes import CAD_POINTS, OTHER
from training.objects import posed_objects
from training.recipe import SEEN, UNSEEN, VALIDATION, DataRecipe
from training.shapes.shape import PARTS, Dice


@dataclass(frozen=True)
class Case:
    """A shape to score."""

    name: str
    cloud: Floats
    samples: Floats  # what a network sees
    nearest: Ints  # each point's sample
    truth: Ints | None  # each point's label in its own data set, where 0 is not scored
    label_of_part: Ints  # each of our parts in those labels
    classified: bool = True


@dataclass(frozen=True)
class Corpus:
    description: str
    part_names: tuple[str, ...]
    prior: PartPrior
    points: Tensor  # [shapes, samples, 3], for training
    labels: Tensor
    classes: Tensor  # into `prior`
    posed: bool  # whether every shape of a class faces the same way
    validation: list[Case]
    test: list[Case]

    @cached_property
    def seen(self) -> Tensor:
        return torch.tensor([name not in UNSEEN for name in self.prior.names])


def unit_samples(cloud: Floats, count: int, *, posed: bool) -> tuple[Floats, Ints]:
    """Farthest-point samples in the unit sphere, and their rows. A shape not `posed` gets our heading."""
    spread = fpsample.bucket_fps_kdline_sampling(cloud, min(count, len(cloud)), h=4, start_idx=0)
    rows = np.resize(spread.astype(np.intp), count)
    centre = cloud.mean(axis=0)
    samples = cloud[rows] - centre
    if not posed:
        samples = canonical_view(Sample(rows, samples, centre, np.cov(cloud.T), 0), UP, None).points
    return (samples / lengths(samples).max()).astype(np.float32), rows


def _case(shape: LabelledShape, count: int, parts: int, *, posed: bool) -> Case:
    samples, rows = unit_samples(shape.points, count, posed=posed)
    nearest = KDTree(shape.points[rows]).query(shape.points)[1].astype(np.int16)
    return Case(shape.name, shape.points, samples, nearest, shape.labels, np.arange(parts))


def _stacked(shapes: Iterable[LabelledShape], prior: PartPrior, count: int, *, posed: bool) -> list[Tensor]:
    items = []
    for shape in shapes:
        samples, rows = unit_samples(shape.points, count, posed=posed)
        items.append(
            (samples.astype(np.float16), shape.labels[rows].astype(np.uint8), prior.names.index(shape.name))
        )
    return [torch.from_numpy(np.array(column)) for column in zip(*items, strict=True)]


def _few(shapes: Iterable[LabelledShape], each: int | None) -> Iterator[LabelledShape]:
    for _, own in groupby(shapes, lambda shape: shape.name):
        yield from islice(own, each)


def dataset_corpus(labelled: LabelledSet, count: int, each: int | None) -> Corpus:
    """The prior is the label lists alone, for seen and unseen classes alike. `each` limits a class."""
    prior = PartPrior(tuple(ObjectClass(name, (), parts) for name, parts in labelled.listed.items()))
    training = (shape for shape in _few(labelled.read("train"), each) if shape.name not in UNSEEN)
    checking = (s for s in _few(labelled.read("val"), each) if s.name not in UNSEEN or s.name in VALIDATION)
    parts = len(labelled.part_names)
    validation = [_case(shape, count, parts, posed=True) for shape in checking]
    test = [_case(shape, count, parts, posed=True) for shape in _few(labelled.read("test"), each)]
    points, labels, classes = _stacked(training, prior, count, posed=True)
    description = f"Trained and scored on the data set, with {len(labelled.part_names) - 1} parts."
    return Corpus(description, labelled.part_names, prior, points, labels, classes, True, validation, test)


def _generated(classes: Iterable[str], shapes: int, seed: str) -> Iterator[LabelledShape]:
    """Whole and clean, as the paper's are."""
    names, dice = list(classes), Dice(seed)
    recipe = DataRecipe(seen_only=set(names) <= set(SEEN), chimeras=0, clutter=0)
    for name, shape in islice(posed_objects(recipe, dice, names), shapes):
        scan = sample_surface(shape, dice, CAD_POINTS)
        yield LabelledShape(name, scan.points, scan.labels)


def generated_corpus(real: Path | None, shapes: int, count: int, each: int | None) -> Corpus:
    """Generated shapes to train and validate on; the test shapes are those in `real`, if it is given."""

    def cases(classes: Iterable[str], seed: str) -> list[Case]:
        made = (shape for name in classes for shape in _generated([name], each or 12, seed + name))
        return [_case(shape, count, len(PARTS), posed=False) for shape in made]

    prior = training_prior(DataRecipe()).only({*SEEN, *UNSEEN})
    test = list(_real_cases(real, count, each)) if real else cases(prior.names, "test")
    points, labels, classes = _stacked(_generated(SEEN, shapes, "train"), prior, count, posed=False)
    scored = "real CAD shapes" if real else "GENERATED shapes, which says nothing of real ones: give --real"
    description = f"Trained on generated shapes, and scored on {scored}. The paper's data differs."
    return Corpus(
        description, PARTS, prior, points, labels, classes, False, cases(SEEN + VALIDATION, "val"), test
    )


def _real_cases(folder: Path, count: int, each: int | None) -> Iterator[Case]:
    seen_parts = {name: table for name, table in SHAPENETPART.items() if name in SEEN}
    unlabelled: PartTable = {name: {} for name in SEEN + UNSEEN}
    for name, split, tables in (
        ("cad", "test", unlabelled),
        ("shapenetpart", "test", seen_parts),
        ("partnet", None, PARTNET),
    ):
        examples = [example for example in read_shapes(folder / name, split) if example.expected in tables]
        if not examples:
            raise DccError(f"{folder / name}: found no shapes; docs/training.md gives the layout")
        for _, own in groupby(examples, lambda example: example.expected):
            for example in islice(own, each):
                yield _real_case(example if name != "cad" else example.thinned(CAD_POINTS), tables, count)


def _real_case(example: Example, tables: PartTable, count: int) -> Case:
    blank = LabelledShape(example.expected, example.points, np.zeros(len(example.points), int))
    case = _case(blank, count, len(PARTS), posed=False)
    if example.labels is None:
        return replace(case, truth=None)
    ours = their_labels(PARTS, tables[example.expected])
    numbers = {label: n for n, label in enumerate(dict.fromkeys([OTHER, *ours, *example.labels.tolist()]))}
    truth, label_of_part = (np.array([numbers[label] for label in each]) for each in (example.labels, ours))
    return replace(case, truth=truth, label_of_part=label_of_part, classified=False)
