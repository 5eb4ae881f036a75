from threading import Timer
from time import monotonic

import numpy as np
import pytest

from dcc_perception.inputs.envelope import Messages, enclose
from dcc_perception.stream.locator import Locator
from dcc_perception.stream.settings import Settings
from test.messages import CAMERA_AT, CAMERA_TURN, OPTICAL, UP, cloud, imu, tf, xyz

CAMERA_UP = CAMERA_TURN.inv().apply(UP)


def shot(seconds=1.0, frame=OPTICAL, topic="objects"):
    return Messages(enclose(topic, cloud([], seconds, frame), 0), 0)


def test_tf_gives_gravity_and_the_sensor_frame_gives_the_viewpoint():
    locator = Locator(Settings(sensor_frame=OPTICAL))
    locator.add_transforms(tf(), static=True)
    assert np.allclose(locator.locate(shot(frame=OPTICAL)).up, CAMERA_UP)
    assert np.allclose(locator.locate(shot(frame="base_link")).viewpoint, CAMERA_AT)


def test_with_no_transform_there_is_no_gravity_and_no_wait():
    placement = Locator(Settings()).wait_for(shot(frame=OPTICAL), deadline=float("inf"))
    assert placement.up is None and placement.viewpoint.tolist() == [0, 0, 0]
    assert OPTICAL in placement.warnings[0] and "base_link" in placement.warnings[0]


def test_only_an_optical_frame_implies_a_viewpoint():
    assert Locator(Settings()).locate(shot(frame="base_link")).viewpoint is None


def test_a_late_transform_is_waited_for_until_the_deadline():
    locator = Locator(Settings())
    locator.add_transforms(tf(1.0), static=False)
    assert locator.wait_for(shot(1.035, OPTICAL), monotonic() + 0.01).up is None
    Timer(0.05, locator.add_transforms, [tf(1.05)], {"static": False}).start()
    assert np.allclose(locator.wait_for(shot(1.035, OPTICAL), monotonic() + 30).up, CAMERA_UP)


@pytest.mark.parametrize("oriented", [False, True])
def test_an_imu_in_its_own_frame_gives_gravity_until_it_falls_silent(oriented):
    locator = Locator(Settings(imu_topic="imu"))
    locator.add_transforms(tf(), static=True)
    if oriented:
        locator.add_imu(imu((30, 0, 0), 1.0, OPTICAL, orientation=xyz("Quaternion", CAMERA_TURN.as_quat())))
    else:
        locator.add_imu(imu((0, 0, 9.8), 1.0, "base_link"))
    up = locator.locate(shot(1.01, OPTICAL)).up
    assert np.allclose(up / np.linalg.norm(up), CAMERA_UP)
    assert locator.locate(shot(3, OPTICAL)).up is None


def test_two_robots_with_the_same_frame_names_keep_their_own_tf():
    locator = Locator(Settings(topics=("/a/objects", "/b/objects")))
    locator.add_transforms(tf(), static=True, namespace="/a")
    locator.add_transforms(tf(turn=CAMERA_TURN.identity()), static=True, namespace="/b")
    first, second = (locator.locate(shot(topic=f"/{robot}/objects")) for robot in "ab")
    assert np.allclose(first.up, CAMERA_UP) and np.allclose(second.up, UP)
    assert first.fixed_frame != second.fixed_frame


def test_the_fixed_frame_is_odom_and_not_the_map_that_jumps():
    locator = Locator(Settings())
    for parent, child in (("map", "odom"), ("odom", "base_link"), ("base_link", OPTICAL)):
        locator.add_transforms(tf(1, parent, child, (1, 0, 0), CAMERA_TURN.identity()), static=False)
    placement = locator.locate(shot())
    assert placement.fixed_frame == "/odom" and placement.to_fixed[0, 3] == 2
