"""Parts are given, so that these do not depend on the recognition model."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dcc_perception.errors import DccError
from dcc_perception.geometry.boxes import fit_box
from dcc_perception.grasping import outline, with_grasps
from dcc_perception.recognition.labelling.whole_box import whole_box
from dcc_perception.results import Part, Recognition
from training.measures.grasp_truth import HOLDS, GraspJudge
from training.shapes.mesh import arc, box, cylinder, lathe, tube
from training.shapes.shape import PARTS, Shape

UP, CAMERA = np.array([0.0, 0, 1]), np.array([0.05, -0.55, 0.45])
TABLE = (UP, 0.0)
TAGS = {"handle": ("grasp",), "body": ("contain", "grasp"), "container": ("contain",), "blade": ("cut",)}
CUP = lathe([(0, 0), (0.045, 0), (0.045, 0.1), (0.041, 0.1), (0.041, 0.005), (0, 0.005)])
SHAPES = {
    "can": Shape().add("body", cylinder(0.03, 0.12)),
    "mug": Shape()
    .add("container", CUP)
    .add("handle", tube(arc(0.035, 0.032, -90, 90), 0.006).at(0.045, 0, 0.05)),
    "knife": Shape()
    .add("handle", box(0.11, 0.022, 0.016).at(x=-0.055))
    .add("blade", box(0.09, 0.025, 0.002).at(0.045, 0, 0.007)),
}


def seen(name, seed=0):
    """A noisy view of the shape, and its true parts as a recognition."""
    shape, rng = SHAPES[name], np.random.default_rng(seed)
    targets = np.stack(np.meshgrid(np.arange(-0.15, 0.15, 0.0015), np.arange(-0.08, 0.3, 0.0022), 0), -1)
    rays = targets.reshape(-1, 3) - CAMERA
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    depths, labels, _ = GraspJudge(shape).cast(np.broadcast_to(CAMERA, rays.shape), rays)
    hit = np.isfinite(depths)
    points = CAMERA + rays[hit] * (depths[hit] + rng.normal(0, 0.0008, hit.sum()))[:, None]
    parts = []
    for label in np.unique(labels[hit]):
        rows = np.flatnonzero(labels[hit] == label)
        centre, tight = tuple(points[rows].mean(axis=0)), fit_box(points[rows].T, np.zeros(3))
        parts.append(Part(PARTS[label], len(rows), 0.95, TAGS[PARTS[label]], centre, tight, rows))
    parts.sort(key=lambda part: -part.points)
    whole = whole_box(points, np.ptp(shape.vertices, axis=0), np.zeros(3), UP, CAMERA)
    result = Recognition(name, 0.95, {}, labels[hit], PARTS, len(points), True, tuple(parts), whole_box=whole)
    return result, points


def grasps_by_part(name, seed=0, **options):
    result = with_grasps(*seen(name, seed), UP, CAMERA, **options)
    return {part.name: part.grasps for part in result.parts}


@pytest.mark.parametrize("table", [None, TABLE])
@pytest.mark.parametrize(
    ("name", "part"), [("can", "body"), ("mug", "handle"), ("mug", "container"), ("knife", "handle")]
)
def test_the_best_grasp_holds_on_the_whole_mesh(name, part, table):
    grasps = grasps_by_part(name, table=table)[part]
    assert GraspJudge(SHAPES[name]).verdict(grasps[0], part) == HOLDS
    assert [grasp.score for grasp in grasps] == sorted((grasp.score for grasp in grasps), reverse=True)


def test_the_judge_refuses_bad_grasps():
    grasp, judge = grasps_by_part("can")["body"][0], GraspJudge(SHAPES["can"])
    x, y, z = grasp.position
    assert judge.verdict(replace(grasp, width=0.05), "body") == "hits the object"
    assert judge.verdict(replace(grasp, position=(x, y, 0.001)), "body") in (
        "hits the table",
        "hits the object",
    )
    assert judge.verdict(replace(grasp, position=(x, y, z + 0.2)), "body") == "closes on air"
    assert judge.verdict(grasp, "handle") == "on another part"
    on_the_curve = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0.0]])
    assert judge.verdict_of(np.array([0, -0.022, 0.06]), on_the_curve, 0.08, "body") == "slips"


def test_a_blade_has_no_grasp_and_fingers_keep_away_from_it():
    grasps = grasps_by_part("knife")
    assert not grasps["blade"] and all(outline(grasp)[:, 0].max() < -0.015 for grasp in grasps["handle"])
    assert grasps["handle"] and all(grasp.position[0] < -0.045 for grasp in grasps["handle"])


def test_a_part_wider_than_the_gripper_has_none():
    assert not grasps_by_part("can", gripper_width=0.05)["body"]
    assert all(0.06 < grasp.width <= 0.075 for grasp in grasps_by_part("can", gripper_width=0.075)["body"])


def test_neighbours_rule_grasps_out():
    x, z = np.meshgrid(np.arange(-0.13, 0.02, 0.006), np.arange(0, 0.06, 0.006))
    wall = np.stack([x, np.full_like(x, 0.024), z], axis=-1).reshape(-1, 3)
    assert not grasps_by_part("knife", neighbours=wall)["handle"]
    assert grasps_by_part("knife", neighbours=wall + (0, 0.05, 0))["handle"]


def test_an_unknown_object_has_none():
    result, points = seen("can")
    result = replace(result, label="unknown", parts=(replace(result.parts[0], affordances=()),))
    assert not with_grasps(result, points, UP, CAMERA).parts[0].grasps


def test_the_frame_does_not_matter():
    result, points = seen("mug")
    turn, shift = Rotation.from_rotvec([1.9, -0.4, 0.7]), np.array([500_000.0, 4e6, 30])
    up, camera, moved = turn.apply(UP), turn.apply(CAMERA) + shift, turn.apply(points) + shift
    elsewhere = replace(
        result, whole_box=whole_box(moved, np.array(result.whole_box.size), np.zeros(3), up, camera)
    )
    here = with_grasps(result, points, UP, CAMERA).parts[1].grasps[0]
    there = with_grasps(elsewhere, moved, up, camera).parts[1].grasps[0]
    assert outline(there) == pytest.approx(turn.apply(outline(here)) + shift, abs=1e-3)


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
    with pytest.raises(DccError, match="gripper_width is in metres"):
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


def test_a_thin_piece_of_the_object_itself_rules_a_grasp_out():
    result, points = seen("can")
    best = with_grasps(result, points, UP, CAMERA).parts[0].grasps[0]
    points = np.concatenate([points, outline(best)[-1] + np.linspace(0, 0.002, 4)[:, None]])
    assert best not in with_grasps(result, points, UP, CAMERA, previous=[best]).parts[0].grasps
