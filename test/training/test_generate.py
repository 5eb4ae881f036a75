from itertools import islice

import numpy as np
import pytest

from dcc_perception.recognition.prior import load_prior
from training.camera import BACKGROUND, Camera
from training.generate import CHIMERA, CLUTTER, generate_shard, posed_objects
from training.recipe import SEEN, UNSEEN, DataRecipe
from training.shapes import BUILDERS
from training.shapes.mesh import box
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
        assert name in (*SEEN, CHIMERA, CLUTTER) and not shape.parts & {"case", "seal"}
        fitting = [entry for entry in unseen if set(entry.parts) <= shape.parts <= set(entry.all_parts)]
        assert not fitting or shape.parts <= {"container", "foot"}


def test_the_camera_sees_only_the_near_side():
    for seed in range(8):
        scan = Camera(Shape().add("case", box(0.2, 0.2, 0.2)), Dice(seed)).scan(
            np.array([0, -0.7, 0.1]), bleed=True
        )
        on_box = scan.points[scan.labels != BACKGROUND]
        assert abs(np.median(on_box[:, 1]) + 0.1) < 0.005 and on_box[:, 1].max() < 0


def test_a_shard_depends_on_its_seed_alone():
    first, again, other = (generate_shard(DataRecipe(), index, 5)["points"] for index in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
