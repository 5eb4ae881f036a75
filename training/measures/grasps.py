"""Scores grasps and whole boxes: `python -m training.measures.grasps [--data DATA]`.

Generated objects are seen once, and the best grasp is tried on the whole mesh. DATA adds the real tools of
objects/umd.npz. Figures are percentages, with a 95% interval and a count.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from math import dist
from pathlib import Path
from time import process_time
from typing import Literal

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats, Mask
from dcc_perception.evaluation.metrics import Figure, share
from dcc_perception.geometry.vectors import UP
from dcc_perception.grasping import gripper, with_grasps
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN, Grasp, Part, Recognition
from training import command
from training.evaluate import print_section
from training.measures.answers import Section
from training.measures.grasp_truth import HOLDS, GraspJudge
from training.measures.views import SimulatedView, simulated_views

_HAND_SIZED, _SIDE_TOLERANCE = 0.5, 0.15
_STILL_OBJECTS, _FRAMES, _STILL_METRES, _STILL_DEGREES = 60, 20, 0.005, 10
_GRASPABLE = ("grasp", "wrap-grasp", "contain")  # the last is a bowl's rim and a cup's inside
_MISLABELLED = "mug_18"


def best_grasp(result: Recognition) -> tuple[Part, Grasp] | None:
    offered = [(part, part.grasps[0]) for part in result.parts if part.grasps]
    return max(offered, key=lambda pair: pair[1].score, default=None)


def measure_simulated(recognizer: Recognizer, views: Sequence[SimulatedView]) -> Section:
    rows, faults, seconds = [], Counter[str](), []
    for view in views:
        seen, judge = (view.scan.points, UP, view.scan.viewpoint), GraspJudge(view.shape)
        result, possible = recognizer.recognize(*seen), judge.has_a_grasp(recognizer.prior.affordances)
        row: dict[str, bool] = {}
        for known, table in (("", None), (", table known", (UP, 0.0))):
            started = process_time()
            planned = with_grasps(result, *seen, table=table)
            seconds.append(process_time() - started)
            if best := best_grasp(planned):
                verdict = judge.verdict(best[1], best[0].name)
                row[f"valid{known}"] = verdict == HOLDS
                row[f"valid and centred{known}"] = verdict == HOLDS and judge.is_centred(
                    best[1], best[0].name
                )
                faults[verdict] += table is None
            if possible:
                row[f"offered{known}"] = best is not None
        if result.whole_box:
            *level, height = result.whole_box.size
            errors = np.abs([*sorted(level, reverse=True), height] / view.size - 1)
            row["whole box"] = bool((errors <= _SIDE_TOLERANCE).all())
        rows.append(row)

    def figure(title: str, chosen: Sequence[bool]) -> Figure:
        return share(
            [row[title] for row, wanted in zip(rows, chosen, strict=True) if wanted and title in row]
        )

    titles, section = (
        ("valid", "offered", "valid, table known", "offered, table known", "valid and centred", "whole box"),
        Section(),
    )
    for group, largest in (("all classes", np.inf), (f"objects under {_HAND_SIZED} m", _HAND_SIZED)):
        chosen = [view.size.max() < largest for view in views]
        section.figures |= {f"{group}: {title}": figure(title, chosen) for title in titles}
    section.figures["best grasps"] = ", ".join(
        f"{verdict} {count}" for verdict, count in faults.most_common()
    )
    small = [view.size.max() < _HAND_SIZED for view in views for _ in range(2)]
    section.figures["milliseconds to plan a small object"] = f"{1000 * np.mean(seconds, where=small):.2f}"
    for title in ("whole box", "valid", "offered"):
        section.per_class[title] = {
            name: figure(title, [view.name == name for view in views])
            for name in sorted({v.name for v in views})
        }
    return section


def measure_steadiness(recognizer: Recognizer, views: Sequence[SimulatedView]) -> dict[str, Figure]:
    """Each frame has fresh depth noise of 1.5 mm, and lacks another tenth of the points."""
    rng, steady = np.random.default_rng(0), {True: list[tuple[bool, int]](), False: []}
    for number, view in enumerate(islice((v for v in views if v.size.max() < _HAND_SIZED), _STILL_OBJECTS)):
        points, camera = view.scan.points, view.scan.viewpoint
        assert camera is not None
        rays = (points - camera) / np.linalg.norm(points - camera, axis=1, keepdims=True)
        last: dict[bool, Recognition] = {}
        for _ in range(_FRAMES):
            noisy = (points + rays * rng.normal(0, 0.0015, (len(rays), 1)))[rng.random(len(rays)) > 0.1]
            result = recognizer.recognize(noisy, UP, camera)
            for tracked, flags in steady.items():
                before = last.get(tracked)
                previous = (
                    [grasp for part in before.parts for grasp in part.grasps] if before and tracked else []
                )
                last[tracked] = with_grasps(result, noisy, UP, camera, previous=previous)
                if before and (old := best_grasp(before)):
                    new = best_grasp(last[tracked])
                    flags.append((new is not None and _is_still(old[1], new[1]), number))
    return {
        f"best grasp still, {'given the last frame' if tracked else 'each frame alone'}": share(
            [flag for flag, _ in flags], [str(number) for _, number in flags]
        )
        for tracked, flags in steady.items()
    }


def _is_still(old: Grasp, new: Grasp) -> bool:
    turn = (Rotation.from_quat(old.quaternion).inv() * Rotation.from_quat(new.quaternion)).magnitude()
    return dist(old.position, new.position) < _STILL_METRES and np.degrees(turn) < _STILL_DEGREES


def measure_tools(recognizer: Recognizer, path: Path, split: str) -> dict[str, Figure | str]:
    """A grasp is on the part that most of the labelled points nearest its position have."""
    data = dict(np.load(path))
    offered, on_target, on_blades, blades = [], [], 0, 0
    chosen = (data["split"] == split) & (data["expected"] != UNKNOWN) & (data["instance"] != _MISLABELLED)
    for row in np.flatnonzero(chosen):
        own = slice(*data["offsets"][row : row + 2])
        points, labels = data["points"][own], data["part_names"][data["part"][own]]
        result = recognizer.recognize(points, data["up"][row], data["viewpoint"][row])
        labelled = labels != "none"
        offered.append((best := best_grasp(result)) is not None)
        if best:
            nearest = KDTree(points[labelled]).query(best[1].position, k=15)[1]
            on_target.append(np.isin(labels[labelled][nearest], _GRASPABLE).mean() > 0.5)
        blade, grasps = points[labels == "cut"], [grasp for part in result.parts for grasp in part.grasps]
        blades += len(blade) > 0
        on_blades += any(_between_the_fingers(blade, grasp).any() for grasp in grasps)
    return {
        "real tools: offered": share(offered),
        "real tools: best grasp on a graspable part": share(on_target),
        "real tools with any grasp on a blade": f"{on_blades} of {blades}",
    }


def _between_the_fingers(points: Floats, grasp: Grasp) -> Mask:
    x, y, z = ((points - grasp.position) @ Rotation.from_quat(grasp.quaternion).as_matrix()).T
    inside = (np.abs(x) < gripper.FINGER_BREADTH / 2) & (
        np.abs(y) < grasp.width / 2 + gripper.FINGER_THICKNESS
    )
    return inside & (z > -gripper.FINGER_LENGTH) & (z < 0.01)


def measure(
    data: Path | None = None,
    model: Path | None = None,
    split: Literal["test", "tune"] = "test",
    views: int = 2000,
) -> None:
    """`split` also chooses the generated objects. The scorer was trained on neither."""
    recognizer = Recognizer(model, device="cpu", threads=1)
    seen = list(islice(simulated_views(split, recognizer.prior), views))
    section = measure_simulated(recognizer, seen)
    section.figures |= measure_steadiness(recognizer, seen)
    if data:
        section.figures |= measure_tools(recognizer, data / "objects" / "umd.npz", split)
    print_section(f"grasps, {split}", section)


if __name__ == "__main__":
    command.run(measure, __doc__)
