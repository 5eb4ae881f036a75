"""What `~/scene` holds while things are taken, hidden, swapped and turned."""

import numpy as np
import pytest

from dcc_perception import Perception
from dcc_perception.grasping.planner import Planner
from dcc_perception.stream.live_tracks import track_json
from test.behaviour.things import LENS, aimed, around, block, bottle, can, cylinder, mug, photographed, vessel

RATE = 10
FRONT = around(180, 0.5)
MUG, CAN = mug().turned("z", 90).at(y=0.1), can().at(y=-0.1)
LID = (cylinder(0.09, 0.008) | cylinder(0.008, 0.05)).at(y=-0.1)


class Desk:
    def __init__(self, recognizer):
        self.perception, self.time = Perception(recognizer=recognizer), 0
        self.rng, self.has_pose = np.random.default_rng(0), True

    def show(
        self,
        *things,
        frames=4,
        camera=FRONT,
        target=(0, 0, 0.05),
        mask=lambda ids: ids,
        rate=RATE,
        blind=False,
    ):
        """Gives the scene after the last frame, by track. Pixels that `mask` makes 0 are background.

        To a `blind` camera the things give no depth.
        """
        turn = aimed(camera, target)
        pose = np.r_[np.c_[turn.as_matrix(), camera], [[0, 0, 0, 1]]]
        depth, ids = photographed(things, camera, turn, self.rng)
        depth, pose = depth * (ids == 0) if blind else depth, pose if self.has_pose else None
        for _ in range(frames):
            self.time += 1 / rate
            scene = self.perception.step(depth, LENS, mask=mask(ids), pose=pose, stamp=self.time)
        return {each.track: track_json(each, scene) for each in scene.remembered}

    def look_away(self, seconds):
        return self.show(frames=seconds, target=(-0.5, 0.6, 0), rate=1)


@pytest.fixture
def desk(recognizer):
    return Desk(recognizer)


def at(thing, scene):
    [found] = [each for each in scene.values() if thing.distance(np.array([each["box"]["center"]])) < 0.04]
    return found


def handle_of(answer):
    [handle] = [part for part in answer["parts"] if part["name"] == "handle"]
    return handle


def states(scene):
    return {track: each["state"] for track, each in scene.items()}


@pytest.mark.parametrize("thing", [CAN, block(0.12, 0.08, 0.012).at(y=-0.1), LID], ids=["can", "flat", "lid"])
def test_a_picked_object_is_gone_within_half_a_second(desk, thing):
    before = desk.show(MUG, thing)
    assert len(before) == 2 and [*desk.show(MUG, frames=RATE // 2)] == [at(MUG, before)["track"]]


def test_one_frame_without_it_ends_nothing(desk):
    before = desk.show(MUG, CAN)
    assert desk.show(MUG, frames=1).keys() == before.keys()
    assert states(desk.show(MUG, CAN, frames=1)) == states(before)


def test_what_is_out_of_view_stays_with_its_grasps_and_comes_back_with_its_track(desk):
    before = desk.show(MUG, CAN)
    away = desk.look_away(40)
    assert states(away) == dict.fromkeys(before, "hidden")
    assert all(away[track]["grasps"] == each["grasps"] != [] for track, each in before.items())
    after = desk.show(MUG, CAN, camera=around(150, 0.55), frames=1)
    assert [at(thing, after)["track"] for thing in (MUG, CAN)] == [at(t, before)["track"] for t in (MUG, CAN)]


def test_what_was_taken_while_the_camera_looked_away_goes_once_its_place_shows(desk):
    before = desk.show(MUG, CAN)
    desk.look_away(12)
    assert [*desk.show(MUG, frames=RATE // 2)] == [at(MUG, before)["track"]]


def test_what_is_hidden_behind_another_thing_stays(desk):
    track, screen = at(CAN, desk.show(CAN))["track"], block(0.03, 0.2, 0.25).at(-0.15, -0.08)
    assert desk.show(CAN, screen, frames=15, rate=1)[track]["state"] == "hidden"
    assert states(desk.show(CAN)) == {track: "visible"}


def test_a_mug_keeps_its_handle_its_box_and_its_grasps_when_the_camera_goes_round(desk):
    thing = mug()
    [first] = desk.show(thing, camera=around(90, 0.55, 0.3)).values()
    for degrees in (110, 130, 150, 170, 180, 180):
        [last] = desk.show(thing, camera=around(degrees, 0.7, 0.25)).values()
    assert (last["track"], last["label"], last["missing_parts"]) == (first["track"], "mug", [])
    assert np.allclose(handle_of(last)["centroid"], handle_of(first)["centroid"], atol=0.015)
    # A hidden handle's chance is lower, so the rim may come first.
    assert first["grasps"][0]["part"] == "handle" and handle_of(last)["grasps"][0] in last["grasps"]
    assert max(last["whole_box"]["size"][:2]) > 0.105


def test_a_remembered_grasp_is_offered_only_while_it_is_clear(desk):
    thing, behind = mug(), around(180, 0.7, 0.25)
    for degrees in (90, 120, 150):
        desk.show(thing, camera=around(degrees, 0.55, 0.3))
    [seen] = desk.show(thing, camera=behind).values()
    assert handle_of(seen)["grasps"]
    roof = block(0.14, 0.24, 0.2).at(0.145) | block(0.2, 0.24, 0.06).at(0.115, 0, 0.14)
    walls = block(0.12, 0.08, 0.2).at(0.1, 0.07) | block(0.12, 0.08, 0.2).at(0.1, -0.07)
    blocked = desk.show(thing, roof | walls, camera=behind, mask=lambda ids: ids * (ids == 1))
    assert not handle_of(blocked[seen["track"]])["grasps"]


def test_no_grasp_stays_inside_the_box_that_replaced_a_can(desk):
    track = at(CAN, desk.show(MUG, CAN))["track"]
    carton = block(0.14, 0.14, 0.2).at(y=-0.1)
    assert not desk.show(MUG, carton, frames=1).get(track, {}).get("grasps")
    assert track not in desk.show(MUG, carton)


def test_a_few_pixels_do_not_keep_an_old_answer_fresh(desk):
    [track] = desk.show(CAN)

    def scrap(ids):
        return ids * (np.cumsum(ids).reshape(ids.shape) <= 25)

    [kept] = desk.show(CAN, frames=2 * RATE, mask=scrap).values()
    assert (kept["track"], kept["state"]) == (track, "hidden") and kept["unseen_for"] > 1.9


def test_one_split_view_leaves_no_second_mug(desk):
    [track] = desk.show(MUG)

    def halved(ids):
        return ids * (1 + (np.arange(ids.shape[1]) > np.nonzero(ids)[1].mean()))

    desk.show(MUG, frames=1, mask=halved)
    assert [*desk.show(MUG, frames=RATE // 2)] == [track]


def test_a_small_thing_in_a_large_ones_place_takes_nothing_from_it(desk):
    laptop = block(0.22, 0.32, 0.018) | block(0.008, 0.32, 0.21).turned("y", 15).at(0.11, 0, 0.015)
    [before] = desk.show(laptop, frames=12, camera=around(180, 0.7)).values()
    [after] = desk.show(block(0.11, 0.07, 0.04).at(0.03), camera=around(180, 0.7)).values()
    assert before["label"] == "laptop" != after["label"] and after["track"] != before["track"]


def test_a_mug_that_is_turned_to_show_its_handle_is_taken_by_it(desk):
    [before] = desk.show(mug(), frames=8, camera=around(180, 0.7, 0.25)).values()
    assert before["grasps"][0]["part"] != "handle"
    for degrees in (20, 40, 60, 80, 90):
        [after] = desk.show(mug().turned("z", degrees), camera=around(180, 0.7, 0.25)).values()
    assert after["track"] == before["track"] and after["grasps"][0]["part"] == "handle"


def test_the_handle_of_a_mug_that_was_turned_is_not_remembered_where_it_was(desk):
    desk.show(mug().turned("z", 90))
    [after] = desk.show(mug().turned("z", -90)).values()
    assert handle_of(after)["centroid"][1] < -0.04
    assert all(grasp["position"][1] < 0 for grasp in handle_of(after)["grasps"])


def test_an_object_that_is_put_elsewhere_is_not_also_where_it_was(desk):
    desk.show(MUG, bottle().at(y=-0.15))
    desk.show(MUG, frames=2)
    moved = bottle().at(0.15, -0.05)
    after = desk.show(MUG, moved, frames=RATE // 2)
    assert len(after) == 2 and at(moved, after)["state"] == "visible"


def test_a_track_out_of_view_holds_little_memory(desk):
    desk.show(MUG, CAN)
    desk.look_away(2)
    for track in desk.perception.tracker.tracks.values():
        assert not len(track.segment.points) and not track.kept and len(track.presence.memory.points) < 1000


def test_a_shallow_bowl_goes_though_its_inside_lay_on_the_table(desk):
    desk.show(vessel(0.03, 0.045, top=0.07), camera=around(180, 0.2, 0.6))
    assert not desk.show(frames=RATE // 2, camera=around(180, 0.2, 0.6))


def test_a_glimpse_at_the_pictures_edge_is_no_new_object(desk):
    [track] = desk.show(MUG)
    for aside in np.arange(0.15, 0.3, 0.015):
        assert [*desk.show(MUG, frames=1, target=(0, -aside, 0.05), rate=2)] == [track]


def test_two_things_that_were_cut_out_as_one_get_their_tracks_back(desk):
    near = can().at(y=0.02)
    before = desk.show(MUG, near)
    assert len(desk.show(MUG, near, frames=15, rate=1, mask=np.sign)) == 1
    after = desk.show(MUG, near)
    assert at(near, after)["track"] == at(near, before)["track"] and after.keys() == before.keys()


def test_a_still_object_is_searched_once_a_second_and_gets_grasps_soon_after_it_is_freed(desk, monkeypatch):
    searches, plan = [], Planner.plan
    monkeypatch.setattr(Planner, "plan", lambda own, asked: searches.extend(asked) or plan(own, asked))
    assert at(CAN, desk.show(CAN, frames=2 * RATE))["grasps"] and 2 <= len(searches) <= 3
    niche = block(0.16, 0.13, 0.16).at(0, -0.1) - block(0.2, 0.08, 0.125).at(-0.06, -0.1, -0.001)
    low = {"camera": around(180, 0.6, 0.15), "mask": lambda ids: ids * (ids == 1)}
    assert not at(CAN, desk.show(CAN, niche, **low))["grasps"]
    assert at(CAN, desk.show(CAN, frames=RATE // 2, **low))["grasps"]


def test_a_hole_in_the_depth_is_no_empty_place(desk):
    [track] = desk.show(CAN)
    assert [*desk.show(CAN, frames=RATE, mask=np.zeros_like, blind=True)] == [track]


def test_without_tf_what_is_out_of_view_is_forgotten_for_the_camera_may_have_moved(desk):
    desk.has_pose = False
    desk.show(CAN)
    blind = {"mask": np.zeros_like, "blind": True, "rate": 1}
    assert desk.show(CAN, frames=5, **blind) and not desk.show(CAN, frames=8, **blind)


def test_a_blade_that_comes_into_view_is_judged_at_once(desk):
    handle = block(0.04, 0.11, 0.07)
    whole, camera = handle | block(0.002, 0.07, 0.04).at(0, 0.09, 0.03), around(180, 0.5)
    [before] = desk.show(handle, frames=1, camera=camera, rate=30).values()
    [after] = desk.show(whole, frames=1, camera=camera, target=(0, 0.03, 0.05), rate=30).values()
    assert before["grasps"] and after["points"] > 1.15 * before["points"]


def test_an_objects_track_does_not_pass_to_the_scrap_that_was_seen_last(desk):
    bar = block(0.04, 0.24, 0.04)
    [track] = desk.show(bar, frames=10)

    def is_end(ids):
        return np.arange(ids.shape[1]) > np.nonzero(ids)[1].max() - 60

    desk.show(bar, mask=lambda ids: ids * (1 + is_end(ids)))
    desk.show(bar, mask=lambda ids: ids * is_end(ids), frames=8)
    assert [*desk.show(bar, frames=RATE // 2)] == [track]
