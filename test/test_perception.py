import numpy as np
import pytest

from dcc_perception import DccError, Perception
from dcc_perception.segmentation import grouping, tabletop
from test.segmentation.desk import Solid, view
from test.stream.rig import can, play, pose_of, shot  # noqa: F401


@pytest.fixture(scope="module")
def seen():
    return view(can(0.6, 0.12), Solid((0.7, -0.15, 0), (0.16, 0.06, 0.21), turn=0.6))


@pytest.fixture(scope="module")
def depth(seen):
    return (seen.depth * 1000).round().astype(np.uint16)


@pytest.fixture
def perception(recognizer):
    return Perception(recognizer=recognizer)


def named(scene, label):
    return next(each for each in scene.objects if each.label == label)


def test_a_bare_frame_is_segmented_named_and_given_grasps(perception, seen, depth):
    scene = perception.step(depth, seen.intrinsics, colour=seen.colour)
    assert sorted(each.label for each in scene.objects) == ["box", "can"]
    assert min(seen.overlaps(scene.ids)) > 0.8
    assert set(np.unique(scene.ids)) == {0, *(each.instance for each in scene.objects)}
    tin = named(scene, "can")
    assert tin.upright and tin.grasps
    assert np.allclose(tin.box.center, seen.points[seen.truth == 1].mean(axis=0), atol=0.03)


def test_a_pose_puts_results_in_its_world_and_tracks_follow_a_moving_camera(perception):
    tracks = set()
    for number, y in enumerate((0, 0.05, 0.1)):
        seen = view(can(0.6, 0.12), at=(0, y, 0.6))
        given = {"mask": seen.truth * (number + 5), "pose": seen.to_world, "stamp": number / 10}
        (tin,) = perception.step(seen.depth, seen.intrinsics, depth_scale=1, **given).objects
        assert tin.instance == number + 5
        assert np.allclose(tin.whole_box.center, (0.6, 0.12, 0.06), atol=0.015)
        tracks.add(tin.track)
    assert len(tracks) == 1 and None not in tracks


def test_it_answers_as_replay_does(perception, seen, depth, play):  # noqa: F811
    replayed = play(pose_of(seen), *shot(seen, mask=seen.truth), target_frame="base_link").answers
    scene = perception.step(depth, seen.intrinsics, mask=seen.truth, pose=seen.to_world, stamp=1)
    assert len(replayed) == 2
    for ours, theirs in zip(scene.objects, replayed, strict=True):
        assert (ours.label, ours.points) == (theirs["label"], theirs["points"])
        assert np.allclose(ours.box.center, theirs["box"]["center"], atol=1e-3)


def test_it_takes_the_nodes_parameters(recognizer, seen, depth):
    own = Perception(recognizer=recognizer, classes="can", tracking=False, workspace="0,0,-1,2,1,1")
    (tin,) = own.step(depth, seen.intrinsics, mask=seen.truth, pose=seen.to_world).objects
    assert (tin.label, tin.track) == ("can", None)
    with pytest.raises(DccError, match="no parameter 'trackin'.*tracking"):
        Perception(trackin=False)


def test_metres_four_intrinsics_and_grey_are_taken_too(perception, seen):
    (fx, _, cx), (_, fy, cy), _ = seen.intrinsics
    scene = perception.step(seen.depth, (fx, fy, cx, cy), colour=seen.colour[..., 0], mask=seen.truth == 1)
    assert [each.label for each in scene.objects] == ["can"]


def test_a_frame_with_no_readings_has_no_objects(recognizer, seen, depth):
    scene = Perception(recognizer=recognizer, warn=lambda _: None).step(depth * 0, seen.intrinsics)
    assert scene.objects == [] and scene.ids.shape == depth.shape and not scene.ids.any()


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"depth": np.zeros((480, 640), np.uint8)}, "16 bits"),
        ({"depth": "depth.png"}, "array of numbers"),
        ({"intrinsics": None}, "intrinsics"),
        ({"intrinsics": [[544, 0, 0], [0, 544, 0], [320, 240, 1]]}, "intrinsics"),
        ({"depth_scale": 1000}, "implausible"),
        ({"mask": np.zeros((240, 320), int)}, "align"),
        ({"mask": np.full((480, 640), 0.5)}, "whole numbers"),
        ({"colour": np.zeros((3, 480, 640), np.uint8)}, "colour"),
        ({"pose": np.eye(4) * 2}, "rigid"),
        ({"up": (0, 0)}, "up"),
        ({"stamp": np.nan}, "stamp"),
    ],
)
def test_bad_input_is_named_and_the_next_frame_is_answered(perception, seen, depth, wrong, cause):
    right = {"depth": depth, "intrinsics": seen.intrinsics, "mask": seen.truth}
    with pytest.raises(DccError, match=cause):
        perception.step(**right | wrong)
    assert len(perception.step(**right).objects) == 2


def test_a_name_is_no_surer_than_its_segment_is_whole(recognizer, seen, depth, monkeypatch):
    def answers(wholeness, own=recognizer):
        def group(*given, real=grouping.group):
            found = real(*given)
            return found._replace(wholeness=np.full_like(found.wholeness, wholeness))

        monkeypatch.setattr(tabletop, "group", group)
        return Perception(recognizer=own).step(depth, seen.intrinsics, colour=seen.colour).objects

    sure = answers(1.0)
    assert min(each.confidence for each in sure) > 0.6
    doubted = answers(0.5)
    assert [each.label for each in doubted] == [each.label for each in sure]
    assert [sum(each.scores.values()) for each in doubted] == pytest.approx([0.5, 0.5], abs=1e-3)
    assert [each.label for each in answers(0.1)] == ["unknown"] * 2
    paper = recognizer.changed(score="paper")
    assert [each.scores for each in answers(0.1, paper)] == [each.scores for each in answers(1.0, paper)]
