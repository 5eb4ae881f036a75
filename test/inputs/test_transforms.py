import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dcc_perception.inputs.transforms import MAX_FRAMES, SECOND, NoTransformError, TransformBuffer
from test.messages import tf


def yaw(degrees):
    return Rotation.from_euler("z", degrees, degrees=True)


@pytest.fixture
def tree():
    """An arm that swings a quarter turn from 10 s to 11 s, with a camera 1 m along it."""
    buffer = TransformBuffer()
    buffer.add(tf(0, "arm", "camera", (1, 0, 0), yaw(0)).transforms, static=True)
    buffer.add(tf(0, "/base", "/table", (0, 0, 1), yaw(0)).transforms, static=True)
    for seconds, degrees in ((11, 90), (10, 0)):
        buffer.add(tf(seconds, "base", "arm", (0, 0, seconds - 10), yaw(degrees)).transforms, static=False)
    return buffer


def test_a_lookup_interpolates_and_crosses_branches(tree):
    assert np.allclose(tree.lookup("table", "camera", int(10.5 * SECOND))[:3, 3], (0.5**0.5, 0.5**0.5, -0.5))
    assert np.allclose(tree.lookup("base", "camera", 0)[:3, 3], (0, 1, 1))
    assert np.allclose(tree.lookup("camera", "arm", 99 * SECOND)[:3, 3], (-1, 0, 0))


@pytest.mark.parametrize(
    ("frame", "seconds", "may_arrive"),
    [("camera", 11.035, True), ("camera", 99, False), ("nowhere", 10.5, False)],
)
def test_a_failed_lookup_says_whether_waiting_can_help(tree, frame, seconds, may_arrive):
    with pytest.raises(NoTransformError) as caught:
        tree.lookup("base", frame, int(seconds * SECOND))
    assert caught.value.may_arrive == may_arrive


def test_static_transforms_survive_a_jump_back_in_time(tree):
    tree.add(tf(2, "base", "arm", (0, 0, 0), yaw(180)).transforms, static=False)
    assert np.allclose(tree.lookup("base", "camera", 2 * SECOND)[:3, 3], (-1, 0, 0))


def test_loops_and_invalid_transforms_do_no_harm(tree):
    tree.add(tf(0, "a", "b").transforms + tf(0, "b", "a").transforms, static=True)
    tree.add(tf(0, "arm", "camera", (np.nan, 0, 0)).transforms, static=True)
    with pytest.raises(NoTransformError, match="not connected"):
        tree.lookup("base", "a", 0)
    assert np.allclose(tree.lookup("arm", "camera", 0)[:3, 3], (1, 0, 0))


def test_a_new_parent_is_not_interpolated_across(tree):
    tree.add(tf(12, "table", "arm", (5, 5, 5), yaw(0)).transforms, static=False)
    assert np.allclose(tree.lookup("base", "camera", int(11.8 * SECOND))[:3, 3], (0, 1, 1))
    assert np.allclose(tree.lookup("base", "camera", 12 * SECOND)[:3, 3], (6, 5, 6))


@pytest.mark.parametrize("static", [False, True])
def test_old_frames_make_room_for_a_new_camera_and_those_in_use_stay(tree, static):
    links = tf(11, "base", "tag").transforms
    for number in range(MAX_FRAMES + 100):
        links[0].child_frame_id, links[0].header.stamp.sec = f"tag_{number}", 11 + number // 100
        tree.add(links, static=static)
        if number % 500 == 0:
            tree.lookup("base", "table", 0)
    tree.add(tf(120, "base", "late", (2, 0, 0), yaw(0)).transforms, static=static)
    assert np.allclose(tree.lookup("table", "late", 0)[:3, 3], (2, 0, -1))
    with pytest.raises(NoTransformError, match="never seen 'tag_0'"):
        tree.lookup("base", "tag_0", 0)


def slide(buffer, *samples):
    for seconds, x in samples:
        buffer.add(tf(seconds, "base", "arm", (x, 0, 0), yaw(0)).transforms, static=False)
    return lambda seconds: buffer.lookup("base", "arm", round(seconds * SECOND))[0, 3]


@pytest.mark.parametrize("late", [[18.5], [0.5], [18.5, 18.6, 18.7, 18.8]])
def test_late_samples_are_inserted_and_cost_no_history(late):
    x_at = slide(TransformBuffer(), (18, 0), (19.9, 0), (20, 1), *((at, 7) for at in late), (20.1, 0))
    assert (x_at(20), x_at(19.95)) == pytest.approx((1, 0.5))
    assert x_at(18.5) == (7 if late[0] > 10 else 0)


@pytest.mark.parametrize("start", [1, 17])
def test_after_a_restart_the_old_samples_never_count(start):
    buffer = TransformBuffer()
    slide(buffer, *((16.05 + step / 10, 9) for step in range(40)), (start, 0), (start + 0.1, 0))
    for step in range(2, 45):
        assert slide(buffer, (start + step / 10, 0))(start + step / 10 - 0.05) == 0


@pytest.mark.parametrize("static", [False, True])
def test_a_frame_with_two_parents_is_named_with_both(static):
    buffer = TransformBuffer()
    for parent in ("base", "camera_link", "camera_link"):
        buffer.add(tf(1, parent, "optical").transforms, static=static)
    with pytest.raises(NoTransformError, match="'optical' is given two parents, 'base' and 'camera_link'"):
        buffer.lookup("base", "optical", SECOND)
