"""A gripper file as first written. It must keep opening, so never write it again."""

from dataclasses import asdict
from pathlib import Path

import pytest

from dcc_perception.grasping.gripper import load_gripper


def test_a_gripper_file_keeps_every_measure():
    gripper = load_gripper(Path(__file__).with_name("gripper") / "gripper.yaml")
    fingers = {"finger_breadth": 0.027, "finger_thickness": 0.032, "finger_length": 0.06, "tip": 0}
    palm = {"palm_breadth": 0.075, "palm_span": 0.21, "palm_length": 0.115}
    assert asdict(gripper) == pytest.approx({"opening": 0.14, **fingers, **palm})
