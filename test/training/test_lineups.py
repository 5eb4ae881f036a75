import numpy as np
import pytest

from dcc_perception.model.weights import Architecture
from dcc_perception.recognition.prior import load_prior
from training.batches import with_siblings
from training.descriptions import describe, edited
from training.generate import generate_shard
from training.lineups import NO_CLASS, Lineups
from training.objects import INVENTED, LOOKALIKE, SURFACE
from training.recipe import DataRecipe
from training.shapes.shape import PARTS, Dice

PRIOR = load_prior(None, PARTS)


@pytest.fixture(scope="module")
def clouds():
    return generate_shard(DataRecipe(scenes=0, fronts=0, clutter=0.15), 0, 120)


def drawn(clouds, lineups, seed):
    rng = np.random.default_rng(seed)
    rows = with_siblings(clouds, rng.choice(120, 16), rng)
    lineup, tables = lineups(*lineups.draw(clouds, rows, 120, rng))
    return rows, lineup.classes.numpy(), lineup.favour.numpy(), tables


def test_a_description_is_mostly_right_and_often_a_little_wrong(clouds):
    dice, fits, same_parts = Dice(0), [], []
    for row in list(range(120)) * 3:
        entry, (width, _, height) = describe(clouds, [row], PARTS, dice), clouds["usual_extents"][row]
        assert entry.parts and len(set(entry.all_parts)) == len(entry.all_parts)
        assert {*entry.counts, *entry.part_sizes, *(r.other for r in entry.relations)} <= {*entry.parts}
        fits += [
            low <= side <= high for side, (low, high) in zip((width, height), entry.ranges(), strict=False)
        ]
        same_parts.append(
            {*entry.all_parts} == {PARTS[part] for part in np.flatnonzero(clouds["counts"][row])}
        )
    assert 0.6 < np.mean(fits) < 0.9 and 0.1 < np.mean(same_parts) < 0.5


def test_no_edition_of_a_shipped_class_is_the_shipped_one_and_each_keeps_its_parts():
    dice = Dice(0)
    assert all((own := edited(entry, dice)) != entry and own.parts == entry.parts for entry in PRIOR.classes)


def test_an_objects_class_stands_once_in_its_lineup_or_it_is_unknown(clouds):
    lineups, outcomes = Lineups(PRIOR, Architecture(PARTS, reading_width=8)), set()
    for seed in range(12):
        rows, classes, favour, tables = drawn(clouds, lineups, seed)
        assert len(tables.slots) == favour.shape[1] - 1 == 40 + len(rows)
        for place, (name, own) in enumerate(zip(clouds["name"][rows].tolist(), classes, strict=True)):
            stands = favour[place] > -100
            assert stands[own] and own in (
                72,
                40 + place - place % 2,
                PRIOR.names.index(name) if name in PRIOR.names else 72,
            )
            if name in PRIOR.names:
                assert stands[PRIOR.names.index(name)] == (own < 40)
            kind = "shipped" if name in PRIOR.names else name
            outcomes.add((kind, ("prior", "described", "unknown")[np.digitize(own, (40, 72))]))
    assert {("shipped", "prior"), ("shipped", "described"), ("shipped", "unknown")} <= outcomes
    assert {(INVENTED, "described"), (INVENTED, "unknown"), (SURFACE, "unknown")} <= outcomes
    assert not outcomes & {(LOOKALIKE, "unknown"), (SURFACE, "described")}


def test_a_model_that_does_not_learn_to_read_gets_the_prior_alone(clouds):
    rows, classes, favour, tables = drawn(clouds, Lineups(PRIOR, Architecture(PARTS)), 0)
    names = clouds["name"][rows]
    assert len(tables.slots) == 40 and set(classes[names == INVENTED]) == {40}
    assert ((classes == NO_CLASS) == (names == LOOKALIKE)).all()
    assert (classes[np.isin(names, PRIOR.names)] == 40).any()
