"""Grasps against the true solids of a scene, whatever the node was told of them."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dcc_perception.inputs.bag_messages import make
from dcc_perception.outputs.messages import Outputs
from test.messages import OPTICAL, cloud, tf
from test.segmentation.desk import TABLE, Solid, view
from test.stream.rig import can, grasps_of, pose_of, shot

SCENES = {
    "a carton 8 mm away": [Solid((0.6, 0.19, 0), (0.5, 0.3, 0.5))],
    "a carton that hides its side": [Solid((0.7, 0.02, 0), (0.2, 0.24, 0.7))],
    "a divider": [Solid((0.6, -0.047, 0), (0.3, 0.003, 0.14))],
    "a shelf above": [Solid((0.72, 0, 0.2), (0.3, 0.6, 0.02))],
    "a bin": [Solid((0.6, side * 0.05, 0), (0.2, 0.005, 0.14)) for side in (-1, 1)],
    "a wire": [Solid((0.6, 0, 0.2), (0.004, 0.5, 0.004)), Solid((0.5, 0, 0), (0.004, 0.004, 0.3))],
}
PLACES = {"a carton that hides its side": (0.63, -0.15)}


def block(*spans):
    return np.stack(np.meshgrid(*(np.arange(a, b + 1e-6, 0.002) for a, b in spans)), -1).reshape(-1, 3)


def collides(grasp, solids):
    half = grasp["width"] / 2
    fingers = [block((-0.01, 0.01), y, (-0.05, 0.002)) for y in ((half, half + 0.01), (-half - 0.01, -half))]
    body = np.concatenate([*fingers, block((-0.02, 0.02), (-0.0525, 0.0525), (-0.2, -0.05))])
    at = Rotation.from_quat(grasp["quaternion"]).apply(body) + grasp["position"]
    return any(
        (np.abs(at - each.centre - (0, 0, each.size[2] / 2)) < np.array(each.size) / 2 - 0.001).all(1).any()
        for each in solids
    )


def grasps_near(place, heard):
    """Those of the can, in each frame."""
    own = [
        each for each in heard.answers if np.linalg.norm(np.subtract(each["box"]["center"][:2], place)) < 0.04
    ]
    return [grasps_of(each) for each in own if each["label"] == "can"]


def seen_with(play, how, place, *solids):
    seen = view(can(*place), *solids)
    box = np.add([*place, 0, *place, 0], [-0.03, -0.03, 0, 0.03, 0.03, 0.13])
    if how in ("mask", "workspace"):
        mask = seen.truth == 1 if how == "mask" else seen.truth
        values = {"workspace": box.tolist()} if how == "workspace" else {}
        return play(pose_of(seen), *shot(seen, mask=mask), target_frame="base_link", **values)
    if how == "segment":
        return play(pose_of(seen), *shot(seen), target_frame="base_link")
    kept = seen.depth > 0 if how == "cloud with background" else seen.truth > 0
    ids = seen.truth == 1 if how == "cloud with background" else seen.truth
    message = cloud(seen.points[kept], frame=OPTICAL, instance=ids[kept])
    return play(pose_of(seen), ("/objects", 1, message), target_frame="base_link")


@pytest.mark.parametrize("name", SCENES)
def test_no_grasp_goes_through_what_the_camera_sees(play, name):
    place = PLACES.get(name, (0.6, 0))
    [free] = grasps_near(place, seen_with(play, "mask", place))
    assert any(collides(grasp, SCENES[name]) for grasp in free)
    for how in ("mask", "workspace", "cloud with background", "cloud of objects"):
        [grasps] = grasps_near(place, seen_with(play, how, place, *SCENES[name]))
        assert not any(collides(grasp, [*SCENES[name], TABLE]) for grasp in grasps), how


def test_the_segmenters_objects_clear_what_it_takes_for_no_object(play):
    [grasps] = grasps_near((0.6, 0), seen_with(play, "segment", (0.6, 0), *SCENES["a shelf above"]))
    assert grasps and not any(collides(grasp, SCENES["a shelf above"]) for grasp in grasps)


@pytest.mark.parametrize("how", ["mask", "segment", "cloud with background", "cloud of objects"])
def test_what_is_out_of_the_way_costs_no_grasp_and_only_missing_surroundings_are_mentioned(play, how):
    heard = seen_with(play, how, (0.6, 0), Solid((0.6, 0.3, 0), (0.2, 0.1, 0.2)))
    assert sum(grasp["part"] == "body" for grasp in grasps_near((0.6, 0), heard)[0]) == 3
    assert ("cannot be checked" in heard.said) == (how == "cloud of objects")


def test_the_segmenters_table_lets_fingers_down_to_a_low_thing_and_no_lower(play):
    """No depth comes from the box's lowest 15 mm, so only the table tells that there is room."""
    seen = view(Solid((0.6, 0, 0), (0.12, 0.05, 0.026), turn=0.5), noise=0.0005)
    seen.depth[(seen.truth > 0) & (seen.points @ seen.up + 0.6 < 0.015)] = 0
    heard = play(pose_of(seen), *shot(seen), target_frame="base_link")
    grasps = grasps_of(heard.answers[0])
    assert grasps and not any(collides(grasp, [TABLE]) for grasp in grasps)
    assert min(grasp["position"][2] for grasp in grasps) < 0.015


def test_cans_on_a_stack_and_on_a_lower_level_get_grasps_that_clear_what_they_stand_on(play):
    upper, lower = (
        TABLE._replace(centre=(0.8, y, z), size=(1, 0.7, 0.03)) for y, z in ((0.3, -0.03), (-0.4, -0.18))
    )
    carton = Solid((0.6, 0.15, 0), (0.2, 0.2, 0.08), (200, 60, 40))
    cans = [can()._replace(centre=place) for place in ((0.6, 0.15, 0.08), (0.8, -0.25, -0.15))]
    seen = view(*cans, carton, room=(upper, lower))
    heard = play(pose_of(seen), *shot(seen), target_frame="base_link")
    for each in cans:
        [grasps] = grasps_near(each.centre[:2], heard)
        assert grasps and not any(collides(grasp, [upper, lower, carton]) for grasp in grasps)


def test_a_kept_grasp_goes_in_the_very_frame_in_which_something_comes_into_its_way(play):
    hand = SCENES["a shelf above"]
    views = [view(can()), view(can()), view(can(), *hand), view(can(), *hand)]
    records = [r for n, seen in enumerate(views) for r in shot(seen, 1 + n / 30, mask=seen.truth == 1)]
    frames = grasps_near((0.6, 0), play(pose_of(views[0]), *records, target_frame="base_link"))
    assert [any(collides(grasp, hand) for grasp in grasps) for grasps in frames] == [True, True, False, False]
    assert all(frames)


def test_objects_alone_are_mentioned_once(play, mug):
    heard = play(*[("/objects", 1 + n, cloud(mug, 1 + n)) for n in range(3)])
    assert heard.labels == ["mug"] * 3 and heard.said.count("cannot be checked") == 1


def test_no_grasp_is_given_in_another_frame_while_tf_lacks_the_target(play):
    seen = view(can())
    links = [("/tf", at, tf(at, "map", "base_link", (1, 0, 0), Rotation.identity())) for at in (0.9, 1.1)]
    records = [*shot(seen, 1, mask=seen.truth), links[1], *shot(seen, 2, mask=seen.truth)]
    heard = play(links[0], pose_of(seen), *records, target_frame="map")
    assert [(each["frame_id"], bool(grasps_of(each))) for each in heard.answers] == [
        ("map", True),
        (OPTICAL, False),
    ]
    poses = [Outputs(make).grasps(frame) for frame in heard.frames]
    assert [(each.header.frame_id, len(each.poses)) for each in poses] == [("map", 1), ("map", 0)]


def test_the_gripper_clears_the_hand_that_holds_a_real_mug(recognizer, real_data):
    from training.datasets.desks import frame_points
    from training.measures.grasps import is_in_the_way
    from training.measures.playback import play

    data = dict(np.load(real_data / "sequences" / "functo_pour.npz"))
    frames = play(recognizer, data, segment=False, poses=True, tracking=True)
    hits = [
        is_in_the_way(points, grasp)
        for depth, objects in zip(data["depth"], frames, strict=True)
        for points in [frame_points(data | {"depth": depth})[::2]]
        for found in objects
        for grasp in found.recognition.every_grasp
    ]
    assert len(hits) > 50 and not any(hits)
