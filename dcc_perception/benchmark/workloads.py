"""The objects and the jobs that are timed."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from dcc_perception.arrays import Floats
from dcc_perception.benchmark.baseline import PaperBaseline
from dcc_perception.benchmark.timing import Job
from dcc_perception.errors import DccError
from dcc_perception.inference.runners import BATCH_SIZES
from dcc_perception.inference.verdict import pack
from dcc_perception.labelling.parts import label_points
from dcc_perception.preprocessing.observation import observe
from dcc_perception.prior import PartPrior
from dcc_perception.recognizer import Recognizer
from dcc_perception.resources import demo_objects
from dcc_perception.stream.frames import Found, Frame
from dcc_perception.stream.messages import Make, Outputs, instance_cloud
from dcc_perception.stream.pipeline import Pipeline
from dcc_perception.stream.poses import Pose
from dcc_perception.stream.settings import Settings
from dcc_perception.vectors import UP, standing

OBJECT_POINTS, LARGE_POINTS, FRAME_OBJECTS = 4096, 300_000, 8
CLASS_COUNTS = (260, 1000)


class Builder(NamedTuple):
    """A pipeline listener that builds every message and sends none."""

    outputs: Outputs
    topics: list[str]

    def on_object(self, frame: Frame, found: Found) -> None:
        self.outputs.label(frame, found)

    def on_frame(self, frame: Frame) -> None:
        for topic in self.topics:
            self.outputs.per_frame[topic](frame)

    def on_warning(self, text: str) -> None:
        raise DccError(text)


def densified(points: Floats, count: int) -> Floats:
    rng = np.random.default_rng(0)
    return (points[rng.integers(len(points), size=count)] + rng.normal(0, 5e-4, (count, 3))).astype(
        np.float32
    )


def load_objects(scans: Path | None) -> list[Floats]:
    """Objects of 4,096 points with z up: from a folder of scans, or else the demo scene's."""
    if scans is None:
        return [densified(points, OBJECT_POINTS) for points in demo_objects().values()]
    objects = []
    for data in (dict(np.load(path)) for path in sorted(scans.glob("*.npz"))):
        for points, up in zip(np.split(data["points"], data["offsets"][1:-1]), data["up"], strict=True):
            if len(points) == OBJECT_POINTS and np.isfinite(up).all():
                objects.append(np.ascontiguousarray(standing(points, up), np.float32))
    if not objects:
        raise DccError(f"{scans}: no scan of {OBJECT_POINTS} points with a known up")
    return [objects[row] for row in np.random.default_rng(0).permutation(len(objects))]


def enlarged(prior: PartPrior, count: int) -> PartPrior:
    """The prior's classes over and over, each copy at another size."""
    classes = []
    for number in range(count):
        entry, factor = prior.classes[number % len(prior.classes)], 1 + 0.02 * (number // len(prior.classes))
        size = {side: (low * factor, high * factor) for side, (low, high) in entry.size.items()}
        classes.append(replace(entry, name=f"{entry.name}_{number}", size=size))
    return PartPrior(tuple(classes), prior.affordances)


def make_jobs(recognizer: Recognizer, objects: list[Floats], make: Make, topics: list[str]) -> dict[str, Job]:
    def pick(call: int) -> Floats:
        return objects[call % len(objects)]

    names, prior, samples = recognizer.part_names, recognizer.prior, recognizer.model.architecture.points
    matrix, large = torch.rand(1024, 1024), densified(objects[0], LARGE_POINTS)
    baseline = PaperBaseline(
        len(names), [[names.index(p) for p in c.all_parts] for c in prior.classes]
    ).eval()
    seen = [observe(pick(call), UP, None, metric=True, samples=samples) for call in range(16)]
    rows = [pack(observation.view, metric=True) for observation in seen if observation.view]
    verdicts = recognizer.runner.judge(rows)
    winners = [prior.classes[verdict.logits[:-1].argmax()] for verdict in verdicts]

    outputs, ids = Outputs(make), np.repeat(np.arange(FRAME_OBJECTS) + 1, OBJECT_POINTS)
    outputs.register(prior.names, names)
    pipeline = Pipeline(Settings(), recognizer, Builder(outputs, topics))
    groups = (np.concatenate([pick(n * FRAME_OBJECTS + k) for k in range(FRAME_OBJECTS)]) for n in range(8))
    frames = [instance_cloud(make, make("std_msgs/Header"), points, ids) for points in groups]

    jobs = {
        "G": Job(lambda _: matrix @ matrix, 3),
        "baseline": Job(lambda call: baseline(pick(call)), 1),
        "recognize": Job(lambda call: recognizer.recognize(pick(call), UP), 24),
        "stage: sample and pose": Job(
            lambda call: observe(pick(call), UP, None, metric=True, samples=samples), 16
        ),
        "stage: network and consensus": Job(lambda call: recognizer.runner.judge([rows[call % 16]]), 16),
        "stage: label and measure": Job(
            lambda n: label_points(seen[n % 16], verdicts[n % 16], winners[n % 16], prior, names), 16
        ),
        "eight objects": Job(
            lambda call: pipeline.handle("", frames[call % 8], 0, lambda: Pose(UP, None)), 8
        ),
        "large object": Job(lambda _: recognizer.recognize(large, UP), 2),
    }
    for count in CLASS_COUNTS:
        wide = recognizer.changed(prior=enlarged(prior, count))
        jobs[f"{count} classes"] = Job(lambda call, wide=wide: wide.recognize(pick(call), UP), 12)  # type: ignore[misc]
    if recognizer.runner.batches:
        jobs["batch"] = Job(lambda _: recognizer.runner.judge(rows * (BATCH_SIZES[-1] // 16)), 3)
    return jobs
