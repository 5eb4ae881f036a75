import numpy as np
import pytest

from dcc_perception.perception import Perception
from dcc_perception.segmentation.tabletop import segment_depth
from test.behaviour.things import block, bottle, can, cylinder, mug, ring, vessel
from test.segmentation.desk import view


def test_an_open_laptop_is_one_object():
    rng, overlaps = np.random.default_rng(0), []
    for _ in range(8):
        thickness, gap = (
            rng.uniform(0.012, 0.02),
            rng.uniform(0.006, 0.01),
        )  # the hinge holds the halves apart
        screen = (
            block(0.008, 0.32, 0.21).turned("y", rng.uniform(5, 25)).at(0.11 + gap, 0, 0.6 * thickness + gap)
        )
        laptop = (block(0.22, 0.32, thickness) | screen).turned("z", rng.uniform(-30, 30)).at(0.7)
        seen = view(laptop, size=(240, 320))
        found = segment_depth(seen.depth, seen.intrinsics, 1.0, colour=seen.colour)
        overlaps += seen.overlaps(found.ids)
    assert np.mean(np.greater(overlaps, 0.8)) >= 0.75, overlaps


def screwdriver():
    return (cylinder(0.014, 0.1) | cylinder(0.003, 0.26)).laid_down()


def goblet():
    return cylinder(0.035, 0.004) | cylinder(0.004, 0.1) | vessel(0.02, 0.09, 0.042).at(z=0.1)


def whole_share(thing, views, *, colour):
    """Of the views in which one segment has nearly all of it from end to end, and there is no other."""
    rng, whole = np.random.default_rng(0), []
    for _ in range(views):
        placed = thing.turned("z", rng.uniform(0, 360)).at(rng.uniform(0.55, 0.75), rng.uniform(-0.15, 0.15))
        seen = view(placed, size=(240, 320), tilt=rng.uniform(0.6, 0.9))
        ids = segment_depth(seen.depth, seen.intrinsics, colour=seen.colour if colour else None).ids
        own, cut = seen.points[seen.truth == 1], seen.points[(ids == 1) & (seen.truth == 1)]
        whole.append(
            ids.max() == 1 and len(cut) > 0 and (np.ptp(cut, axis=0) > np.ptp(own, axis=0) - 0.015).all()
        )
    return np.mean(whole)


@pytest.mark.parametrize("make", [mug, bottle, goblet, screwdriver])
def test_handles_necks_stems_and_shafts_stay_with_their_objects(make):
    assert whole_share(make(), 10, colour=True) >= 0.8


@pytest.mark.parametrize("colour", [False, True])
def test_a_bins_walls_and_a_grippers_fingers_are_no_objects(colour):
    crate = block(0.3, 0.4, 0.1) - block(0.29, 0.39, 0.1).at(z=0.005)
    fingers = [block(0.12, 0.015, 0.02).turned("y", 30).at(0.06, y, 0.5) for y in (-0.04, 0.04)]
    things = [can().at(0.68, 0.08, 0.005), ring(0, 0.07).at(0.7, -0.08, 0.005)]
    seen = view(*things, crate.at(0.65), *fingers, size=(240, 320))
    ids = segment_depth(seen.depth, seen.intrinsics, colour=seen.colour if colour else None).ids
    *found, walls, left, right = seen.overlaps(ids)
    assert ids.max() == 2 and min(found) > 0.8 and max(walls, left, right) < 0.02


def test_a_tall_thing_with_no_depth_behind_it_is_no_arm():
    found = []
    for y in np.linspace(-0.3, 0.3, 5):
        seen = view(bottle().at(0.8, y), size=(240, 320), tilt=0.8)
        depth = seen.depth * ((seen.depth < 1) | (seen.truth > 0))
        found += seen._replace(depth=depth).overlaps(segment_depth(depth, seen.intrinsics).ids)
    assert min(found) > 0.8


def test_a_printed_bar_that_could_be_a_flat_knife_gets_no_grasp_and_no_sure_name(recognizer):
    seen = view(can().at(0.6, -0.1))
    seen.colour[345:356, 140:260] //= 3
    scene = Perception(recognizer=recognizer).step(
        seen.depth, seen.intrinsics, depth_scale=1, colour=seen.colour
    )
    real, *others = scene.objects
    assert real.label == "can" and real.grasps
    assert not any(
        any(part.grasps for part in each.parts) or (each.label != "unknown" and each.confidence > 0.8)
        for each in others
    )
