import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from test.messages import OPTICAL, cloud, imu, tf
from test.segmentation.desk import WALL, Solid, view
from test.stream.rig import can, pose_of, shot

THINGS = can(0.6, 0.12), can(0.65, -0.1)
TO_LINK = Rotation.from_euler("ZX", [-90, -90], degrees=True)
LEVEL = "/tf_static", 1, tf(1, "camera_link", OPTICAL, (0, 0.015, 0), TO_LINK)


def desk(degrees=40, quarters=0):
    tilt = np.radians(degrees)
    seen = view(*THINGS, size=(360, 360), tilt=tilt, at=(0.62 - 0.7 * np.cos(tilt), 0, 0.7 * np.sin(tilt)))
    roll = np.eye(4)
    roll[:3, :3] = Rotation.from_euler("z", 90 * quarters, degrees=True).as_matrix()
    turned = {name: np.rot90(getattr(seen, name), quarters) for name in ("depth", "truth")}
    return seen._replace(to_world=seen.to_world @ roll, **turned)


def degrees_off(heard, up):
    """Of the first object's box, whose z is up."""
    own = Rotation.from_quat(heard.answers[0]["box"]["quaternion"]).apply((0, 0, 1))
    assert heard.answers[0]["upright"]
    return np.degrees(np.arccos(np.clip(own @ up, -1, 1)))


@pytest.mark.parametrize(("degrees", "quarters"), [(20, 0), (45, 1), (45, 2), (70, 3), (90, 0)])
@pytest.mark.parametrize("masks", [False, True])
def test_the_table_gives_gravity_at_any_tilt_and_roll(play, degrees, quarters, masks):
    seen = desk(degrees, quarters)
    records = shot(seen, mask=seen.truth if masks else None)
    bare, level = play(*records), play(LEVEL, *records, upright_frame="camera_link")
    for heard in (bare, level):
        assert len(heard.answers) == 2 and degrees_off(heard, seen.up) < 2
        assert degrees == 90 or heard.labels == ["can", "can"]
    assert "from level by upright_frame" in level.said and "without gravity" not in bare.said


def test_true_gravity_is_kept_as_it_is_and_none_means_none(play):
    seen = desk()
    nearly = Rotation.from_euler("x", 3, degrees=True).apply(seen.up)
    heard = play(*shot(seen), up=nearly.tolist())
    assert degrees_off(heard, nearly) < 0.1 and not heard.warnings
    assert not play(*shot(seen), upright_frame="none").answers[0]["upright"]


def test_a_wall_behind_a_shelfs_objects_is_no_table(play):
    seen = view(
        can(1.25, 0), Solid((1.25, 0.2, 0), (0.06, 0.15, 0.2)), room=[WALL], at=(0.5, 0, 0.06), tilt=0
    )
    heard = play(pose_of(seen), *shot(seen, mask=seen.truth))
    assert degrees_off(heard, seen.up) < 0.1 and not heard.warnings


def test_an_imu_with_gravity_negated_is_named_and_overruled(play):
    seen = desk()
    heard = play(("/imu", 0.99, imu(-9.8 * seen.up, 0.99)), *shot(seen), imu_topic="/imu")
    assert heard.labels == ["can", "can"] and "negated" in heard.said


@pytest.mark.parametrize("source", ["mask", "segment", "cloud"])
@pytest.mark.parametrize("is_optical", [False, True])
def test_a_picture_under_a_links_name_is_turned_only_if_the_link_looks_along_x(play, source, is_optical):
    seen = desk()
    link = pose_of(seen, "camera_link", turn=None if is_optical else TO_LINK.inv().as_matrix())
    records = shot(seen, mask=seen.truth if source == "mask" else None, frame="camera_link")
    if source == "cloud":
        records = [("/points", 1, cloud(seen.points.reshape(-1, 3), frame="camera_link"))]
    heard = play(link, *records, target_frame="base_link", segment=source != "mask")
    places = sorted(each["whole_box"]["center"][:2] for each in heard.answers)
    assert np.allclose(places, [each.centre[:2] for each in THINGS], atol=0.02)
    assert ("'camera_link' looks along x" in heard.said) != is_optical


def test_objects_alone_under_a_links_name_get_a_message(play):
    seen = desk()
    link = pose_of(seen, "camera_link", turn=TO_LINK.inv().as_matrix())
    heard = play(link, ("/objects", 1, cloud(seen.points[seen.truth == 1], frame="camera_link")))
    assert "'camera_link' looks along x" in heard.said


@pytest.mark.parametrize("masks", [False, True])
def test_depth_in_tenths_of_a_millimetre_is_told_to_set_the_scale(play, masks):
    seen = desk()
    records = shot(
        seen, depth=(seen.depth.clip(0, 6) * 1e4).astype(np.uint16), mask=seen.truth if masks else None
    )
    assert "0.0001" in play(*records).said
    assert play(*records, scale=0.0001).labels == ["can", "can"]
