"""Grasps on real frames and tools: `python -m training.measures.grasps DATA`.

None of them can be tried, so this counts the objects that get one, and the grasps that must be wrong.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats
from dcc_perception.evaluation.metrics import share
from dcc_perception.grasping import Gripper
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN, Grasp
from dcc_perception.scene import Found
from training import command
from training.datasets.desks import Frame, frame_points, frames_in
from training.datasets.real import MISLABELLED, read_scans
from training.measures.playback import play, play_frame

_WAY_IN, _DEEP, _SOME_POINTS = 0.1, 0.002, 10
_GRASPABLE = ("grasp", "wrap-grasp", "contain")  # the last is a bowl's rim and a cup's inside


def in_its_frame(points: Floats, grasp: Grasp) -> Floats:
    """`[3, N]`."""
    return ((points - grasp.position) @ Rotation.from_quat(grasp.quaternion).as_matrix()).T


def is_in_the_way(points: Floats, grasp: Grasp, gripper: Gripper = Gripper()) -> bool:
    """Whether some of the points lie well inside the fingers or the palm, on their way in."""
    x, y, z = in_its_frame(points, grasp)
    x, y, aside = np.abs(x), np.abs(y), np.abs(y) - grasp.width / 2
    fingers = (x < gripper.finger_breadth / 2 - _DEEP) & (z < gripper.tip - _DEEP)
    fingers &= (aside > _DEEP) & (aside < gripper.finger_thickness - _DEEP)
    palm = (x < gripper.palm_breadth / 2 - _DEEP) & (y < gripper.span / 2 - _DEEP)
    palm &= z < -gripper.finger_length - _DEEP
    on_the_way = z > -gripper.finger_length - gripper.palm_length - _WAY_IN
    return bool(np.count_nonzero((fingers | palm) & on_the_way) >= _SOME_POINTS)


def _answered(
    recognizer: Recognizer, data: Path, split: str, *, segment: bool
) -> Iterator[tuple[Frame, list[Found]]]:
    for folder in ("desks", "clutter", "frames"):
        for frame in frames_in(data / folder, split, colour=True):
            yield frame, play_frame(recognizer, frame, None if segment else frame["up"], segment=segment)
    for recording in (dict(np.load(path)) for path in sorted((data / "sequences").glob("*.npz"))):
        played = play(recognizer, recording, segment=segment, poses=True, tracking=True)
        for depth, objects in zip(recording["depth"], played, strict=True):
            yield recording | {"depth": depth}, objects


def frames_table(recognizer: Recognizer, data: Path, split: str) -> str:
    rows = [["objects from", "have a grasp, %", "the others", "grasps", "with seen points in the way"]]
    for segment in (False, True):
        reasons, hits = Counter[str | None](), []
        for frame, objects in _answered(recognizer, data, split, segment=segment):
            points = frame_points(frame)
            reasons.update(found.recognition.no_grasp for found in objects)
            for grasp in (grasp for found in objects for grasp in found.recognition.every_grasp):
                near = points[np.abs(points[:, 2] - grasp.position[2]) < 0.25]
                hits.append(is_in_the_way(near[np.abs(near[:, 0] - grasp.position[0]) < 0.25], grasp))
        offered = f"{100 * reasons[None] / reasons.total():.0f} of {reasons.total()}"
        others = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common() if reason)
        rows.append(
            ["the segmenter" if segment else "masks", offered, others, str(len(hits)), str(sum(hits))]
        )
    return command.markdown(f"Grasps on the {split} frames and the recordings", rows)


def tools_table(recognizer: Recognizer, folder: Path, split: str) -> str:
    """A grasp is on the part that most of the labelled points nearest its position have."""
    offered, on_target = [], []
    for scan in read_scans(folder, split, unscored=True):
        if scan.labels is None or scan.expected == UNKNOWN or scan.object == MISLABELLED:
            continue
        grasps = recognizer.recognize(scan.points, scan.up, scan.viewpoint).grasps
        offered.append(bool(grasps))
        if grasps:
            labelled = scan.labels != "none"
            nearest = KDTree(scan.points[labelled]).query(grasps[0].position, k=15)[1]
            on_target.append(np.isin(scan.labels[labelled][nearest], _GRASPABLE).mean() > 0.5)
    rows = [
        ["have a grasp", "the first is on a graspable part"],
        [str(share(offered)), str(share(on_target))],
    ]
    return command.markdown(f"UMD's {split} tools and mugs, in percent", rows)


def measure(data: Path, /, split: Literal["test", "tune"] = "test") -> None:
    recognizer = Recognizer(device="cpu", threads=1)
    print(frames_table(recognizer, data, split))
    print(tools_table(recognizer, data / "objects", split))


if __name__ == "__main__":
    command.run(measure, __doc__)
