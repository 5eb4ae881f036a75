from itertools import islice

import numpy as np
import pytest
from PIL import Image

from training.shapes.shape import PARTS, Dice
from training.worlds import Kind, generate_world, views_of
from training.worlds.contact_sheet import contact_sheet

SIZE = (90, 120)


def some_views(seed, count=3):
    dice = Dice(seed)
    return list(islice(views_of(generate_world(dice), dice, SIZE), count))


@pytest.fixture(scope="module")
def views():
    return [view for seed in range(12) for view in some_views(seed)]


def world_points(view, depth):
    rows, columns = np.indices(SIZE)
    rays = np.stack([columns, rows, np.ones(SIZE)], axis=-1) @ np.linalg.inv(view.intrinsics).T
    return (rays * depth.clip(max=50)[..., None]) @ view.pose[:3, :3].T + view.pose[:3, 3]


def test_a_seed_gives_the_same_views():
    for first, second in zip(some_views(3), some_views(3), strict=True):
        for image in ("depth", "colour", "instance", "part", "kind"):
            np.testing.assert_array_equal(getattr(first, image), getattr(second, image))


def test_an_objects_pixels_lie_on_its_posed_mesh_and_have_its_parts(views):
    inside = []
    for view in views:
        points = world_points(view, view.exact_depth)
        for number in np.unique(view.instance[view.kind == Kind.OBJECT]):
            body, own = view.bodies[number], view.instance == number
            assert body.kind == Kind.OBJECT and {PARTS[part] for part in view.part[own]} <= body.shape.parts
            low, high = body.vertices.min(axis=0) - 0.001, body.vertices.max(axis=0) + 0.001
            inside += list(((points[own] > low) & (points[own] < high)).all(axis=1))
    # The rest are frayed outlines.
    assert len(inside) > 10_000 and np.mean(inside) > 0.93


def test_every_kind_shows_and_most_views_show_objects(views):
    assert {kind for view in views for kind in np.unique(view.kind)} == set(Kind)
    assert np.mean([(view.kind == Kind.OBJECT).any() for view in views]) > 0.85


def test_depth_has_holes_and_errors_of_millimetres(views):
    depth, exact = (np.array([getattr(view, name) for view in views]) for name in ("depth", "exact_depth"))
    assert np.isfinite(depth).all() and 0.05 < np.mean(depth == 0) < 0.5
    assert 0.0003 < np.median(np.abs(depth - exact)[depth > 0]) < 0.004


def test_the_contact_sheet_has_three_pictures_of_each_view(tmp_path):
    contact_sheet(tmp_path / "sheet.png", site="bin", rows=1)
    assert Image.open(tmp_path / "sheet.png").size == (2 * 3 * 320, 240)
