"""Parts are given, so that these do not depend on the recognition model."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from dcc_perception.errors import DccError
from dcc_perception.geometry.boxes import Cloud, fit_box
from dcc_perception.geometry.poses import matrix_of, moved
from dcc_perception.grasping import Gripper, outline, with_grasps
from dcc_perception.grasping.candidates import Query, candidates
from dcc_perception.grasping.gripper import PRESETS
from dcc_perception.grasping.parts import likings
from dcc_perception.grasping.planner import Planner, Request, around, sites
from dcc_perception.motion import Motion
from dcc_perception.recognition.labelling.whole_box import whole_boxes
from dcc_perception.results import Grasp, Part, Recognition
from test.grasping.views import scanned
from training.grasps.oracle import GraspOracle
from training.measures.grasps import is_in_the_way
from training.shapes.mesh import arc, box, cushion, cylinder, lathe, tube
from training.shapes.shape import PARTS, Shape
from training.worlds.world import Body, Kind, scenery

UP, CAMERA = np.array([0.0, 0, 1]), np.array([0.05, -0.55, 0.45])
TABLE = (UP, 0.0)
TAGS = {"handle": ("grasp",), "body": ("contain", "grasp"), "container": ("contain",), "blade": ("cut",)}
CUP = lathe([(0, 0), (0.045, 0), (0.045, 0.1), (0.041, 0.1), (0.041, 0.005), (0, 0.005)])
SHAPES = {
    "can": Shape().add("body", cylinder(0.03, 0.12)),
    "ball": Shape().add("lump", cushion(0.065, 0.065, 0.065)),
    "crate": Shape().add("lump", box(0.14, 0.12, 0.11)),
    "hand": Shape().add("limb", box(0.1, 0.07, 0.04)),
    "mug": Shape()
    .add("container", CUP)
    .add("handle", tube(arc(0.035, 0.032, -90, 90), 0.006).at(0.045, 0, 0.05)),
    "knife": Shape()
    .add("handle", box(0.11, 0.022, 0.016).at(x=-0.055))
    .add("blade", box(0.09, 0.025, 0.002).at(0.045, 0, 0.007)),
}


def seen(name, seed=0):
    """A noisy view of the shape, and its true parts as a recognition."""
    shape = SHAPES[name]
    points, labels = scanned(
        shape, CAMERA, np.arange(-0.15, 0.15, 0.0015), np.arange(-0.08, 0.3, 0.0022), 0.0008, seed
    )
    parts = []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        centre, tight = tuple(points[rows].mean(axis=0)), fit_box(points[rows].T, np.zeros(3))
        parts.append(Part(PARTS[label], len(rows), 0.95, TAGS.get(PARTS[label], ()), centre, tight, rows))
    parts.sort(key=lambda part: -part.points)
    sides = np.ptp(shape.vertices, axis=0)[None]
    (whole,) = whole_boxes([Cloud(points.T, np.zeros(3), UP)], sides, np.zeros((1, 3)), [CAMERA])
    result = Recognition(name, 0.95, {}, labels, PARTS, len(points), True, tuple(parts), whole_box=whole)
    return result, points


def planned(name, **options):
    return with_grasps(*seen(name), UP, CAMERA, **options)


def true_chance(name, grasp, gripper=PRESETS["default"]):
    oracle = GraspOracle(
        [Body(name, Kind.OBJECT, SHAPES[name]), scenery("table", box(9, 9, 0.01).at(z=-0.01))]
    )
    frame = Rotation.from_quat(grasp.quaternion).as_matrix().T
    return oracle.chances(gripper, frame[None], np.array([grasp.position]), np.array([grasp.width]))[0]


def grasps_by_part(name, seed=0, **options):
    result = with_grasps(*seen(name, seed), UP, CAMERA, **options)
    return {part.name: part.grasps for part in result.parts}


@pytest.mark.parametrize("table", [None, TABLE])
@pytest.mark.parametrize(
    ("name", "part"), [("can", "body"), ("mug", "handle"), ("mug", "container"), ("knife", "handle")]
)
def test_the_best_grasp_holds_on_the_whole_mesh(name, part, table):
    grasps = grasps_by_part(name, table=table)[part]
    assert true_chance(name, grasps[0]) > 0.6 and all(grasp.part == part for grasp in grasps)
    assert [grasp.score for grasp in grasps] == sorted((grasp.score for grasp in grasps), reverse=True)


@pytest.mark.parametrize("gripper", PRESETS)
@pytest.mark.parametrize("name", ["can", "ball", "mug"])
def test_each_grippers_grasps_hold_and_clear_its_own_shape(name, gripper):
    grasps, points = planned(name, gripper=gripper, table=TABLE).grasps, seen(name)[1]
    assert true_chance(name, grasps[0], PRESETS[gripper]) > 0.6
    assert not any(is_in_the_way(points, grasp, PRESETS[gripper]) for grasp in grasps)


def test_a_broad_palm_rules_out_what_a_slim_one_may_reach():
    x, z = np.meshgrid(np.arange(-0.3, 0.3, 0.004), np.arange(0, 0.4, 0.004))
    walls = [np.stack([x, np.full_like(x, y), z], axis=-1).reshape(-1, 3) for y in (-0.08, 0.08)]
    shaft = np.concatenate([*walls, *(wall[:, [1, 0, 2]] for wall in walls)])
    slim, broad = (
        with_grasps(*seen("can"), UP, neighbours=shaft, gripper=name) for name in ("", "franka_hand")
    )
    assert slim.grasps and (broad.grasps, broad.no_grasp) == ((), "blocked")


def test_the_handle_comes_first_though_the_rim_would_hold():
    grasps = planned("mug", table=TABLE).grasps
    assert grasps[0].part == "handle" and "container" in {grasp.part for grasp in grasps}


def test_min_grasp_chance_trades_caution_for_coverage():
    bold, usual, timid = (planned("can", min_grasp_chance=least) for least in (0, 0.6, 1))
    assert bold.grasps and all(grasp.chance >= 0.6 for grasp in usual.grasps) and usual.no_grasp is None
    assert (timid.grasps, timid.no_grasp) == ((), "unsure")


@pytest.mark.parametrize(("name", "reason"), [("crate", "too wide"), ("hand", "blocked")])
def test_an_object_says_why_it_has_none(name, reason):
    assert planned(name).to_json().items() >= {"no_grasp": reason}.items() and not planned(name).grasps


def test_a_knife_with_only_its_blade_in_view_is_sharp():
    result, points = seen("knife")
    parts = tuple(replace(part, name="blade") for part in result.parts)
    assert with_grasps(replace(result, parts=parts), points, UP, CAMERA).no_grasp == "sharp"


def test_the_judge_refuses_bad_grasps():
    side = Grasp(
        (0, 0.015, 0.06), Rotation.from_matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]]).as_quat(), 0.08, 1, 1, None
    )
    assert true_chance("can", side) > 0.8
    assert true_chance("can", replace(side, width=0.05)) == 0
    for position in ((0, 0.015, 0.005), (0, 0.015, 0.2), (0, -0.024, 0.06)):  # the table; air; a wedge
        assert true_chance("can", replace(side, position=position)) < 0.1


def test_a_blade_has_no_grasp_and_fingers_keep_away_from_it():
    grasps = grasps_by_part("knife")
    result, points = seen("knife")
    fingers = [
        np.linspace(*ends) for grasp in grasps["handle"] for ends in outline(grasp)[:4].reshape(2, 2, 3)
    ]
    blade = points[next(part.rows for part in result.parts if part.cuts)]
    assert not grasps["blade"] and cdist(np.concatenate(fingers), blade).min() > 0.02
    assert grasps["handle"] and all(grasp.position[0] < -0.045 for grasp in grasps["handle"])


def test_a_part_wider_than_the_gripper_has_none():
    assert not grasps_by_part("can", gripper_width=0.05)["body"]
    assert all(0.06 < grasp.width <= 0.075 for grasp in grasps_by_part("can", gripper_width=0.075)["body"])


def test_neighbours_rule_grasps_out():
    x, z = np.meshgrid(np.arange(-0.13, 0.02, 0.006), np.arange(0, 0.06, 0.006))
    wall = np.stack([x, np.full_like(x, 0.024), z], axis=-1).reshape(-1, 3)
    assert not grasps_by_part("knife", neighbours=wall)["handle"]
    assert grasps_by_part("knife", neighbours=wall + (0, 0.05, 0))["handle"]


def test_an_unknown_object_has_grasps_of_its_own_and_its_parts_have_them_only_if_asked():
    result, points = seen("ball")
    usual, trusted = (
        with_grasps(replace(result, label="unknown", has_named_parts=flag), points, UP, CAMERA)
        for flag in (False, True)
    )
    assert usual.grasps and usual.grasps[0].part is None and not usual.parts[0].grasps
    assert trusted.parts[0].grasps == trusted.grasps and trusted.grasps[0].part == "lump"


def test_the_frame_does_not_matter():
    result, points = seen("mug")
    motion = matrix_of((500_000.0, 4e6, 30), Rotation.from_rotvec([1.9, -0.4, 0.7]).as_quat())
    elsewhere = (
        Motion(motion).recognition(result),
        moved(points, motion),
        motion[:3, 2],
        moved(CAMERA, motion),
    )
    here, there = (
        with_grasps(*each).parts[1].grasps[0] for each in ((result, points, UP, CAMERA), elsewhere)
    )
    assert outline(there) == pytest.approx(moved(outline(here), motion), abs=1e-3)


def test_earlier_grasps_stay_while_they_hold_and_go_when_the_object_moves():
    first = grasps_by_part("mug")
    previous = [grasp for grasps in first.values() for grasp in grasps]
    for seed in (1, 2):
        later = grasps_by_part("mug", seed, previous=previous)
        assert later["handle"][0] == first["handle"][0] and later["container"][0] == first["container"][0]
    left_behind = [replace(grasp, position=tuple(np.add(grasp.position, 0.03))) for grasp in previous]
    assert grasps_by_part("mug", previous=left_behind) == first


@pytest.mark.parametrize("width", [0, -0.1, 85, float("nan")])
def test_a_width_that_is_not_metres_is_refused(width):
    with pytest.raises(DccError, match="opening is in metres"):
        grasps_by_part("can", gripper_width=width)


@pytest.mark.parametrize("name", SHAPES)
def test_the_whole_box_holds_the_hidden_side(name):
    whole = seen(name)[0].whole_box
    inside = Rotation.from_quat(whole.quaternion).inv().apply(SHAPES[name].vertices - whole.center)
    assert (np.abs(inside) < np.array(whole.size) / 2 + 0.008).all()


def test_recognize_plans_grasps_when_they_are_read(recognizer, mug):
    points = np.concatenate([np.full((5, 3), np.nan), mug])
    result = recognizer.recognize(points, UP)
    expected = with_grasps(result, points, UP)
    points[:] = 0
    assert result.parts == expected.parts and any(part.grasps for part in result.parts)
    assert not any(part.grasps for part in recognizer.recognize(mug, UP, metric=False).parts)


def test_labelling_a_judgement_gives_the_grasps_of_recognize(recognizer, mug):
    result = recognizer.label(next(recognizer.judge_many([mug], UP)))
    assert result.parts == recognizer.recognize(mug, UP).parts and any(part.grasps for part in result.parts)


def test_every_point_of_a_large_neighbour_counts():
    best = grasps_by_part("can")["body"][0]
    far = np.random.default_rng(0).uniform((-0.1, 0.1, 0), (0.1, 0.14, 0.1), (50_000, 3))
    wire = outline(best)[-1] + np.linspace(0, 0.002, 3)[:, None]
    assert best in grasps_by_part("can", neighbours=far + (0, 0.02, 0))["body"]
    assert best not in grasps_by_part("can", neighbours=np.concatenate([far + (0, 0.02, 0), wire]))["body"]


def test_an_earlier_grasp_that_has_become_doubtful_loses_its_old_chance_and_its_place():
    result, points = seen("can")
    site, rows = next(sites(result, points, around(points, UP, CAMERA)))
    (found,) = candidates([Query(site, likings(result, rows))], Gripper())
    doubtful = np.flatnonzero(np.abs(found.chances - 0.4) < 0.1)[:6]
    previous = [replace(found.grasp(row, 0.99, "body"), chance=0.99) for row in doubtful]
    offered = with_grasps(result, points, UP, CAMERA, previous=previous).grasps
    assert len(previous) == 6 and offered
    assert not {each.position for each in previous} & {each.position for each in offered}


def test_objects_that_are_planned_together_get_the_grasps_that_each_gets_alone():
    planner, requests = Planner(), []
    for name in SHAPES:
        result, points = seen(name)
        previous = planned(name).grasps if len(requests) % 2 else ()
        requests.append(Request(result, points, around(points, UP, CAMERA, table=TABLE), previous))
    together, alone = planner.plan(requests), [planner.plan([each])[0] for each in requests]
    assert [each.to_json() for each in together] == [each.to_json() for each in alone]
    assert {each.no_grasp for each in together} >= {None, "too wide", "blocked"}


def test_a_thin_piece_of_the_object_itself_rules_a_grasp_out():
    result, points = seen("can")
    best = with_grasps(result, points, UP, CAMERA).parts[0].grasps[0]
    points = np.concatenate([points, outline(best)[-1] + np.linspace(0, 0.002, 4)[:, None]])
    assert best not in with_grasps(result, points, UP, CAMERA, previous=[best]).parts[0].grasps


@pytest.mark.parametrize("seed", range(12))
def test_any_gripper_within_the_limits_gets_grasps_that_fit_it_or_a_reason(seed):
    rng, name = np.random.default_rng(seed), ["can", "mug", "ball"][seed % 3]
    gripper = Gripper(*np.exp(rng.uniform(np.log(0.002), np.log(0.5), 8)))
    result, points = planned(name, gripper=gripper, min_grasp_chance=0, table=TABLE), seen(name)[1]
    assert bool(result.grasps) != bool(result.no_grasp)
    for grasp in result.grasps:
        assert 0 < grasp.width <= gripper.opening and not is_in_the_way(points, grasp, gripper)
