import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from dcc_perception import DccError, Perception
from dcc_perception.blas import one_blas_thread
from dcc_perception.grasping import with_grasps
from dcc_perception.resources import demo_frame
from dcc_perception.segmentation.tabletop import segment_cloud, segment_depth

INTRINSICS = np.array([[525.0, 0, 319.5], [0, 525, 239.5], [0, 0, 1]])


def threads():
    """The fewest, since a library that was loaded after our first call is none of ours."""
    return min(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")


@pytest.fixture(autouse=True)
def a_program_with_two_threads():
    with threadpool_limits(2, user_api="blas"):
        if not any(each["user_api"] == "blas" for each in threadpool_info()) or threads() != 2:
            pytest.skip("numpy's BLAS has no thread pool")
        yield


class Witness:
    """An array that notes how many threads there were when it was read."""

    def __init__(self, array):
        self.array, self.seen = array, set()

    def __array__(self, dtype=None, copy=None):
        self.seen.add(threads())
        return np.asarray(self.array, dtype)


@pytest.mark.parametrize(
    "call",
    [
        lambda recognizer, points: recognizer.recognize(points),
        lambda recognizer, points: recognizer.recognize_many([points]),
        lambda recognizer, points: recognizer.explain(points),
        lambda recognizer, points: with_grasps(recognizer.recognize(points.array), points),
    ],
    ids=["recognize", "recognize_many", "explain", "with_grasps"],
)
def test_an_object_gets_one_thread_and_the_program_keeps_its_own(call, recognizer, mug):
    call(recognizer, points := Witness(mug))
    assert (points.seen, threads()) == ({1}, 2)


def test_so_does_a_frame(recognizer):
    Perception(recognizer=recognizer).step(depth := Witness(demo_frame()["depth"]), INTRINSICS)
    assert (depth.seen, threads()) == ({1}, 2)


def test_the_program_keeps_its_threads_when_segmenting_fails():
    seen = []

    def broken(_):
        seen.append(threads())
        raise DccError("broken")

    wall = np.dstack(
        [*np.meshgrid(np.linspace(-0.4, 0.4, 64), np.linspace(-0.3, 0.3, 48)), np.ones((48, 64))]
    )
    with pytest.raises(DccError, match="broken"):
        segment_depth(np.ones((480, 640)), INTRINSICS, runner=broken)
    with pytest.raises(DccError, match="broken"):
        segment_cloud(wall, runner=broken)
    assert (seen, threads()) == ([1, 1], 2)


def test_two_cameras_calls_may_end_in_the_order_that_they_began():
    first, second = one_blas_thread(), one_blas_thread()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert threads() == 2
