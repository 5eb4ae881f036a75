from threading import Timer
from time import monotonic

import numpy as np
import pytest

from dcc_perception.stream.poses import PoseSource
from dcc_perception.stream.settings import Settings
from test.messages import CAMERA_AT, CAMERA_TURN, OPTICAL, UP, header, imu, tf, xyz

CAMERA_UP = CAMERA_TURN.inv().apply(UP)


def test_tf_gives_gravity_and_the_sensor_frame_gives_the_viewpoint():
    poses = PoseSource(Settings(sensor_frame=OPTICAL))
    poses.add_transforms(tf(), static=True)
    assert np.allclose(poses.lookup(header(frame=OPTICAL)).up, CAMERA_UP)
    assert np.allclose(poses.lookup(header(frame="base_link")).viewpoint, CAMERA_AT)


def test_with_no_transform_there_is_no_gravity_and_no_wait():
    pose = PoseSource(Settings()).wait_for(header(frame=OPTICAL), deadline=float("inf"))
    assert pose.up is None and pose.viewpoint.tolist() == [0, 0, 0]
    assert OPTICAL in pose.problems[0] and "base_link" in pose.problems[0]


def test_only_an_optical_frame_implies_a_viewpoint():
    assert PoseSource(Settings()).lookup(header(frame="base_link")).viewpoint is None


def test_a_late_transform_is_waited_for_until_the_deadline():
    poses = PoseSource(Settings())
    poses.add_transforms(tf(1.0), static=False)
    assert poses.wait_for(header(1.035, OPTICAL), monotonic() + 0.01).up is None
    Timer(0.05, poses.add_transforms, [tf(1.05)], {"static": False}).start()
    assert np.allclose(poses.wait_for(header(1.035, OPTICAL), monotonic() + 30).up, CAMERA_UP)


@pytest.mark.parametrize("oriented", [False, True])
def test_an_imu_in_its_own_frame_gives_gravity_until_it_falls_silent(oriented):
    poses = PoseSource(Settings(imu_topic="imu"))
    poses.add_transforms(tf(), static=True)
    if oriented:
        poses.add_imu(imu((30, 0, 0), 1.0, OPTICAL, orientation=xyz("Quaternion", CAMERA_TURN.as_quat())))
    else:
        poses.add_imu(imu((0, 0, 9.8), 1.0, "base_link"))
    up = poses.lookup(header(1.01, OPTICAL)).up
    assert np.allclose(up / np.linalg.norm(up), CAMERA_UP)
    assert poses.lookup(header(3, OPTICAL)).up is None
