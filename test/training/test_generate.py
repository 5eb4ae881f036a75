from itertools import islice

import numpy as np
import pytest

from dcc_perception.recognition.prior import load_prior
from dcc_perception.resources import JOINER, SEGMENTER, shipped
from training import supply
from training.camera import BACKGROUND, Camera
from training.clouds import eldest, facts_of
from training.generate import generate_shard
from training.objects import FRAGMENT, draw_turn, posed_objects
from training.recipe import SEEN, UNSEEN, DataRecipe
from training.shapes import BUILDERS
from training.shapes.mesh import box, rotation
from training.shapes.shape import PARTS, Dice, Shape

PRIOR = load_prior(None, PARTS)


@pytest.mark.parametrize("entry", PRIOR.classes, ids=PRIOR.names)
def test_generated_objects_fit_their_description(entry):
    shapes = [BUILDERS[entry.name](Dice(seed)) for seed in range(30)]
    assert all(set(entry.parts) <= shape.parts <= set(entry.all_parts) for shape in shapes)
    x, y, z = np.median([np.ptp(shape.vertices, axis=0) for shape in shapes], axis=0)
    for side, value in (("width", max(x, y)), ("height", z)):
        assert entry.size[side][0] <= value <= entry.size[side][1]


def test_the_zero_shot_data_holds_no_unseen_class_or_combination():
    unseen = [entry for entry in PRIOR.classes if entry.name in UNSEEN]
    for name, shape in islice(posed_objects(DataRecipe(seen_only=True, chimeras=0.7), Dice(0), SEEN), 600):
        assert name not in set(BUILDERS) - set(SEEN) and not shape.parts & {"case", "seal"}
        fitting = [entry for entry in unseen if set(entry.parts) <= shape.parts <= set(entry.all_parts)]
        assert not fitting or shape.parts <= {"container", "foot"}


def test_the_zero_shot_data_holds_no_vase_as_squat_as_a_bowl(monkeypatch):
    def vase(dice):
        return Shape().add("container", box(0.2, 0.2, dice(0.05, 0.4)))

    monkeypatch.setitem(BUILDERS, "vase", vase)
    monkeypatch.setattr("training.objects.tipping", lambda *_: np.eye(3))

    def heights(seen_only):
        recipe = DataRecipe(seen_only=seen_only, chimeras=0, clutter=0)
        sides = [np.ptp(s.vertices, axis=0) for _, s in islice(posed_objects(recipe, Dice(0), ["vase"]), 60)]
        return [z / max(x, y) for x, y, z in sides]

    assert min(heights(seen_only=False)) < 0.5 and min(heights(seen_only=True)) >= 0.7


def test_a_bowl_is_sometimes_upturned_or_propped_and_a_sofa_never():
    dice = Dice(0)
    bowl, sofa = (
        [draw_turn(BUILDERS[name](dice), 0.03 * (name == "bowl"), dice)[2, 2] for _ in range(200)]
        for name in ("bowl", "sofa")
    )
    assert set(np.digitize(bowl, (-0.9, 0.5, 0.99))) == {0, 1, 2, 3} and set(sofa) == {1}


def test_an_object_that_leans_or_lies_keeps_its_own_sides_with_the_most_vertical_last():
    carton = Shape().add("case", box(0.1, 0.2, 0.3))
    leaning, lying = (facts_of("box", carton, rotation("x", angle), 0) for angle in (30, 80))
    assert np.allclose(leaning["extents"], (0.2, 0.1, 0.3)) and np.allclose(lying["extents"], (0.3, 0.1, 0.2))
    assert np.allclose(lying["usual_extents"], leaning["extents"])


def test_cut_outs_carry_their_own_parts_and_a_bad_cut_has_no_class():
    clouds = generate_shard(DataRecipe(scenes=1, fronts=0), 0, 90)
    assert 0 < np.mean(clouds["name"] == FRAGMENT) < 0.3
    for row in np.flatnonzero(clouds["name"] != FRAGMENT):
        assert all(clouds["counts"][row, part] for part in set(clouds["labels"][row]) - {BACKGROUND})
        assert clouds["name"][row] == clouds["name"][eldest(clouds, row)]


def test_siblings_share_their_choices_and_differ_in_their_measures():
    pairs = [[BUILDERS["hammer"](dice) for dice in Dice(seed).siblings()] for seed in range(20)]
    assert all(
        a.vertices.shape == b.vertices.shape and not np.allclose(a.vertices, b.vertices) for a, b in pairs
    )


def test_a_supply_waits_only_for_the_clouds_that_are_asked_for():
    shards = iter([{"name": np.array([name] * 2)} for name in ("storage_furniture", "bed")])
    growing = supply.Supply({"name": np.array(["mug"] * 2)}, shards, total=6)
    growing.wait_for(3)
    assert growing.clouds["name"][2] == "storage_furniture" and len(list(shards)) == 1


@pytest.mark.parametrize("weights", [SEGMENTER, JOINER])
def test_clouds_that_other_weights_cut_out_are_not_taken_from_the_cache(weights, tmp_path, monkeypatch):
    monkeypatch.setattr(supply, "_shards", lambda *_: iter([{"name": np.array(["mug"])}]))
    supply.generated(DataRecipe(clouds=1), tmp_path / "cache", 1)
    (retrained := tmp_path / "weights").write_bytes(b"retrained")
    monkeypatch.setattr(supply, "shipped", lambda name: retrained if name == weights else shipped(name))
    supply.generated(DataRecipe(clouds=1), tmp_path / "cache", 1)
    assert len(list((tmp_path / "cache").iterdir())) == 2


def test_the_camera_sees_only_the_near_side():
    for seed in range(8):
        scan = Camera(Shape().add("case", box(0.2, 0.2, 0.2)), Dice(seed)).scan(
            np.array([0, -0.7, 0.1]), bleed=True
        )
        on_box = scan.points[scan.labels != BACKGROUND]
        assert abs(np.median(on_box[:, 1]) + 0.1) < 0.03 and on_box[:, 1].max() < 0


def test_a_shard_depends_on_its_seed_alone():
    first, again, other = (generate_shard(DataRecipe(), index, 5)["points"] for index in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
