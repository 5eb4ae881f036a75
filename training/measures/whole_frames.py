"""The node's gravity on real frames: python -m training.measures.whole_frames DATA"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from dcc_perception.evaluation.metrics import share
from dcc_perception.geometry.points import MIN_POINTS
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN
from dcc_perception.scene import Found
from training import command
from training.datasets.desks import Frame, frames_in
from training.measures.answers import is_right
from training.measures.frames import MIN_OVERLAP
from training.measures.playback import play_frame

_ROLLS = (0, 35, 90, 180)


def rolled(frame: Frame, degrees: float) -> Frame:
    """As the camera would have seen it after turning about its axis."""
    turn = Rotation.from_euler("z", degrees, degrees=True).as_matrix()
    height, width = frame["depth"].shape
    intrinsics = frame["K"].copy()
    to_new = intrinsics @ turn @ np.linalg.inv(intrinsics)
    corners = (to_new @ [[0, width - 1, 0, width - 1], [0, 0, height - 1, height - 1], [1] * 4])[:2]
    intrinsics[:2, 2] -= corners.min(axis=1)
    down, across = np.indices(np.ptp(corners, axis=1).round().astype(int)[::-1] + 1)
    pixels = np.stack([across, down, np.ones_like(down)], axis=-1)
    sources = (pixels @ (frame["K"] @ turn.T @ np.linalg.inv(intrinsics)).T)[..., 1::-1].transpose(2, 0, 1)

    def moved(image: Any) -> Any:
        return ndimage.map_coordinates(image, sources.round(), order=0)

    colour = np.stack([moved(frame["colour"][..., channel]) for channel in range(3)], axis=-1)
    images = {name: moved(frame[name]) for name in ("depth", "instance_mask")}
    return frame | images | {"colour": colour, "K": intrinsics, "up": turn @ frame["up"]}


def named(frame: Frame, objects: list[Found]) -> Iterator[tuple[bool, str]]:
    """Whether each known object is cut out and has its class, and which physical object it is."""
    truth = (frame["instance_mask"] * (frame["depth"] > 0)).ravel()
    for number, expected, owner in zip(
        frame["instance_id"], frame["expected"], frame["instance"], strict=True
    ):
        if expected not in ("", UNKNOWN) and (size := np.count_nonzero(truth == number)) >= MIN_POINTS:
            shared = [(np.count_nonzero(truth[found.segment.rows] == number), found) for found in objects]
            cut = [found for both, found in shared if both >= MIN_OVERLAP * (size + len(found.points) - both)]
            yield any(is_right(expected, found.recognition.label) for found in cut), owner


def gravity_table(recognizer: Recognizer, data: Path, split: str) -> str:
    givens = {
        "true": lambda up: up,
        "none": lambda up: None,
        "a level camera": lambda up: np.array([0.0, -1, 0]),
        "5 degrees off": Rotation.from_euler("x", 5, degrees=True).apply,
        "40 degrees off": Rotation.from_euler("x", 40, degrees=True).apply,
        "negated": np.negative,
    }
    columns = []
    for roll in _ROLLS:
        hits: dict[str, list[tuple[bool, str]]] = {name: [] for name in givens}
        for frame in (rolled(each, roll) for each in frames_in(data / "desks", split, colour=True)):
            for name, given in givens.items():
                hits[name] += named(frame, play_frame(recognizer, frame, given(frame["up"]), segment=True))
        columns.append([str(share(*zip(*own, strict=True))) for own in hits.values()])
    rows = [["gravity given", *(f"roll {roll}" for roll in _ROLLS)], *zip(givens, *columns, strict=True)]
    return command.markdown(
        f"Known objects on the {split} desks that are cut out and named, in percent", rows
    )


def main(data: Path, /, split: Literal["tune", "test"] = "tune") -> None:
    print(gravity_table(Recognizer(threads=1), data, split))


if __name__ == "__main__":
    command.run(main, __doc__)
