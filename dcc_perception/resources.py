"""Finds the files that ship with the package."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError

DEFAULT_MODEL = "models/default.safetensors"
SEGMENTER = "models/segmenter.safetensors"
JOINER = "models/joiner.safetensors"
WHOLENESS = "models/wholeness.safetensors"
GRASP_SCORER = "models/grasps.safetensors"
DEFAULT_PRIOR = "config/part_prior.yaml"
CHECK_SCANS = "config/check_scans.npz"
DEMO_SCENE = "config/demo_scene.npz"
DEMO_FRAME = "config/demo_frame.npz"


def shipped(relative: str) -> Path:
    """A file in the checkout, or in the `share` folder where pip and colcon install it."""
    package = Path(__file__).resolve().parent
    roots = [package.parent, *(prefix / "share" / package.name for prefix in package.parents)]
    for root in roots:
        if (root / relative).is_file():
            return root / relative
    raise DccError(f"{relative} is missing from this installation; reinstall dcc_perception")


def demo_objects() -> dict[str, Floats]:
    """The generated scene's objects by class, in metres with z up."""
    with np.load(shipped(DEMO_SCENE)) as scene:
        points, instance = scene["points"], scene["instance"]
        return {str(name): points[instance == number] for number, name in enumerate(scene["names"], 1)}


def check_scans() -> list[tuple[str, Floats, Floats]]:
    """Generated scans of every shipped class and of clutter, with z up: the name, points and viewpoint."""
    with np.load(shipped(CHECK_SCANS)) as stored:
        clouds = np.split(stored["points"].astype(np.float32), stored["offsets"][1:-1])
        return list(zip(stored["names"].tolist(), clouds, stored["viewpoints"], strict=True))


def demo_frame() -> dict[str, Any]:
    """A generated camera frame. Also each pixel's object, as `generated`, and their `names`."""
    path = shipped(DEMO_FRAME)
    return dict(np.load(path), colour=np.asarray(Image.open(path.with_suffix(".jpg"))))
