"""Tracks as a user meets them: clouds into the pipeline, answers out."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dcc_perception.inputs.bag_messages import make
from dcc_perception.inputs.pointcloud2 import Cloud
from dcc_perception.outputs.messages import Outputs
from dcc_perception.stream.player import Player
from dcc_perception.stream.settings import Settings
from test.messages import CAMERA_AT, CAMERA_TURN, OPTICAL, cloud, in_camera, merged, tf
from test.stream.test_pipeline import Heard


class Film:
    def __init__(self, recognizer, **values):
        self.heard, self.rng = Heard(), np.random.default_rng(0)
        self.player = Player(Settings().updated({"topics": "objects,more"} | values), recognizer, self.heard)

    def show(self, seconds, *objects, frame="base_link", topic="objects"):
        """With fresh noise and fresh instance ids. Returns what was found, in the order given."""
        points, ids = merged(*objects) if objects else (np.empty((0, 3)), np.empty(0, int))
        names = self.rng.permutation(200) + 1
        noisy = points + self.rng.normal(0, 0.0005, points.shape)
        self.player.show(topic, cloud(noisy, seconds, frame, instance=names[ids]), seconds)
        self.player.finish()
        found = {each.instance: each for each in self.heard.frames[-1].found}
        return [found[name] for name in names[1 : len(objects) + 1]]

    def tracks(self, *arguments, **options):
        return [each.track for each in self.show(*arguments, **options)]


def placed(points, like):
    return points + (*(like.mean(axis=0) - points.mean(axis=0))[:2], 0)


def turned(points, degrees):
    centre = points.mean(axis=0)
    return Rotation.from_euler("z", degrees, degrees=True).apply(points - centre) + centre


@pytest.mark.parametrize("with_tf", [True, False])
def test_objects_keep_their_tracks_while_the_camera_swings(recognizer, scene, with_tf):
    film, seen = Film(recognizer, upright_frame="odom" if with_tf else "none"), []
    for step in range(8):
        turn = Rotation.from_euler("z", 9 * step, degrees=True) * CAMERA_TURN
        if with_tf:
            film.player.locator.add_transforms(tf(1 + step / 10, "odom", turn=turn), static=False)
        objects = [turn.inv().apply(scene[name] - CAMERA_AT) for name in ("mug", "bowl", "can", "bottle")]
        seen.append(film.tracks(1 + step / 10, *objects, frame=OPTICAL))
    assert len(set(seen[0])) == 4 and seen == [seen[0]] * 8


def test_a_carried_object_keeps_its_track_and_its_poses_follow_it(recognizer, scene):
    film, first = Film(recognizer), None
    for step in range(8):
        mug = turned(scene["mug"], 12 * step) + (0, 0.03 * step, 0.09 * step)
        found, _ = film.show(1 + step / 10, mug, scene["bowl"])
        first = first or found
        assert found.track == first.track
        assert np.allclose(found.recognition.box.center, mug.mean(axis=0), atol=0.03)


@pytest.mark.parametrize(("absence", "is_same"), [(9.5, True), (12, False)])
def test_an_object_is_remembered_for_ten_seconds(recognizer, mug, absence, is_same):
    film = Film(recognizer)
    before = film.tracks(1, mug)
    film.show(1.1)
    [waiting] = film.player.pipeline.scene(now=3.1)
    assert (waiting["track"], waiting["label"], waiting["unseen_for"]) == (before[0], "mug", 2.1)
    assert film.player.pipeline.scene(now=12) == []
    film.show(absence + 0.9)
    assert (film.tracks(absence + 1, mug) == before) == is_same


def test_another_object_in_the_same_place_starts_afresh_and_the_first_may_return(recognizer, scene, mug):
    film = Film(recognizer)
    for step in range(12):
        [before] = film.show(1 + step / 30, mug)
    [other] = film.show(1.4, placed(scene["bowl"], mug))
    assert other.track != before.track and other.recognition.label == "bowl"
    assert "earlier views" not in other.judgement.terms
    assert film.tracks(1.43, mug) == [before.track]


def test_a_jump_back_in_time_forgets_every_track(recognizer, mug):
    film = Film(recognizer)
    assert [film.tracks(seconds, mug) for seconds in (5, 6, 5.9, 7, 5)] == [[1], [1], [1], [1], [2]]


def test_cameras_that_share_a_frame_share_tracks(recognizer, scene):
    film = Film(recognizer)
    film.player.locator.add_transforms(tf(), static=True)
    first = film.tracks(1, scene["mug"], scene["bowl"])
    second = film.tracks(900, in_camera(scene["bowl"]), in_camera(scene["mug"]), frame=OPTICAL, topic="more")
    assert second == first[::-1] == film.tracks(1.1, scene["bowl"], scene["mug"])


def test_a_still_object_is_judged_three_times_a_second_and_a_turned_one_at_once(recognizer, mug):
    film = Film(recognizer)
    found = [film.show(1 + step / 30, mug)[0] for step in range(31)]
    judged = [step for step in range(1, 31) if found[step].judgement is not found[step - 1].judgement]
    assert 3 <= len(judged) <= 4 and np.diff([0, *judged]).max() <= 10
    carried = found[judged[0] - 1]
    fresh = recognizer.recognize(carried.points, (0, 0, 1))
    assert np.mean(carried.recognition.part_ids == fresh.part_ids) > 0.95
    for moved in (turned(mug, 40), turned(mug, 40) + (0.015, 0, 0)):
        found.append(film.show(1 + len(found) / 30, moved)[0])
        assert found[-1].judgement is not found[-2].judgement and found[-1].track == found[0].track


def test_boxes_and_the_best_grasp_of_a_still_object_hold_still(recognizer, scene):
    film = Film(recognizer)
    frames = [
        [each.recognition for each in film.show(step / 5, scene["can"], scene["mug"])]
        for step in range(1, 12)
    ]
    for before, after in (pair for frame in pairwise(frames) for pair in zip(*frame, strict=True)):
        for old, new in ((before.box, after.box), (before.whole_box, after.whole_box)):
            assert abs(np.dot(old.quaternion, new.quaternion)) > np.cos(np.radians(15) / 2)
    best = [max((g for part in mug.parts for g in part.grasps), key=lambda g: g.score) for _, mug in frames]
    assert np.ptp([grasp.position for grasp in best], axis=0).max() < 0.005


def test_without_tracking_each_frame_has_its_own_answer(recognizer, mug):
    film = Film(recognizer, tracking=False)
    for step in range(3):
        [found] = film.show(1 + step / 30, mug)
        assert found.track is None
        assert found.recognition.to_json() == recognizer.recognize(found.points, (0, 0, 1)).to_json()


def test_target_frame_moves_every_output_and_detections_name_their_track(recognizer, mug):
    film, outputs = Film(recognizer, target_frame="base_link"), Outputs(make)
    outputs.register(recognizer.prior.names, recognizer.part_names)
    [lost] = film.show(1, in_camera(mug), frame=OPTICAL)
    assert film.heard.frames[-1].frame_id == OPTICAL and "target_frame" in " ".join(film.heard.warnings)
    film.player.locator.add_transforms(tf(), static=True)
    [found] = film.show(2, in_camera(mug), frame=OPTICAL)
    frame = film.heard.frames[-1]
    answer = frame.to_json(found)
    assert (answer["frame_id"], answer["track"]) == ("base_link", lost.track)
    assert np.allclose(answer["whole_box"]["center"], mug.mean(axis=0), atol=0.03)
    assert np.allclose(Rotation.from_quat(answer["box"]["quaternion"]).apply((0, 0, 1)), (0, 0, 1), atol=1e-3)
    assert np.allclose(Cloud(outputs.parts(frame)).points(), mug, atol=0.004)
    best = [part["grasps"][0]["position"] for part in answer["parts"] if part["grasps"]]
    poses = outputs.grasps(frame)
    assert best and poses.header.frame_id == "base_link"
    assert np.allclose(
        [(pose.position.x, pose.position.y, pose.position.z) for pose in poses.poses], best, atol=1e-4
    )
    assert all(np.linalg.norm(mug - position, axis=1).min() < 0.045 for position in best)
    detections = outputs.detections(frame).detections + outputs.part_detections(frame).detections
    assert {each.id for each in detections} == {str(found.track)}


def test_a_publisher_that_never_stamps_is_timed_by_its_arrivals(recognizer, mug):
    film = Film(recognizer)
    for arrival in (0, 1, 2, 20):
        film.player.show("objects", cloud(mug, 0), arrival)
        film.player.show("objects", cloud([], 0, instance=0), arrival + 0.2)
    assert [found.track for frame in film.heard.frames for found in frame.found] == [1, 1, 1, 2]


def test_the_scene_has_no_grasps_while_tf_lacks_the_target_frame(recognizer, mug):
    film = Film(recognizer, target_frame="base_link", up=list(CAMERA_TURN.inv().apply((0, 0, 1))))
    film.show(1, in_camera(mug), frame=OPTICAL)
    [lost] = film.player.pipeline.scene(now=1)
    film.player.locator.add_transforms(tf(), static=True)
    film.show(2, in_camera(mug), frame=OPTICAL)
    [placed] = film.player.pipeline.scene(now=2)
    assert placed["grasps"] and not (lost["grasps"] or any(part["grasps"] for part in lost["parts"]))


def test_the_longest_unseen_track_makes_room_for_a_new_one(recognizer, scene, monkeypatch):
    monkeypatch.setattr("dcc_perception.tracking.tracker.MAX_TRACKS", 3)
    film = Film(recognizer)
    tracks = [film.tracks(1 + step / 10, scene["can"] + (step, 0, 0))[0] for step in range(5)]
    assert [each["track"] for each in film.player.pipeline.scene(now=1.4)] == tracks[2:]
