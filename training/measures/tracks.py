"""How well tracks last and labels settle: `python -m training.measures.tracks DATA`.

DATA holds `sequences/` (recordings with masks whose ids last) and `scans/`, `objects/` and `furniture/`.
"""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.vectors import standing
from dcc_perception.inputs.bag_messages import make
from dcc_perception.inputs.pointcloud2 import instance_cloud
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.outputs.geometry import header_of
from dcc_perception.recognizer import Recognizer
from dcc_perception.resources import demo_objects
from dcc_perception.stream.player import Player
from dcc_perception.stream.settings import Settings
from training import command
from training.datasets.real import read_scans
from training.measures.answers import is_right
from training.measures.memory import megabytes
from training.measures.playback import Collector, play

_MIN_OVERLAP, _MIN_POINTS = 0.5, 32


class Answer(NamedTuple):
    track: int | None
    label: str
    expected: str
    heading: Rotation | None  # of its box, in the world


def histories(recognizer: Recognizer, data: Mapping[str, Any], **options: bool) -> list[list[Answer]]:
    """Each true object's answers: those whose points overlap its mask by an IoU of a half."""
    seen = defaultdict(list)
    for objects, depth, mask, pose in zip(
        play(recognizer, data, **options), data["depth"], data["instance_mask"], data["pose"], strict=True
    ):
        truth = (mask * (depth > 0)).ravel()
        for number, expected in zip(data["instance_id"].tolist(), data["expected"].tolist(), strict=True):
            size = np.count_nonzero(truth == number)
            for found in objects:
                shared = np.count_nonzero(truth[found.segment.rows] == number)
                if size >= _MIN_POINTS and shared > _MIN_OVERLAP * (size + len(found.points) - shared):
                    result = found.recognition
                    seen[number].append(
                        Answer(found.track, result.label, expected, _heading(result.box, pose))
                    )
    return list(seen.values())


def _heading(box: Box | None, pose: Floats) -> Rotation | None:
    return Rotation.from_matrix(pose[:3, :3]) * Rotation.from_quat(box.quaternion) if box else None


def _figures(tracked: Sequence[list[Answer]], alone: Sequence[list[Answer]]) -> list[str]:
    steps = [[pair for history in side for pair in pairwise(history)] for side in (tracked, alone)]
    changes = [sum(a.label != b.label for a, b in side) for side in steps]
    turns = [
        sum(
            (a.heading.inv() * b.heading).magnitude() > np.pi / 4
            for a, b in side
            if a.heading is not None and b.heading is not None
        )
        for side in steps
    ]
    hits = [
        [is_right(each.expected, each.label) for history in side for each in history if each.expected]
        for side in (tracked, alone)
    ]
    accuracy = " / ".join(f"{sum(side)}" for side in hits) + f" of {len(hits[0])}"
    switches = sum(a.track != b.track for a, b in steps[0])
    return [
        str(sum(map(len, tracked))),
        str(switches),
        "{} / {}".format(*changes),
        accuracy,
        "{} / {}".format(*turns),
    ]


def measure_sequences(recognizer: Recognizer, folder: Path) -> None:
    recordings = {path.stem: dict(np.load(path)) for path in sorted(folder.glob("*.npz"))}
    rows = [
        [
            "objects from",
            "poses",
            "recording",
            "sightings",
            "track changes",
            "label changes",
            "right",
            "box turns",
        ]
    ]
    for segment in (False, True):
        alone = {
            name: histories(recognizer, data, segment=segment, poses=True, tracking=False)
            for name, data in recordings.items()
        }
        for poses in (True, False):
            tracked = {
                name: histories(recognizer, data, segment=segment, poses=poses, tracking=True)
                for name, data in recordings.items()
            }
            setting = ["the segmenter" if segment else "masks", "TF" if poses else "none"]
            rows += [[*setting, name, *_figures(tracked[name], alone[name])] for name in recordings]
            rows.append([*setting, "all", *_figures(sum(tracked.values(), []), sum(alone.values(), []))])
    print(command.markdown("Recordings (with tracks / without; box turns are those over 45 degrees)", rows))


def unrelated_scans(data: Path, split: str) -> list[tuple[Floats, str]]:
    """Each stands on the same spot."""
    scans = []
    for name in ("furniture", "objects", "scans"):
        for scan in read_scans(data / name, split):
            if scan.up is not None:
                upright = standing(scan.points, scan.up)
                foot = (*upright.mean(axis=0)[:2], upright[:, 2].min())
                scans.append((upright - foot + (0.8, 0, 0), scan.expected))
    return scans


def measure_unrelated(recognizer: Recognizer, scans: Sequence[tuple[Floats, str]]) -> None:
    shuffled = [scans[row] for row in np.random.default_rng(0).permutation(len(scans))]
    rows = [
        [
            "order",
            "seconds apart",
            "scans",
            "right with tracks",
            "right without",
            "given the last one's track",
        ]
    ]
    for order, listed, period in (
        ("shuffled", shuffled, 1.0),
        ("shuffled", shuffled, 0.1),
        ("by source", scans, 0.1),
    ):
        answers = []
        for tracking in (True, False):
            heard = Collector()
            player = Player(Settings(tracking=tracking), recognizer, heard)
            for number, (points, _) in enumerate(listed, 1):
                header = header_of(make, round(number * period * SECOND), "base_link")
                player.show(
                    "objects",
                    instance_cloud(make, header, points, np.ones(len(points), int)),
                    number * period,
                )
            answers.append(heard)
        right = [
            sum(
                is_right(expected, found.recognition.label)
                for found, (_, expected) in zip(side, listed, strict=True)
            )
            for side in answers
        ]
        kept = sum(a.track == b.track for a, b in pairwise(answers[0]))
        rows.append([order, *map(str, (period, len(listed), *right, kept))])
    print(command.markdown("Unrelated scans, one after another in the same place", rows))


def measure_memory(recognizer: Recognizer, frames: int) -> None:
    """At 30 Hz, an object comes to a new place every second, and stays for a second."""
    rng, heard, objects = np.random.default_rng(0), Collector(), list(demo_objects().values())
    player, memory = Player(Settings(), recognizer, heard), []
    for number in range(frames):
        if number % 30 == 0:
            points = objects[rng.integers(len(objects))][::3] + (*rng.uniform(-3, 3, 2), 0)
        seen, header = (
            points + rng.normal(0, 0.0005, 3),
            header_of(make, SECOND + number * SECOND // 30, "base_link"),
        )
        player.show("objects", instance_cloud(make, header, seen, np.ones(len(seen), int)), number / 30)
        last = heard.pop().track
        if (number + 1) % (frames // 10) == 0:
            memory.append(megabytes(os.getpid()))
    print(f"{frames} frames, {last} tracks. MB after each tenth: {memory}")


def main(
    data: Path,
    /,
    split: Literal["test", "tune"] = "test",
    model: Path | None = None,
    only: str = "sequences,unrelated",
    frames: int = 100_000,
) -> None:
    """
    Args:
        only: Any of sequences, unrelated and memory, separated by commas.
        frames: How many frames of objects that come and go `memory` follows.
    """
    recognizer = Recognizer(model)
    measures = {
        "sequences": lambda: measure_sequences(recognizer, data / "sequences"),
        "unrelated": lambda: measure_unrelated(recognizer, unrelated_scans(data, split)),
        "memory": lambda: measure_memory(recognizer, frames),
    }
    names = only.split(",")
    if unknown := set(names) - measures.keys():
        raise DccError(f"--only {unknown.pop()}: choose from {', '.join(measures)}")
    for name in names:
        measures[name]()


if __name__ == "__main__":
    command.run(main, __doc__)
