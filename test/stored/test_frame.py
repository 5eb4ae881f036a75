"""Loose frames as `dcc predict` first took them. They must keep opening, so never write them again."""

from pathlib import Path

import numpy as np
import pytest

from dcc_perception.inputs.frame_files import read_frame

STORED = Path(__file__).with_name("frame")
PIXELS = np.arange(12).reshape(3, 4)
IMAGES = {"depth": 3000 + 100 * PIXELS, "colour": np.arange(36).reshape(3, 4, 3), "mask": PIXELS % 3}
MATRIX, FOUR = [5, 0, 2, 0, 6, 1.5, 0, 0, 1], [5, 6, 2, 1.5]


def assert_whole(frame):
    assert all(np.array_equal(frame[name], image) for name, image in IMAGES.items())
    assert np.ravel(frame["intrinsics"]).tolist() in (MATRIX, FOUR)


def test_an_npz_frame_opens_whole():
    frame = read_frame(STORED / "frame.npz", None, None, None)
    assert_whole(frame)
    assert frame["depth_scale"] == 0.0002


@pytest.mark.parametrize("intrinsics", ["matrix.txt", "named.json", "calibration.yaml"])
def test_images_open_whole_with_each_kind_of_intrinsics(intrinsics):
    companions = STORED / "colour.png", STORED / "mask.png"
    assert_whole(read_frame(STORED / "depth.png", str(STORED / intrinsics), *companions))
