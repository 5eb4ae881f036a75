import numpy as np
from scipy.spatial.transform import Rotation

from test.behaviour.things import UP, aimed, around, block, bottle, can, ring, scan, shown, vessel

PADDING = 0.015  # metres


def overhang(points, center, quaternion, size):
    """How far the points stand out of the box, but for a few strays."""
    local = Rotation.from_quat(quaternion).inv().apply(points - center)
    return np.quantile((abs(local) - np.divide(size, 2)).max(axis=1), 0.97)


def test_the_whole_box_holds_the_far_side_and_little_else(recognizer):
    rng, overhangs, volumes = np.random.default_rng(0), [], []
    for each in [can(0.04, 0.14), bottle(0.04, 0.25), ring(0, 0.12), vessel(0.035, 0.12, 0.045)] * 2:
        _, points, camera = shown(each, rng, heights=(0.08, 0.12))  # too low to see any top
        box = recognizer.recognize(points, UP, camera).whole_box
        overhangs.append(
            overhang(scan(each, camera * (-1, -1, 1), rng), box.center, box.quaternion, box.size)
        )
        volumes.append(np.prod(box.size) / np.ptp(each.bounds, axis=0).prod())
    assert np.median(overhangs) < PADDING and np.median(volumes) < 1.5


def test_the_whole_box_grows_as_a_turning_camera_brings_more_into_view(replay):
    rng, camera = np.random.default_rng(0), around(180, 0.6)
    for carton in (block(0.12, 0.3, 0.14), block(0.15, 0.4, 0.2)):  # too wide to have grasps
        points = scan(carton.turned("z", rng.uniform(-20, 20)), camera, rng)
        across, frames = points[:, 1] - points[:, 1].min(), []
        for edge in np.linspace(0.55, 1, 6) * across.max():
            turn = Rotation.from_euler("z", edge / np.linalg.norm(camera)) * aimed(camera)
            frames.append((camera, turn, [points[across <= edge]]))
        for (answer,), (_, _, (seen,)) in zip(replay(frames, rate=30), frames, strict=True):
            assert overhang(seen, **answer["whole_box"]) < PADDING
