"""Reads whole RGB-D frames with masks: their objects, and patches of their bare table."""

from collections.abc import Iterator, Mapping
from math import log
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

from dcc_perception.arrays import Colours, Floats
from dcc_perception.geometry.points import MIN_POINTS
from dcc_perception.results import UNKNOWN
from training.datasets.real import Example

Frame = dict[str, Any]  # its file's arrays, its `name`, and its `colour` if that was asked for

_PATCHES, _PATCH_PIXELS = 6, (24, 160)  # in each frame; the least and most on a side
_TABLE_THICKNESS, _MIN_TABLE_SHARE = 0.02, 0.8


def frame_points(frame: Mapping[str, Any]) -> Floats:
    """The frame as an organised cloud, with NaN where there is no depth."""
    depth = np.where(frame["depth"] > 0, frame["depth"] * frame["depth_scale"], np.nan)
    rows, columns = np.indices(depth.shape)
    rays = np.stack([columns, rows, np.ones_like(rows)], axis=-1) @ np.linalg.inv(frame["K"]).T
    return (rays * depth[..., None]).reshape(-1, 3).astype(np.float32)


def read_colour(path: Path) -> Colours:
    """The picture beside a frame's file, `[height, width, 3]`."""
    return np.asarray(Image.open(path.with_suffix(".jpg")).convert("RGB"))


def frames_in(folder: Path, split: str, *, colour: bool = False) -> Iterator[Frame]:
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as file:
            if file["split"] == split:
                yield dict(file, name=path.stem, colour=read_colour(path) if colour else None)


def read_desks(folder: Path, split: str, *, unscored: bool = False) -> Iterator[Example]:
    """Each scored object, cut out by the data set's own mask."""
    for frame in frames_in(folder, split):
        name, points = frame["name"], frame_points(frame)
        masks = frame["instance_mask"].ravel() * np.isfinite(points[:, 0])
        facts = (frame[key].tolist() for key in ("instance_id", "expected", "instance", "class_name"))
        for number, expected, owner, kind in zip(*facts, strict=True):
            own = points[masks == number]
            if (expected or unscored) and len(own) >= MIN_POINTS:
                yield Example(
                    f"{name}/{number}", expected, owner, own, frame["up"], np.zeros(3), class_name=kind
                )


def read_bare_patches(folder: Path, split: str) -> Iterator[Example]:
    """Rectangles and ellipses of table that touch no object's mask, as a false detection would give."""
    rng = np.random.default_rng(0)
    for frame in frames_in(folder, split):
        name = frame["name"]
        free = ~ndimage.binary_dilation(frame["instance_mask"] > 0, iterations=5)
        points = frame_points(frame).reshape(*free.shape, 3)
        heights = points @ frame["up"]
        table = np.abs(heights - np.nanmedian(heights[free])) < _TABLE_THICKNESS
        found = 0
        for _ in range(20 * _PATCHES):
            sides = np.exp(rng.uniform(log(_PATCH_PIXELS[0]), log(_PATCH_PIXELS[1]), 2)).astype(int)
            top, left = rng.integers(0, free.shape - sides)
            window = np.s_[top : top + sides[0], left : left + sides[1]]
            if found < _PATCHES and free[window].all() and table[window].mean() > _MIN_TABLE_SHARE:
                down, across = np.indices(tuple(sides)) / sides[:, None, None] - 0.5
                inside = table[window] & ((np.hypot(down, across) < 0.5) | bool(found % 2))
                yield Example(
                    f"{name}/{found}", UNKNOWN, name, points[window][inside], frame["up"], np.zeros(3)
                )
                found += 1
