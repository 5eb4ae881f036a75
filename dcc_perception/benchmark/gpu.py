"""Checks a GPU's answers against the CPU's, and times both."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.benchmark.footage import Footage, load_footage
from dcc_perception.benchmark.timing import Job, time_jobs
from dcc_perception.geometry.vectors import UP
from dcc_perception.model.runners import BATCH_SIZES, segmenter_runner
from dcc_perception.model.runners.cuda import KEPT_GRAPHS
from dcc_perception.model.view import pack
from dcc_perception.perception import Perception
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.recognizer import Recognizer
from dcc_perception.resources import demo_frame
from dcc_perception.results import Recognition
from dcc_perception.segmentation.tabletop import segment_depth

MAX_CONFIDENCE_GAP = 0.01
MIN_POINT_AGREEMENT = 0.995
MIN_SEGMENT_AGREEMENT = 0.97


class Agreement(NamedTuple):
    batch: int
    objects: int
    same_class: int
    confidence_gap: float  # the largest, over every class's score
    same_points: float  # the share of points given the same part
    priors: int = 1  # that took turns

    @property
    def holds(self) -> bool:
        close = self.confidence_gap <= MAX_CONFIDENCE_GAP and self.same_points >= MIN_POINT_AGREEMENT
        return close and self.same_class == self.objects


def compare(cpu: Recognizer, gpu: Recognizer, objects: list[Floats]) -> list[Agreement]:
    """At each batch size, since each is a CUDA graph of its own."""
    expected, agreements = cpu.recognize_many(objects, UP), []
    for size in BATCH_SIZES:
        clouds = [*islice(cycle(objects), max(size, len(objects)))]
        batches = (clouds[start : start + size] for start in range(0, len(clouds), size))
        answers = (gpu.label(each) for batch in batches for each in gpu.judge_many(batch, UP, batch=size))
        agreements.append(_agreement(size, zip(cycle(expected), answers)))
    return agreements


def compare_across_priors(cpu: Recognizer, gpu: Recognizer, cloud: Floats) -> Agreement:
    """The prior takes turns with more priors of other shapes than the GPU keeps graphs for."""
    prior, pairs = cpu.prior, []
    for number in range(KEPT_GRAPHS):
        extra = replace(prior.classes[0], name=f"giant {number}", size={"width": (9, 10)}, examples=())
        prior = PartPrior((*prior.classes, extra), prior.affordances)
        for one, other in ((cpu.changed(prior=prior), gpu.changed(prior=prior)), (cpu, gpu)):
            pairs.append((one.recognize(cloud, UP), other.recognize(cloud, UP)))
    return _agreement(1, pairs)._replace(priors=1 + KEPT_GRAPHS)


def compare_segments(device: str) -> float:
    """The share of a generated frame's object pixels that are on the same segment as on the CPU."""
    (footage,) = load_footage([])
    cpu, gpu = (_segmented(footage, each) for each in ("cpu", device))
    on_object = (cpu > 0) | (gpu > 0)
    return float((cpu == gpu)[on_object].mean())


def _segmented(footage: Footage, device: str) -> Ints:
    given = footage.depth[0], footage.intrinsics, footage.scale
    return segment_depth(*given, colour=footage.colour, runner=segmenter_runner(device)).ids


def _agreement(batch: int, answers: Iterable[tuple[Recognition, Recognition]]) -> Agreement:
    pairs = [*answers]
    gap = max(abs(score - b.scores[name]) for a, b in pairs for name, score in a.scores.items())
    points = np.concatenate([a.part_ids == b.part_ids for a, b in pairs]).mean()
    return Agreement(batch, len(pairs), sum(a.label == b.label for a, b in pairs), gap, float(points))


def speed(recognizer: Recognizer, objects: list[Floats], rounds: int = 3) -> dict[str, float]:
    """The device's share includes the upload and the download. The rest is the CPU's work."""
    views = [each.observation.view for each in recognizer.judge_many(objects, UP)]
    rows = [pack(view, metric=True) for view in views if view]
    batch = [*islice(cycle(rows), BATCH_SIZES[-1] if recognizer.runner.batches else len(rows))]
    many, frame = [*islice(cycle(objects), BATCH_SIZES[2])], demo_frame()

    def whole_frame(_: int) -> object:
        seen = Perception(recognizer=recognizer).step(frame["depth"], frame["K"], colour=frame["colour"])
        return [each.to_json() for each in seen.objects]

    jobs = {
        "one": Job(lambda call: recognizer.judge_rows([rows[call % len(rows)]]), 30),
        "batch": Job(lambda _: recognizer.judge_rows(batch), 3),
        "whole": Job(lambda call: recognizer.recognize(objects[call % len(objects)], UP), 30),
        "many": Job(lambda _: recognizer.recognize_many(many, UP), 1),
        "frame": Job(whole_frame, 3),
    }
    times = time_jobs(jobs, rounds)
    return {
        "network and consensus, ms an object": 1e3 * times["one"].p50,
        "network and consensus, objects a second in batches": len(batch) / times["batch"].p50,
        "from points to labels, ms an object": 1e3 * times["whole"].p50,
        "from points to labels, objects a second": len(many) / times["many"].p50,
        "a 640x480 frame of ten new objects to names, parts and grasps, ms": 1e3 * times["frame"].p50,
    }
