"""Each safety check by itself, where no other would hide its loss."""

from dataclasses import replace

import numpy as np
import pytest

from dcc_perception.camera import CameraPose
from dcc_perception.grasping import Gripper, with_grasps
from dcc_perception.grasping.obstacles import Clearance, Obstacles
from dcc_perception.grasping.searches import Search
from dcc_perception.results import Grasp
from dcc_perception.segment import Segment
from test.behaviour.things import UP, around, bottle, can, scan

FROM_ABOVE = Grasp((0, 0, 0), (1, 0, 0, 0), 0.08, 1, 1, None)
CAMERA = around(0)


def allows(points, owner, viewpoint=None):
    obstacles = Obstacles(np.array(points).T, np.full(len(points), owner), viewpoint, is_dense=True)
    return Clearance(obstacles, 0, None).allows([FROM_ABOVE], Gripper())[0]


def patch(*middle):
    return middle + np.random.default_rng(0).uniform(-0.002, 0.002, (20, 3))


def test_the_fingers_close_on_the_object_and_on_nothing_else():
    assert allows(patch(0, 0, 0.02), 0) and not allows(patch(0, 0, 0.02), 1)


@pytest.mark.parametrize(("side", "is_clear"), [(1, False), (-1, True)])
def test_what_a_neighbour_hides_is_solid(side, is_clear):
    assert allows(patch(0.1 * side, 0.045, 0.02), 1, np.array([0.6, 0.045, 0.02])) == is_clear


def test_no_grasp_comes_near_fingers_that_lie_on_the_object(recognizer):
    points = scan(bottle(), CAMERA, np.random.default_rng(0))
    result = recognizer.recognize(points, UP, CAMERA)
    body, *others = result.parts
    held = points[np.concatenate([part.rows for part in others])]

    def nearest(name):
        touched = replace(result, parts=(body, *(replace(part, name=name) for part in others)))
        grasps = with_grasps(touched, points, UP, CAMERA).grasps
        return min(np.linalg.norm(held - grasp.position, axis=1).min() for grasp in grasps)

    assert nearest("cap") < 0.03 and nearest("limb") > 0.045


def test_a_search_no_longer_stands_once_the_thing_may_have_a_blade(recognizer):
    points = scan(can(), CAMERA, np.random.default_rng(0))
    found = with_grasps(recognizer.recognize(points, UP, CAMERA), points, UP, CAMERA)
    segment = Segment(1, slice(None), points, "", 0.0, CameraPose(), np.eye(4)).measured()
    search = Search(segment, found)
    assert search.standing(segment, found, lambda: found).grasps == found.grasps != ()
    assert search.standing(segment, replace(found, missing_parts=("blade",)), lambda: found) is None
