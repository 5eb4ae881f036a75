import numpy as np
import pytest

from dcc_perception import DccError
from dcc_perception.segmentation.instances import split_by_id
from dcc_perception.segmentation.scenes import is_whole_scene
from dcc_perception.segmentation.tabletop import segment_tabletop
from test.messages import in_camera, merged, tabletop
from training.measures.frames import frame_points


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


def test_objects_are_cut_from_a_table_in_front_of_a_wall(scene):
    objects = [scene[name] for name in ("mug", "bowl", "bottle")]
    ids = segment_tabletop(tabletop(*objects))
    table, *found = np.split(ids, np.cumsum([240 * 320, *map(len, objects[:-1])]))
    assert np.mean(table > 0) < 0.01 and ids.max() == 3
    assert all(np.mean(own == own.max()) > 0.85 and own.max() for own in found)


@pytest.mark.parametrize("points", [np.empty((0, 3)), np.ones((5000, 3)), np.full((5000, 3), np.nan)])
def test_no_table_gives_no_objects(points):
    assert not segment_tabletop(points).any()


def test_a_scene_is_told_from_an_object(scene):
    assert is_whole_scene(tabletop(), None)
    assert not any(is_whole_scene(np.tile(in_camera(points), (4, 1)), None) for points in scene.values())


def test_real_frames_are_scenes(real_data):
    clouds = [frame_points(np.load(path)) for path in (real_data / "frames").glob("*.npz")]
    assert clouds and all(is_whole_scene(points[np.isfinite(points[:, 0])], None) for points in clouds)


def test_points_that_surround_the_camera_give_no_objects():
    floor = np.c_[np.random.default_rng(0).random((5000, 2)) - 0.5, np.full(5000, -0.1)]
    assert not segment_tabletop(np.r_[floor, np.tile([(0.1, 0, 0), (-0.1, 0, 0)], (300, 1))]).any()
