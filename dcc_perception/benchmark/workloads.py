"""The objects and the jobs that are timed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.benchmark.priors import with_taught_classes
from dcc_perception.benchmark.timing import Job
from dcc_perception.errors import DccError
from dcc_perception.geometry.vectors import UP, standing
from dcc_perception.inputs.message_types import Make
from dcc_perception.inputs.pointcloud2 import instance_cloud
from dcc_perception.model.baselines import PaperBaseline, matrix_product
from dcc_perception.model.output import NetworkOutput
from dcc_perception.model.runners import BATCH_SIZES
from dcc_perception.model.view import pack
from dcc_perception.outputs.messages import Outputs
from dcc_perception.recognition.appearance.looks import Picture
from dcc_perception.recognition.appearance.pictures import photo
from dcc_perception.recognition.labelling.parts import Hypothesis, label_points
from dcc_perception.recognition.preprocessing.observation import Observation, observe
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.recognizer import Recognizer
from dcc_perception.resources import demo_frame, demo_objects
from dcc_perception.scene import Found, Scene
from dcc_perception.stream.player import Player
from dcc_perception.stream.settings import Settings

OBJECT_POINTS, LARGE_POINTS = 4096, 300_000
CLASS_COUNTS = (260, 1000)
MANY, _STAGED, _IN_A_ROUND = 64, 16, 128  # objects
_APART = 0.35  # metres


class Builder(NamedTuple):
    """A pipeline listener that builds every message and sends none."""

    outputs: Outputs
    topics: list[str]
    counts: Counter[str]

    @classmethod
    def of(cls, recognizer: Recognizer, make: Make, topics: list[str]) -> "Builder":
        outputs = Outputs(make)
        outputs.register(recognizer.prior.names, recognizer.part_names)
        return cls(outputs, topics, Counter())

    def apart(self) -> "Builder":
        """One that counts for itself."""
        return self._replace(counts=Counter())

    def on_object(self, scene: Scene, found: Found) -> None:
        self.outputs.label(scene, found)
        is_kept = found.judgement is not None and found.judgement.observation.points is not found.points
        self.counts.update(answers=1, kept=is_kept)

    def on_scene(self, scene: Scene) -> None:
        self.counts["frames"] += 1
        for topic in self.topics:
            self.outputs.per_scene[topic](scene)

    def on_warning(self, text: str) -> None:
        return


def densified(points: Floats, count: int) -> Floats:
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 5e-4, (count, 3))
    return (points[rng.integers(len(points), size=count)] + noise).astype(np.float32)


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
        entry = prior.classes[number % len(prior.classes)]
        factor = 1 + 0.02 * (number // len(prior.classes))
        size = {side: (low * factor, high * factor) for side, (low, high) in entry.size.items()}
        classes.append(replace(entry, name=f"{entry.name}_{number}", size=size))
    return PartPrior(tuple(classes), prior.affordances)


def make_jobs(recognizer: Recognizer, objects: list[Floats], make: Make, builder: Builder) -> dict[str, Job]:
    names, prior = recognizer.part_names, recognizer.prior
    product = matrix_product()
    class_parts = [[names.index(part) for part in entry.all_parts] for entry in prior.classes]
    baseline = PaperBaseline(len(names), class_parts).eval()
    return {
        "G": Job(lambda _: product(), 3),
        "baseline": Job(lambda call: baseline(objects[call % len(objects)]), 1),
        "recognize": _recognizing(recognizer, objects, 24),
        **_stages(recognizer, objects),
        "sixteen objects": _whole_frames(recognizer, objects, 16, make, builder),
        "ten times the objects": _whole_frames(recognizer, objects, 160, make, builder),
        "many": _labelling(recognizer, objects),
        "ceiling": _labelling(_instant(recognizer, objects), objects),
        "taught classes": _recognizing(with_taught_classes(recognizer, objects), objects, 24),
        "large object": _recognizing(recognizer, [densified(objects[0], LARGE_POINTS)], 2),
        **{
            f"{count} classes": _recognizing(recognizer.changed(prior=enlarged(prior, count)), objects, 12)
            for count in CLASS_COUNTS
        },
    }


def crop_job(recognizer: Recognizer) -> dict[str, Job]:
    if not (looks := recognizer.appearance.looks):
        return {}
    picture = Picture(photo(demo_frame()["colour"][:99, :99]), is_photo=True)
    return {"crop": Job(lambda _: looks.see(picture), 4)}


def _recognizing(recognizer: Recognizer, objects: list[Floats], calls: int) -> Job:
    return Job(lambda call: recognizer.recognize(objects[call % len(objects)], UP), calls)


def _labelling(recognizer: Recognizer, objects: list[Floats]) -> Job:
    many = [*islice(cycle(objects), MANY)]
    return Job(lambda _: recognizer.recognize_many(many, UP), 2)


def _instant(recognizer: Recognizer, objects: list[Floats]) -> Recognizer:
    """One whose device takes no time, for it has these objects' answers already."""
    judged = recognizer.judge_many([*islice(cycle(objects), MANY)], UP)
    views = ((each.observation.view, each.output) for each in judged)
    known = {pack(view, metric=True).tobytes(): output for view, output in views if view and output}

    class Instant(Recognizer):
        def judge_rows(self, rows: Sequence[Floats]) -> list[NetworkOutput]:
            return [known[row.tobytes()] for row in rows]

    instant = Instant.__new__(Instant)
    vars(instant).update(vars(recognizer), device="instant")
    return instant


def _stages(recognizer: Recognizer, objects: list[Floats]) -> dict[str, Job]:
    prior, judge = recognizer.prior, recognizer.judge_rows

    def sample(call: int) -> Observation:
        samples = recognizer.model.architecture.points
        return observe(objects[call % len(objects)], UP, None, metric=True, samples=samples)

    seen = [sample(call) for call in range(_STAGED)]
    rows = [pack(observation.view, metric=True) for observation in seen if observation.view]
    outputs = judge(rows)

    def label(call: int) -> object:
        output = outputs[call % _STAGED]
        winner = prior.classes[output.logits[:-1].argmax()]
        hypothesis = Hypothesis(seen[call % _STAGED], output, winner, prior.affordances)
        return label_points([hypothesis], recognizer.part_names)

    jobs = {
        "stage: sample and pose": Job(sample, _STAGED),
        "stage: network and consensus": Job(lambda call: judge([rows[call % _STAGED]]), _STAGED),
        "stage: label and measure": Job(label, _STAGED),
    }
    if recognizer.runner.batches:
        jobs["batch"] = Job(lambda _: judge(rows * (BATCH_SIZES[-1] // _STAGED)), 3)
    return jobs


def _whole_frames(
    recognizer: Recognizer, objects: list[Floats], count: int, make: Make, builder: Builder
) -> Job:
    """Each frame goes to a pipeline that has seen nothing, so that every object starts a track."""
    settings = Settings(up=(0, 0, 1))
    header, endless = make("std_msgs/Header"), cycle(objects)
    ids = np.repeat(np.arange(count) + 1, OBJECT_POINTS)
    clouds = [_set_out([*islice(endless, count)]) for _ in range(max(_IN_A_ROUND // count, 1))]
    frames = [instance_cloud(make, header, points, ids) for points in clouds]

    def answer(call: int) -> None:
        Player(settings, recognizer, builder).show("objects", frames[call % len(frames)], 0)

    return Job(answer, len(frames))


def _set_out(objects: list[Floats]) -> Floats:
    """On a table, in rows of four."""
    places = [
        (0.6 + _APART * (number // 4), _APART * (number % 4 - 1.5), 0) for number in range(len(objects))
    ]
    feet = [(*own[:, :2].mean(axis=0), own[:, 2].min()) for own in objects]
    return (np.concatenate(objects) + np.subtract(places, feet).repeat(OBJECT_POINTS, axis=0)).astype(
        np.float32
    )
