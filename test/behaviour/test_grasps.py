"""Grasps that are planned from one object's cloud, tried on its true shape."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dcc_perception.grasping import with_grasps
from test.behaviour.gripper import holds, struck, swept
from test.behaviour.things import UP, around, block, bottle, can, cylinder, mug, ring, scan, shown, vessel

BRUSH = 0.002  # metres; a scan's noise is a third of this
STRAYS = 5  # more points than this in the gripper's way are a surface


def offered(recognizer, points, camera, **options):
    result = with_grasps(recognizer.recognize(points, UP, camera), points, UP, camera, **options)
    return result.grasps


def test_offered_grasps_hold_on_the_side_that_was_hidden_too(recognizer):
    rng, good = np.random.default_rng(0), []
    # Of a carton's corner, one view hardly shows whether the fingers can get round what is behind it.
    cartons = [block(*rng.uniform((0.1, 0.04, 0.08), (0.16, 0.12, 0.2))) for _ in range(160)]
    for each in [*cartons, *[can(), bottle(), vessel(0.04, 0.055, 0.08)] * 20]:
        thing, points, camera = shown(each, rng)
        # As docs/results.md advises for a grip with so little friction.
        for grasp in offered(recognizer, points, camera, min_grasp_chance=0.9):
            good.append(thing.distance(swept(grasp)).min() > -BRUSH and holds(grasp, thing))
    assert len(good) >= 10 and np.mean(good) >= 0.85


def low_things():
    plates = [vessel(0.065, height, 0.11) for height in (0.02, 0.025, 0.03)]
    screwdriver = (cylinder(0.012, 0.1) | cylinder(0.003, 0.21)).laid_down()
    return [
        *plates,
        vessel(0.04, 0.045, 0.08),
        screwdriver,
        cylinder(0.006, 0.14).laid_down(),
        can(height=0.04),
    ]


@pytest.mark.parametrize(("slope", "is_given"), [(0, False), (0, True), (15, True)])
def test_the_gripper_stays_above_the_table(recognizer, slope, is_given):
    rng, lowest = np.random.default_rng(0), []
    normal = Rotation.from_euler("x", slope, degrees=True).apply(UP)
    for each in low_things() * 2:
        camera = around(rng.uniform(0, 360))
        points = scan(each.turned("z", rng.uniform(0, 360)).turned("x", slope), camera, rng)
        grasps = offered(recognizer, points, camera, table=(normal, 0.0) if is_given else None)
        lowest += [(swept(grasp) @ normal).min() for grasp in grasps]
    assert len(lowest) >= 4 and min(lowest) > -BRUSH


def pail_and_its_raised_bail(wire):
    pail = vessel(0.05, 0.09, 0.06)
    hoop = ring(0.06, wire).at(z=-wire / 2).turned("x", 90).at(z=0.09)
    return pail, pail | (hoop - block(1, 1, 0.085))


def cup_and_its_broad_handle():
    cup = vessel(0.03, 0.09)
    strap = (cylinder(0.027, 0.018) - cylinder(0.02, 0.018)).at(z=-0.009).turned("x", 90).at(0.033, 0, 0.045)
    return cup, cup | (strap - cylinder(0.028, 0.09))


def test_the_gripper_goes_round_the_objects_other_parts(recognizer):
    rng, blocked = np.random.default_rng(0), []
    two_handled = mug(0.03, 0.09) | mug(0.03, 0.09).turned("z", 180)
    for each in [pail_and_its_raised_bail(0.008)[1], two_handled] * 6:
        _, points, camera = shown(each, rng)
        blocked += [struck(grasp, points) > STRAYS for grasp in offered(recognizer, points, camera)]
    assert len(blocked) >= 10 and np.mean(blocked) <= 0.1


@pytest.mark.parametrize(
    ("before", "after"),
    [pail_and_its_raised_bail(0.004), cup_and_its_broad_handle()],
    ids=["a bail in the palm's way", "a handle in a finger's way"],
)
def test_a_grasp_is_not_kept_once_a_part_shows_in_its_way(recognizer, before, after):
    rng, kept = np.random.default_rng(0), []
    for _ in range(4):
        camera = around(0, height=rng.uniform(0.3, 0.6))
        previous = offered(recognizer, scan(before, camera, rng), camera)
        for degrees in range(0, 180, 30):
            points = scan(after.turned("z", degrees - 90), camera, rng)
            if blocked := [grasp for grasp in previous if struck(grasp, points) > STRAYS]:
                now = {(*grasp.position,) for grasp in offered(recognizer, points, camera, previous=previous)}
                kept += [(*grasp.position,) in now for grasp in blocked]
    assert len(kept) >= 4 and np.mean(kept) <= 0.15
