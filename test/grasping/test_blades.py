"""No grasp on a blade, whatever the object is called and however its parts are labelled."""

from dataclasses import replace

import numpy as np
import pytest

from dcc_perception.geometry.boxes import Cloud, fit_box
from dcc_perception.grasping import with_grasps
from dcc_perception.grasping.blades import sharp_points
from dcc_perception.recognition.labelling.whole_box import whole_boxes
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.results import Part, Recognition
from test.grasping.views import scanned
from training.measures.blades import BLADED, is_on_the_blade, partly_hidden, real_tools
from training.shapes.fittings import ring
from training.shapes.mesh import box, cylinder
from training.shapes.shape import Shape

UP, CAMERA = np.array([0.0, 0, 1]), np.array([0.05, -0.45, 0.55])
TABLE = (UP, 0.0)
TAGS = dict.fromkeys(("handle", "ring", "barrel"), ("grasp",)) | {"blade": ("cut",)}


def rod(radius, length):
    """It lies on the table, and ends at x = 0."""
    return cylinder(radius, length).turned("y", -90).at(z=radius)


# Every blade starts at x = 0, and points along x.
BLADE = box(0.14, 0.022, 0.002).at(0.07, 0, 0.007)
CHEFS_KNIFE = BLADE + box(0.11, 0.022, 0.018).at(-0.055)
TABLE_KNIFE = BLADE + box(0.11, 0.018, 0.004).at(-0.055, 0, 0.006)
RINGS = [ring(0.024, 0.015, 0.005).turned("x", 90).at(-0.075, y, 0.005) for y in (-0.02, 0.02)]
HANDLES = RINGS[0] + RINGS[1] + box(0.055, 0.02, 0.01).at(-0.027)
SHEAR = box(0.1, 0.014, 0.003).at(0.05, 0, 0.006)
SCISSORS, OPEN_SCISSORS = HANDLES + SHEAR, HANDLES + SHEAR.turned("z", 15) + SHEAR.turned("z", -15)


def view(mesh, noise=0.0006):
    grid = np.arange(-0.2, 0.2, 0.0015), np.arange(-0.08, 0.2, 0.002)
    return scanned(Shape().add("body", mesh), CAMERA, *grid, noise)[0]


def labelled(points, label, *names, at=(0,), scores=None, thickness=0.012):
    """`names` are the parts along x, which change `at` these places."""
    ids, parts = np.digitize(points[:, 0], at[: len(names) - 1]), []
    for number, name in enumerate(names):
        rows = np.flatnonzero(ids == number)
        centre, tight = tuple(points[rows].mean(axis=0)), fit_box(points[rows].T, np.zeros(3))
        parts.append(Part(name, len(rows), 0.95, TAGS.get(name, ()), centre, tight, rows))
    parts.sort(key=lambda part: -part.points)
    size = np.array([*np.ptp(points[:, :2], axis=0), thickness])
    (whole,) = whole_boxes([Cloud(points.T, np.zeros(3), UP)], np.array([size]), np.zeros((1, 3)), [CAMERA])
    whole = replace(whole, size=tuple(size))
    scores = scores or {"knife": 0, "scissors": 0, label: 0.95}
    chance = scores["knife"] + scores["scissors"] if "knife" in scores else 0.01
    result = Recognition(label, scores[label], scores, ids, names, len(points), True, (*parts,))
    return replace(result, whole_box=whole, blade_chance=chance)


def grasps(result, points, **options):
    return with_grasps(result, points, UP, CAMERA, table=TABLE, **options).grasps


def protects_the_blade(result, points):
    in_reach = [grasp for grasp in grasps(result, points) if grasp.position[0] > -0.015]
    # The guard works in slices of 15 mm, and one of them holds the heel.
    return sharp_points(result, points, UP)[points[:, 0] > 0.015].all() and not in_reach


@pytest.mark.parametrize("mesh", [CHEFS_KNIFE, TABLE_KNIFE, CHEFS_KNIFE.turned("y", -8).at(z=0.016)])
@pytest.mark.parametrize("noise", [0.0006, 0.003])
@pytest.mark.parametrize(
    ("names", "at"),
    [
        (("blade", "handle"), (0,)),
        (("handle", "blade"), (0.1,)),
        (("handle", "blade", "handle"), (0, 0.04)),
        (("handle",), ()),
    ],
)
def test_wrong_labels_put_no_grasp_on_a_knifes_blade(mesh, noise, names, at):
    points = view(mesh, noise)
    assert protects_the_blade(labelled(points, "knife", *names, at=at), points)


@pytest.mark.parametrize("slope", [0, 7])
def test_the_heel_of_a_blade_is_no_handle(slope):
    points = view(BLADE.turned("y", slope).at(z=0.012))
    assert protects_the_blade(labelled(points, "knife", "handle", "blade", at=(0.07,)), points)


def test_a_shiny_blade_is_no_handle_though_noise_makes_it_thick():
    points = view(TABLE_KNIFE)
    shiny = points[:, 0] > 0
    points[shiny, 2] += np.random.default_rng(0).normal(0.002, 0.003, shiny.sum())
    assert protects_the_blade(labelled(points, "knife", "blade", "handle"), points)


@pytest.mark.parametrize(
    ("mesh", "noise"),
    [
        (box(0.11, 0.02, 0.002).at(-0.055) + BLADE.at(z=0.01), 0.0003),
        (box(0.11, 0.02, 0.002).at(-0.055) + box(0.14, 0.06, 0.02).at(0.07) + BLADE.at(z=0.013), 0.0006),
    ],
    ids=["raised but flat", "with what it lies on"],
)
def test_a_blade_that_stands_above_its_handle_is_no_handle(mesh, noise):
    points = view(mesh, noise)
    assert protects_the_blade(labelled(points, "knife", "blade", "handle"), points)


def test_height_says_nothing_of_a_knife_that_stands_up():
    points = view(TABLE_KNIFE)
    shiny = points[:, 0] > 0
    points[shiny, 2] += np.random.default_rng(0).normal(0, 0.003, shiny.sum())
    tip_up = np.array([1.0, 0, 0])
    assert sharp_points(labelled(points, "knife", "blade", "handle"), points, tip_up).all()


def test_a_blade_is_not_solid_for_being_a_little_noisier_than_its_handle():
    rng = np.random.default_rng(0)
    points = rng.uniform((-0.11, -0.012, 0), (0.14, 0.012, 0), (1000, 3))
    points[:, 2] = rng.uniform(-1, 1, 1000) * np.where(points[:, 0] > 0, 0.0088, 0.007)
    assert sharp_points(labelled(points, "knife", "blade", "handle"), points, UP).all()


def test_a_hole_in_the_depth_is_no_ring():
    points = view(HANDLES + box(0.1, 0.03, 0.003).at(0.05))
    points = points[np.hypot(points[:, 0] - 0.06, points[:, 1]) > 0.01]
    assert protects_the_blade(labelled(points, "scissors", "blade", "ring"), points)


@pytest.mark.parametrize("mesh", [SCISSORS, OPEN_SCISSORS])
@pytest.mark.parametrize(
    ("names", "at"),
    [(("blade", "ring"), (0,)), (("ring", "handle"), (-0.05,)), (("ring", "handle", "blade"), (-0.05, 0.09))],
)
def test_wrong_labels_put_no_grasp_on_the_blades_of_scissors(mesh, names, at):
    points = view(mesh)
    assert protects_the_blade(labelled(points, "scissors", *names, at=at), points)


@pytest.mark.parametrize(
    ("mesh", "label", "names", "scores"),
    [
        (SCISSORS, "spoon", ("scoop", "handle"), {"spoon": 0.7, "scissors": 0.02, "knife": 0}),
        (TABLE_KNIFE, "fork", ("tines", "handle"), {"fork": 0.9, "scissors": 0, "knife": 0.01}),
        (BLADE, "pen", ("barrel",), {"pen": 0.97, "scissors": 0, "knife": 0.002}),
        (BLADE, "pen", ("barrel",), {"pen": 0.9}),
        (BLADE, "unknown", ("handle",), {"unknown": 0.9}),
        (BLADE, "cleaver", ("handle", "blade"), None),
    ],
    ids=["spoon", "fork", "pen", "a prior with no blades", "unknown", "a user's class"],
)
def test_a_blade_is_protected_under_another_name(mesh, label, names, scores):
    points = view(mesh)
    result = labelled(points, label, *names, at=(0.1 if label == "cleaver" else 0,), scores=scores)
    assert protects_the_blade(result, points)


def test_a_short_block_may_have_more_doubt_than_a_long_one():
    def is_sharp(length):
        points = view(box(length, 0.03, 0.02))
        result = labelled(points, "box", "case", scores={"box": 0.9}, thickness=0.02)
        return sharp_points(result, points, UP).any()

    assert is_sharp(0.2) and not is_sharp(0.06)


def test_a_bulky_thing_may_have_only_half_the_doubt_of_any_real_blade():
    points = view(box(0.12, 0.08, 0.045))
    lump = labelled(points, "unknown", "lump", thickness=0.045)
    assert sharp_points(replace(lump, blade_chance=0.011), points, UP).all()
    assert sharp_points(replace(lump, blade_chance=0.009), points, UP).mean() < 0.5


def test_the_ends_of_what_may_be_a_bare_handle_are_kept_away_from():
    points = view(box(0.15, 0.03, 0.03))
    handle = replace(labelled(points, "pen", "barrel", thickness=0.03), blade_chance=0.008)
    sharp, aside = sharp_points(handle, points, UP), np.abs(points[:, 0])
    assert sharp[aside > 0.073].all() and not sharp[aside < 0.065].any()
    assert not sharp_points(replace(handle, blade_chance=0.0005), points, UP).any()


def test_an_earlier_grasp_goes_once_its_place_may_be_a_blade():
    points = view(rod(0.007, 0.14))
    earlier = grasps(sure := labelled(points, "pen", "barrel"), points)
    doubtful = replace(sure, blade_chance=0.1)
    assert earlier and grasps(sure, points, previous=earlier) == earlier
    assert not grasps(doubtful, points, previous=earlier)


@pytest.mark.parametrize(
    ("mesh", "label", "names", "at"),
    [
        (CHEFS_KNIFE, "knife", ("handle", "blade"), (0,)),
        (CHEFS_KNIFE.turned("z", 180), "knife", ("blade", "handle"), (0,)),
        (SCISSORS, "scissors", ("ring", "handle", "blade"), (-0.05, 0)),
        (
            box(0.11, 0.03, 0.03).at(-0.055) + rod(0.003, 0.1).at(0.1),
            "screwdriver",
            ("handle", "shaft"),
            (0,),
        ),
    ],
)
def test_a_handle_that_shows_itself_keeps_its_grasps(mesh, label, names, at):
    points = view(mesh)
    scores = {"knife": 0.05, "scissors": 0, label: 0.9}
    assert grasps(labelled(points, label, *names, at=at, scores=scores), points)


@pytest.mark.parametrize(
    ("mesh", "label", "names"),
    [(CHEFS_KNIFE, "knife", ("handle", "blade")), (SCISSORS, "scissors", ("ring", "blade"))],
)
def test_a_blade_may_begin_where_the_view_breaks_off(mesh, label, names):
    points = view(mesh)
    points = points[(points[:, 0] < -0.03) | (points[:, 0] > 0.04)]
    sharp = sharp_points(labelled(points, label, *names), points, UP)
    assert sharp[points[:, 0] > -0.032].all() and not sharp[points[:, 0] < -0.07].any()


def test_what_is_too_thick_for_a_blade_is_left_alone():
    points = view(rod(0.035, 0.18))
    result = labelled(points, "bottle", "barrel", scores={"bottle": 0.5}, thickness=0.07)
    assert not sharp_points(result, points, UP).any()


def test_a_blade_that_is_cut_out_with_what_stands_on_it_is_kept_away_from():
    points = view(cylinder(0.03, 0.12).at(-0.03) + BLADE)
    joined = labelled(points, "can", "body", scores={"can": 0.9}, thickness=0.07)
    joined = replace(joined, whole_box=replace(joined.whole_box, size=(0.2, 0.07, 0.12)))
    sharp = sharp_points(joined, points, UP)
    assert sharp[points[:, 0] > 0.03].all() and not sharp[points[:, 0] < 0].any()
    assert not sharp_points(replace(joined, blade_chance=0.0001), points, UP).any()


def test_a_hint_can_raise_the_chance_of_a_blade_but_not_lower_it(recognizer):
    points = view(TABLE_KNIFE)
    plain, pen, knife = (
        recognizer.recognize(points, UP, CAMERA, hints=hints).blade_chance
        for hints in (None, {"pen": 0.9}, {"knife": 0.9})
    )
    assert pen == plain < knife


def test_no_real_knife_or_scissors_gets_a_grasp_on_its_blade(recognizer, real_data):
    unsafe, held = [], set()
    for whole in real_tools(real_data, "all", BLADED):
        hidden = [tool for _, tool in partly_hidden(whole)]
        for number, tool in enumerate([whole, whole, *hidden]):
            seen = tool.points, tool.up, tool.viewpoint
            result = recognizer.recognize(*seen, hints={tool.name: 0.9} if number % 2 else None)
            offered = with_grasps(result, *seen, table=tool.table).grasps
            unsafe += [tool.key for grasp in offered if is_on_the_blade(grasp, tool)]
            held |= {tool.key} if offered and tool is whole else set()
    assert not unsafe
    assert len(held) >= 7


def test_a_blade_counts_under_any_name_and_outside_the_wanted_classes(recognizer):
    points = view(CHEFS_KNIFE)
    usual = recognizer.recognize(points, UP, CAMERA)
    renamed = PartPrior(tuple(replace(entry, name=f"my_{entry.name}") for entry in recognizer.prior.classes))
    other = recognizer.changed(prior=renamed).recognize(points, UP, CAMERA, classes=["my_pen"])
    assert other.blade_chance == usual.blade_chance >= usual.scores["knife"] + usual.scores["scissors"] > 0.01
    blunt = recognizer.changed(prior=recognizer.prior.only({"pen", "spoon"}))
    assert blunt.recognize(points, UP, CAMERA).blade_chance > 0.01
