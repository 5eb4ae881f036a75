import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from test.behaviour.things import aimed, around, bottle, can, mug, scan, vessel

SLOW = 3  # frames a second, at which no answer is merely carried over


def test_a_mug_stays_a_mug_when_the_camera_has_gone_round_to_where_it_looks_like_a_cup(replay):
    rng, frames = np.random.default_rng(0), []
    things = [mug(0.037, 0.09).at(y=-0.09), mug(0.043, 0.1).at(y=0.09), vessel(0.04, 0.095).at(0.18)]
    for degrees in (130, 130, 155, *[180] * 12):
        camera = around(degrees, 0.8, 0.35)
        frames.append((camera, aimed(camera), [scan(thing, camera, rng) for thing in things]))
    *mugs, cup = replay(frames, rate=SLOW)[-1]
    assert [answer["label"] for answer in mugs] == ["mug", "mug"] and cup["label"] != "mug"


def test_a_bottle_stays_a_bottle_while_all_above_its_body_is_hidden(replay):
    rng, frames = np.random.default_rng(0), []
    things = [bottle(0.03, 0.21).at(y=-0.15), bottle(0.033, 0.22), bottle(0.036, 0.23).at(y=0.15)]
    for degrees, top in [(0, 1), (10, 1), (20, 1), (30, 1), (30, 1), (30, 0.13), (30, 0.13)]:
        camera = around(degrees)
        scans = [scan(thing, camera, rng) for thing in things]
        frames.append((camera, aimed(camera), [points[points[:, 2] < top] for points in scans]))
    last = replay(frames, rate=SLOW)[-1]
    assert [answer["label"] for answer in last] == ["bottle"] * 3


@pytest.mark.parametrize("degrees", [5, 6, 7])
def test_tracks_survive_a_panning_camera_with_no_tf(replay, degrees):
    """From one frame to the next, a can comes nearer to where its neighbour was than to its own place."""
    rng, camera = np.random.default_rng(degrees), around(180, 0.7)
    cans = [can().at(-0.05, y) for y in (-0.13, -0.03, 0.11)]
    things = [*cans, mug().at(0.12, -0.06), mug().at(0.12, 0.08), bottle().at(0.12, 0.22)]
    things = [thing.at(*rng.uniform(-0.01, 0.01, 2)) for thing in things]
    frames = []
    for steps in (-1, -1, 0, 1, 0):
        turn = Rotation.from_euler("z", steps * degrees, degrees=True) * aimed(camera)
        frames.append((camera, turn, [scan(thing, camera, rng) for thing in things]))
    tracks = [[answer["track"] for answer in frame] for frame in replay(frames, with_tf=False)]
    assert len(set(tracks[0])) == len(things) and tracks == [tracks[0]] * len(frames)
