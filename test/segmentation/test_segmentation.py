import numpy as np
import pytest

from dcc_perception import DccError
from dcc_perception.segmentation.instances import split_by_id
from dcc_perception.segmentation.scenes import is_whole_scene
from test.messages import in_camera, merged, tabletop
from training.datasets.desks import frame_points
from training.datasets.real import read_scans


def test_ids_split_a_cloud_and_background_is_skipped():
    ids = np.array([5, 0, 9, 5, -1, 2**32 - 1, 3])
    objects = split_by_id(np.ones((7, 3)), ids, [0, 3], semantic=False)
    assert {number: rows.tolist() for number, rows in objects.items()} == {5: [0, 3], 9: [2]}


def test_one_semantic_label_over_two_mugs_gives_two_whole_mugs(mug):
    points, ids = merged(mug, mug + (0, 0.2, 0))
    objects = split_by_id(points, np.full(len(points), 41), [0], semantic=True)
    assert sorted(objects) == [41, 42]
    assert all(len(set(ids[rows])) == 1 and len(rows) > 0.98 * len(mug) for rows in objects.values())


def test_too_many_objects_are_refused():
    with pytest.raises(DccError, match="limit is 256"):
        split_by_id(np.ones((300, 3)), np.arange(300), [], semantic=False)


def bowl_from_the_side(centre):
    """The outside of the near wall and the inside of the far one, with three centimetres between them."""
    rays = np.random.default_rng(0).normal(size=(12000, 3))
    rays = rays[rays[:, 2] < 0] / np.linalg.norm(rays[rays[:, 2] < 0], axis=1, keepdims=True)
    return 0.08 * rays[(np.abs(rays[:, 0]) > 0.2) & (rays[:, 2] > -0.75)] + centre


@pytest.mark.parametrize("second", [(0.18, 0, 0), (0, 0.18, 0)])
def test_one_label_keeps_each_bowl_whole_and_two_bowls_apart(second):
    points, ids = merged(bowl_from_the_side((0.5, 0, 0)), bowl_from_the_side(np.add(second, (0.5, 0, 0))))
    objects = split_by_id(points, np.ones(len(points), int), [0], semantic=True)
    assert sorted(sorted(set(ids[rows])) for rows in objects.values()) == [[1], [2]]
    assert sum(map(len, objects.values())) == len(points)


def test_one_label_keeps_real_bowls_whole(real_data):
    bowls = [scan.points for scan in read_scans(real_data / "scans", "tune") if scan.expected == "bowl"]
    counts = [len(split_by_id(own, np.ones(len(own), int), [0], semantic=True)) for own in bowls]
    assert len(counts) > 20 and set(counts) == {1}


def test_a_labelled_cloud_in_millimetres_is_left_whole_for_the_recognizer_to_refuse(mug):
    points = 1000 * merged(mug, mug + (0, 0.2, 0))[0]
    assert list(split_by_id(points, np.ones(len(points), int), [0], semantic=True)) == [1]


@pytest.mark.parametrize("organised", [False, True])
def test_a_large_cloud_in_millimetres_is_told_to_set_scale(recognizer, mug, organised):
    for points in (1000 * tabletop(), 1000 * np.tile(in_camera(mug), (12, 1))):
        assert not is_whole_scene(points, None, organised=organised)
        assert "`scale`" in recognizer.recognize(points).warning


def test_a_scene_is_told_from_an_object(scene):
    assert is_whole_scene(tabletop(), None)
    assert not any(is_whole_scene(np.tile(in_camera(points), (4, 1)), None) for points in scene.values())


def test_real_frames_are_scenes(real_data):
    clouds = [frame_points(np.load(path)) for path in (real_data / "frames").glob("*.npz")]
    assert clouds and all(is_whole_scene(points[np.isfinite(points[:, 0])], None) for points in clouds)
