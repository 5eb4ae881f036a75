from itertools import islice

import numpy as np
import pytest

from dcc_perception.recognition.prior import load_prior
from training.camera import BACKGROUND, Camera
from training.generate import generate_shard
from training.objects import CHIMERA, LOOKALIKE, posed_objects
from training.recipe import SEEN, UNSEEN, DataRecipe
from training.shapes import BUILDERS
from training.shapes.mesh import box
from training.shapes.shape import PARTS, Dice, Shape
from training.supply import Supply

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
    monkeypatch.setattr("training.objects._posed", lambda shape, *_: shape)

    def heights(seen_only):
        recipe = DataRecipe(seen_only=seen_only, chimeras=0, clutter=0)
        sides = [np.ptp(s.vertices, axis=0) for _, s in islice(posed_objects(recipe, Dice(0), ["vase"]), 60)]
        return [z / max(x, y) for x, y, z in sides]

    assert min(heights(seen_only=False)) < 0.5 and min(heights(seen_only=True)) >= 0.7


def test_chimeras_teach_spouts_and_stems_but_are_never_a_reserved_class():
    made = islice(posed_objects(DataRecipe(chimeras=1), Dice(0), list(BUILDERS)), 500)
    combinations = {frozenset(shape.parts) for name, shape in made if name in (CHIMERA, LOOKALIKE)}
    assert {"spout", "stem", "head"} <= frozenset.union(*combinations)
    for reserved in ("container stem base", "body spout handle", "blade handle shaft", "pillow"):
        assert frozenset(reserved.split()) not in combinations


def test_siblings_share_their_choices_and_differ_in_their_measures():
    pairs = [[BUILDERS["hammer"](dice) for dice in Dice(seed).siblings()] for seed in range(20)]
    assert all(
        a.vertices.shape == b.vertices.shape and not np.allclose(a.vertices, b.vertices) for a, b in pairs
    )


def test_a_supply_waits_only_for_the_clouds_that_are_asked_for():
    shards = iter([{"name": np.array([name] * 2)} for name in ("storage_furniture", "bed")])
    supply = Supply({"name": np.array(["mug"] * 2)}, shards, total=6)
    supply.wait_for(3)
    assert supply.clouds["name"][2] == "storage_furniture" and len(list(shards)) == 1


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
