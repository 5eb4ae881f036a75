import numpy as np
import pytest

from dcc_perception.recognition.prior import ObjectClass, load_prior
from training.objects import INVENTED, LOOKALIKE, invented_name
from training.recipe import SEEN
from training.shapes import BUILDERS
from training.shapes.invented import invent, resembles_reserved
from training.shapes.mesh import box
from training.shapes.shape import PARTS, Dice, Shape


@pytest.fixture(scope="module")
def classes():
    dice = Dice(0)
    kinds = [invent(dice, list(BUILDERS)) for _ in range(300)]
    return [(kind, [kind.instance(dice) for _ in range(2)]) for kind in kinds]


def test_they_teach_the_parts_that_users_add_in_many_combinations(classes):
    combinations = {frozenset(shapes[0].parts) for _, shapes in classes}
    assert len(combinations) > 100
    assert {"spout", "stem", "head", "blade", "barrel", "housing"} <= frozenset.union(*combinations)


def test_instances_differ_but_far_less_than_classes_do(classes):
    sides = np.log([[np.sort(np.ptp(shape.vertices, axis=0)) for shape in shapes] for _, shapes in classes])
    within, between = (np.abs(sides[:, 0] - others).mean(axis=1) for others in (sides[:, 1], sides[::-1, 1]))
    assert within.min() > 0 and np.median(within) < np.median(between) / 3
    assert all(shape.vertices[:, 2].min() == pytest.approx(0) for _, shapes in classes for shape in shapes)


def test_none_is_a_reserved_class(monkeypatch):
    for parts in ("container stem base", "body spout handle", "blade handle shaft", "housing handle"):
        assert resembles_reserved(set(parts.split()), 0.25) and not resembles_reserved(set(parts.split()), 1)
    dice = Dice(0)
    monkeypatch.setattr("training.shapes.invented._RESERVED", {"any": ([{"handle"}], set(PARTS), (0, 9))})
    shapes = [invent(dice, ["bowl"]).instance(dice) for _ in range(60)]
    assert not any("handle" in shape.parts for shape in shapes)


def test_only_the_given_classes_lend_their_parts():
    dice = Dice(0)
    parts = set().union(*(invent(dice, SEEN).instance(dice).parts for _ in range(200)))
    assert "blade" in parts and not parts & {"case", "seal", "scoop", "tines", "pages", "dish"}


def test_one_that_fits_a_shipped_class_is_a_lookalike():
    shipped: tuple[ObjectClass, ...] = load_prior(None, PARTS).classes
    cases = [("case", 0.2), ("case", 2.0), ("lump", 0.2)]
    names = [invented_name(Shape().add(part, box(side, side, side)), shipped) for part, side in cases]
    assert names == [LOOKALIKE, INVENTED, INVENTED]
