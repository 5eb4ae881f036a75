from itertools import islice

import numpy as np
import pytest

from training.objects import CLUTTER, INVENTED
from training.shapes import BUILDERS
from training.shapes.mesh import box, rotation
from training.shapes.resting import resting_turn
from training.shapes.shape import Dice, Shape
from training.worlds import Body, Kind, generate_world
from training.worlds.arrangements import ARRANGEMENTS
from training.worlds.heap import Heap
from training.worlds.sites import SITES
from training.worlds.things import ASSORTMENTS, BLANK, draw_object
from training.worlds.world import Site, scenery

LEVEL = np.eye(3)


def block(*sides):
    return Body("box", Kind.OBJECT, Shape().add("case", box(*sides)))


def heap_on_a_table(**site):
    return Heap(Site("table", [scenery("table", box(0.6, 0.6, 0.02).at(z=-0.02))], 0.5, 0.5, **site), Dice(0))


def heights(body):
    return pytest.approx((body.vertices[:, 2].min(), body.vertices[:, 2].max()), abs=0.001)


def test_a_block_comes_to_rest_on_the_one_below():
    heap = heap_on_a_table()
    assert heights(heap.put(block(0.2, 0.2, 0.05), LEVEL, 0, 0)) == (0, 0.05)
    assert heights(heap.put(block(0.05, 0.05, 0.03), LEVEL, 0.02, 0)) == (0.05, 0.08)
    assert heap.put(block(0.05, 0.05, 0.03), LEVEL, -0.06, 0, highest=0.01) is None
    assert len(heap.bodies) == 2


def test_a_plank_let_down_on_an_edge_leans():
    heap = heap_on_a_table()
    heap.put(block(0.2, 0.4, 0.05), LEVEL, -0.1, 0)
    plank = heap.put(block(0.25, 0.05, 0.005), LEVEL, 0.03, 0, settle=True)
    assert plank.vertices[:, 2].min() < 0.015 and plank.vertices[:, 2].max() > 0.045


def test_nothing_is_put_through_a_wall_or_a_ceiling_or_beyond_the_edge():
    assert heap_on_a_table(walled=True).put(block(0.1, 0.1, 0.1), LEVEL, 0.23, 0) is None
    assert heap_on_a_table(headroom=0.09).put(block(0.1, 0.1, 0.1), LEVEL, 0, 0) is None
    assert heap_on_a_table().put(block(0.1, 0.1, 0.1), LEVEL, 0.33, 0) is None


def test_a_tumbled_block_lands_flat_on_each_of_its_faces():
    downs = np.random.default_rng(0).normal(size=(60, 3))
    ups = np.array([resting_turn(block(0.1, 0.08, 0.06).vertices, down)[2] for down in downs])
    np.testing.assert_allclose(ups, ups.round(), atol=1e-3)
    assert len(np.unique(ups.round() + 0, axis=0)) == 6


def test_a_turned_body_keeps_its_own_shape_and_gains_a_pose():
    body = heap_on_a_table().put(block(0.2, 0.1, 0.05), rotation("y", 90), 0.1, -0.1)
    np.testing.assert_allclose(np.ptp(body.shape.vertices, axis=0), (0.2, 0.1, 0.05))
    np.testing.assert_allclose(body.vertices.mean(axis=0), (0.1, -0.1, 0.1), atol=0.001)


@pytest.mark.parametrize("site", SITES)
@pytest.mark.parametrize("arrangement", sorted(set(ARRANGEMENTS) - {"bare"}))
def test_every_arrangement_fills_every_site(site, arrangement):
    world = generate_world(Dice(1), site, arrangement)
    assert world.objects and world.bodies[: len(world.objects)] == world.objects
    points = np.concatenate([body.vertices for body in world.objects])
    assert points[:, 2].max() <= world.site.headroom
    if site != "seat":
        assert -0.007 < points[:, 2].min() < 0.005
    if world.site.walled:
        assert (
            np.abs(points[:, :2]).max(axis=0) < np.array([world.site.width, world.site.depth]) / 2 + 0.005
        ).all()


def test_no_object_is_of_a_class_beyond_the_forty():
    dice = Dice(0)
    names = {draw_object(dice, assortment, 0.4).name for assortment in islice(list(ASSORTMENTS) * 200, 600)}
    assert names - set(BUILDERS) == {INVENTED, CLUTTER, BLANK}
