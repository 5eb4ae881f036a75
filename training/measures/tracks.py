"""How well tracks last and labels settle: `python -m training.measures.tracks DATA`.

DATA holds `sequences/` (recordings with masks whose ids last) and `scans/`, `objects/` and `furniture/`.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, pairwise
from math import dist
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import typer
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats
from dcc_perception.benchmark.footage import OPTICAL, link_message
from dcc_perception.cli.common import print_table
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.vectors import lengths, standing
from dcc_perception.inputs.bag_messages import make
from dcc_perception.inputs.pointcloud2 import instance_cloud
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.outputs.camera_messages import image_of
from dcc_perception.outputs.geometry import header_of, xyz_of
from dcc_perception.recognizer import Recognizer
from dcc_perception.resources import DEMO_SCENE, demo_objects, shipped
from dcc_perception.results import Grasp
from dcc_perception.scene import Found, Scene
from dcc_perception.stream.player import Player
from dcc_perception.stream.settings import Settings
from training.measures.memory import megabytes

_MIN_OVERLAP, _MIN_POINTS = 0.5, 32
_STILL_FRAMES, _BEFORE_THE_HAND = 30, 13
_ONE_CLASS = {"cup": "mug"}  # a mug may hide its handle


class Sighted(NamedTuple):
    track: int | None
    label: str
    expected: str
    heading: Rotation | None  # of its box, in the world


class Collector(list[Found]):
    def on_object(self, frame: Scene, found: Found) -> None:
        self.append(found)

    def on_scene(self, frame: Scene) -> None:
        return

    def on_warning(self, text: str) -> None:
        return


def play(
    recognizer: Recognizer, data: Mapping[str, Any], *, segment: bool, poses: bool, tracking: bool
) -> Iterator[list[Found]]:
    """Each frame's objects. Mask ids are shuffled in every frame. Without `poses` there is no TF at all."""
    settings = Settings(
        depth_topic=("depth",),
        mask_topic=() if segment else ("mask",),
        segment=segment,
        tracking=tracking,
        scale=float(data["depth_scale"]),
        upright_frame="world",
        imu_topic="" if poses else "imu",
    )
    rng, heard = np.random.default_rng(0), Collector()
    player, (_, height, width) = Player(settings, recognizer, heard), data["depth"].shape
    player.show(
        "camera_info", make("sensor_msgs/CameraInfo", width=width, height=height, k=data["K"].ravel()), 0
    )
    for depth, mask, pose, up, seconds in zip(
        *(data[key] for key in ("depth", "instance_mask", "pose", "up", "stamp")), strict=True
    ):
        time = 1 + seconds - data["stamp"][0]
        header = header_of(make, round(time * SECOND), OPTICAL)
        if poses:
            player.locator.add_transforms(link_message(make, pose, round(time * SECOND)), static=False)
        else:
            force = xyz_of(make, "Vector3", (9.8 * up).tolist())
            player.locator.add_imu(make("sensor_msgs/Imu", header=header, linear_acceleration=force))
        player.show("depth", image_of(make, header, depth), time)
        if not segment:
            shuffled = np.append(0, 1 + rng.permutation(255)).astype(np.uint8)[mask]
            player.show("mask", image_of(make, header, shuffled), time)
        yield list(heard)
        heard.clear()


def histories(recognizer: Recognizer, data: Mapping[str, Any], **options: bool) -> list[list[Sighted]]:
    """Each true object's sightings: the answers whose points overlap its mask by an IoU of a half."""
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
                        Sighted(found.track, result.label, expected, _heading(result.box, pose))
                    )
    return list(seen.values())


def _heading(box: Box | None, pose: Floats) -> Rotation | None:
    return Rotation.from_matrix(pose[:3, :3]) * Rotation.from_quat(box.quaternion) if box else None


def _is_right(label: str, expected: str) -> bool:
    return _ONE_CLASS.get(label, label) == _ONE_CLASS.get(expected, expected)


def _figures(tracked: Sequence[list[Sighted]], alone: Sequence[list[Sighted]]) -> list[str]:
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
        [_is_right(each.label, each.expected) for history in side for each in history if each.expected]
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
    print_table(rows, "Recordings (with tracks / without; box turns are those over 45 degrees)")


def unrelated_scans(data: Path, split: str) -> list[tuple[Floats, str]]:
    """Each stands on the same spot."""
    scans = []
    for path in sorted(
        path for name in ("scans", "objects", "furniture") for path in (data / name).glob("*.npz")
    ):
        file = np.load(path)
        clouds = np.split(file["points"], file["offsets"][1:-1])
        for points, up, own, expected in zip(
            clouds, file["up"], file["split"], file["expected"], strict=True
        ):
            if own == split and expected and np.isfinite(up).all():
                upright = standing(points, up)
                scans.append(
                    (upright - (*upright.mean(axis=0)[:2], upright[:, 2].min()) + (0.8, 0, 0), str(expected))
                )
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
                _is_right(found.recognition.label, expected)
                for found, (_, expected) in zip(side, listed, strict=True)
            )
            for side in answers
        ]
        kept = sum(a.track == b.track for a, b in pairwise(answers[0]))
        rows.append([order, *map(str, (period, len(listed), *right, kept))])
    print_table(rows, "Unrelated scans, one after another in the same place")


def _best_grasp(found: Found) -> Grasp | None:
    return next(iter(found.recognition.grasps), None)


def _is_steady(before: Grasp | None, after: Grasp | None) -> bool:
    if not (before and after):
        return False
    turn = Rotation.from_quat(before.quaternion).inv() * Rotation.from_quat(after.quaternion)
    return dist(before.position, after.position) < 0.005 and turn.magnitude() < np.radians(10)


def _noisy_views(recognizer: Recognizer, points: Floats, viewpoint: Floats, period: float) -> list[Found]:
    """1.5 mm of fresh noise along each ray, and a tenth of the points missing."""
    rng, heard = np.random.default_rng(0), Collector()
    player, rays = Player(Settings(up=(0, 0, 1)), recognizer, heard), points - viewpoint
    for number in range(1, _STILL_FRAMES + 1):
        noisy = rays * (1 + rng.normal(0, 0.0015, len(rays)) / lengths(rays))[:, None]
        noisy = noisy[rng.random(len(rays)) > 0.1]
        header = header_of(make, round(number * period * SECOND), OPTICAL)
        player.show("objects", instance_cloud(make, header, noisy, np.ones(len(noisy), int)), number * period)
    return heard


def measure_still(recognizer: Recognizer, folder: Path) -> None:
    """An object counts if it ever has a grasp, and a frame with none counts as a move."""
    viewpoint, objects = np.load(shipped(DEMO_SCENE))["viewpoint"], demo_objects().values()
    groups = {
        f"generated, {name}": [_noisy_views(recognizer, points, viewpoint, period) for points in objects]
        for name, period in (("at 30 Hz", 1 / 30), ("each frame judged", 0.5))
    }
    data = dict(np.load(folder / "functo_pour.npz"))
    by_track = defaultdict(list)
    for found in chain(
        *islice(play(recognizer, data, segment=False, poses=True, tracking=True), _BEFORE_THE_HAND)
    ):
        by_track[found.track].append(found)
    groups["a real mug and bowl"] = list(by_track.values())
    rows = [["objects", "steps", "under 5 mm and 10 degrees"]]
    for name, histories in groups.items():
        grasps = [list(map(_best_grasp, history)) for history in histories]
        steady = [_is_steady(*pair) for own in grasps if any(own) for pair in pairwise(own)]
        rows.append([name, str(len(steady)), str(sum(steady))])
    print_table(rows, "The best grasp of a still object")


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
    split: str = "test",
    model: Path | None = None,
    only: str = "sequences,unrelated,still",
    frames: int = 100_000,
) -> None:
    """`--only memory` follows `--frames` frames of objects that come and go."""
    recognizer = Recognizer(model)
    measures = {
        "sequences": lambda: measure_sequences(recognizer, data / "sequences"),
        "unrelated": lambda: measure_unrelated(recognizer, unrelated_scans(data, split)),
        "still": lambda: measure_still(recognizer, data / "sequences"),
        "memory": lambda: measure_memory(recognizer, frames),
    }
    for name in only.split(","):
        measures[name]()


if __name__ == "__main__":
    typer.run(main)
