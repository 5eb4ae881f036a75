import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dcc_perception import DccError
from dcc_perception.geometry.regions import Workspace
from dcc_perception.segmentation.tabletop import segment_cloud, segment_depth
from test.messages import tabletop
from test.segmentation.desk import FLOOR, TABLE, WALL, Solid, view

BOX = Solid((0.7, 0.2, 0), (0.08, 0.12, 0.15), turn=0.5)
CAN = Solid((0.6, -0.1, 0), (0.07, 0.07, 0.12), round=True)
KEYBOARD = Solid((0.95, -0.2, 0), (0.15, 0.42, 0.02), (20, 20, 20))
KNIFE = Solid((0.5, 0.1, 0), (0.018, 0.2, 0.003), (70, 70, 80), turn=0.4)


@pytest.fixture(scope="module")
def desk():
    return view(BOX, CAN, KEYBOARD)


def segment(seen, **more):
    return segment_depth(seen.depth, seen.intrinsics, **more)


def assert_finds_all(seen, ids, overlap=0.8):
    assert min(seen.overlaps(ids)) > overlap and ids.max() == seen.truth.max()


def test_a_depth_image_gives_its_objects_and_its_table(desk):
    found = segment_depth((desk.depth * 1000).round().astype(np.uint16), desk.intrinsics, 0.001)
    assert_finds_all(desk, found.ids)
    assert found.table.normal @ desk.up > 0.9999 and found.table.offset == pytest.approx(0.6, abs=0.002)
    assert all((np.diff(rows) > 0).all() for rows in found.objects)


@pytest.mark.parametrize("order", ["organised", "raster", "shuffled", "sparse"])
@pytest.mark.parametrize("frame", ["optical", "world"])
def test_a_cloud_gives_them_too_in_any_order_and_frame(desk, order, frame):
    pose = desk.to_world if frame == "world" else np.eye(4)
    points = desk.points @ pose[:3, :3].T + pose[:3, 3]
    points[::7, ::5] = 0
    rows = np.arange(desk.depth.size)
    if order in ("shuffled", "sparse"):
        rows = np.random.default_rng(0).permutation(rows)[: None if order == "shuffled" else 100_000]
    found = segment_cloud(points if order == "organised" else points.reshape(-1, 3)[rows], pose[:3, 3])
    valid = points.any(axis=2).ravel()[rows]
    ids, truth = found.ids.ravel(), desk.truth.ravel()[rows]
    assert not ids[~valid].any()
    assert_finds_all(desk._replace(truth=truth, depth=valid), ids, 0.7)
    assert np.abs(found.table.heights(points[(desk.truth == 3) & points.any(axis=2)]).max() - 0.02) < 0.005


@pytest.mark.parametrize(
    "camera",
    [{"size": (720, 1280)}, {"size": (240, 320)}, {"at": (0.7, 0, 1.1), "tilt": 1.57}, {"noise": 0.003}],
    ids=str,
)
def test_other_cameras_see_the_same_objects(camera):
    seen = view(BOX, CAN, **camera)
    assert_finds_all(seen, segment(seen).ids, 0.75)


def test_objects_on_a_floor_are_found():
    seen = view(BOX, CAN, room=(FLOOR._replace(centre=(1, 0, -0.05)), WALL), at=(-0.4, 0, 1.0))
    assert_finds_all(seen, segment(seen).ids, 0.7)


def test_a_can_on_a_box_is_an_object_of_its_own():
    seen = view(Solid((0.6, -0.1, 0), (0.2, 0.25, 0.08), turn=0.3), CAN._replace(centre=(0.6, -0.1, 0.08)))
    assert_finds_all(seen, segment(seen).ids)


def test_a_band_without_depth_does_not_cut_an_object_in_two(desk):
    rows = np.nonzero(desk.truth == 1)[0]
    depth = desk.depth.copy()
    band = slice(rows.max() - 50, rows.max() - 38)
    depth[band][desk.truth[band] == 1] = 0
    seen = desk._replace(depth=depth)
    assert_finds_all(seen, segment(seen).ids)


def test_a_table_that_the_camera_bends_is_no_object(desk):
    rows, columns = np.indices(desk.depth.shape)
    swell = 0.02 * np.exp(-(np.square(rows - 350) + np.square(columns - 200)) / (2 * 90**2))
    assert_finds_all(desk, segment(desk._replace(depth=desk.depth * (1 - swell))).ids)


def test_the_walls_and_floors_of_vessels_and_their_handles_stay_together(scene):
    objects = [scene[name] for name in ("mug", "bowl", "bottle")]
    ids = segment_cloud(tabletop(*objects)).ids
    table, *found = np.split(ids, np.cumsum([240 * 320, *map(len, objects[:-1])]))
    assert np.mean(table > 0) < 0.01 and ids.max() == 3
    assert all(np.mean(own == own.max()) > 0.85 and own.max() for own in found)


def test_an_object_needs_no_support_and_gravity_rules_out_a_wall_as_one():
    seen = view(Solid((1.28, 0, 0.5), (0.04, 0.15, 0.1)), room=(WALL,), tilt=0)
    found = segment(seen, up=seen.up)
    assert len(found.objects) == 1 and found.table is None


def test_the_previous_table_settles_a_close_call_and_no_other(desk):
    halves = [
        TABLE._replace(centre=(0.8, y, z), size=(1, 0.7, 0.03)) for y, z in ((0.35, -0.03), (-0.35, -0.13))
    ]
    seen = view(CAN._replace(centre=(0.7, 0.2, 0)), CAN._replace(centre=(0.75, -0.2, -0.1)), room=halves)
    table = segment(desk).table
    for offset in (0.6, 0.7):
        found = segment(seen, previous=table._replace(offset=offset))
        assert found.table.offset == pytest.approx(offset, abs=0.003)
    assert np.array_equal(segment(desk, previous=table._replace(offset=1.35)).ids, segment(desk).ids)


def test_a_workspace_keeps_the_objects_in_it_and_need_not_hold_the_table(desk):
    box = Workspace(desk.to_world, np.array([0.4, 0.1, 0.01]), np.array([0.9, 0.4, 0.5]))
    ids = segment(desk, workspace=box).ids
    assert ids.max() == 1 and desk.overlaps(ids)[0] > 0.8


@pytest.mark.parametrize("source", ["depth", "cloud"])
def test_colour_finds_a_knife_that_depth_does_not_show(source):
    seen = view(CAN, KNIFE, noise=0.004)
    if source == "depth":
        ids = segment(seen, colour=seen.colour).ids
    else:
        ids = segment_cloud(seen.points.reshape(-1, 3), colour=seen.colour.reshape(-1, 3)).ids
    assert_finds_all(seen, ids.reshape(seen.depth.shape), 0.6)
    assert segment(seen._replace(depth=view(CAN, noise=0.004).depth)).ids.max() == 1


@pytest.mark.parametrize("mark", ["stripe", "shadow", "checks"])
def test_print_and_shadows_are_no_objects(mark):
    seen = view(CAN)
    rows, columns = np.indices(seen.depth.shape)
    dark = {
        "stripe": (np.abs(rows - 350) < 6) & (np.abs(columns - 200) < 200),
        "shadow": np.roll(seen.truth > 0, (20, 30), (0, 1)),
        "checks": (rows // 25 + columns // 25) % 2 == 0,
    }[mark] & (seen.truth == 0)
    assert_finds_all(seen, segment(seen, colour=np.where(dark[..., None], seen.colour // 3, seen.colour)).ids)


@pytest.mark.parametrize("scale", [1000, 0.001])
def test_a_scene_in_another_unit_names_scale(desk, scale):
    with pytest.raises(DccError, match="`scale`"):
        segment(desk, scale=scale)
    with pytest.raises(DccError, match="`scale`"):
        segment_cloud(desk.points * scale)


def test_colour_of_another_size_is_refused(desk):
    with pytest.raises(DccError, match="align"):
        segment(desk, colour=desk.colour[::2, ::2])


@pytest.mark.parametrize("points", [np.empty((0, 3)), np.ones((5000, 3)), np.full((50, 100, 3), np.nan)])
def test_no_table_gives_no_objects(points):
    assert segment_cloud(points)[:2] == ([], [])


def test_points_that_surround_the_camera_give_no_objects():
    floor = np.c_[np.random.default_rng(0).random((5000, 2)) - 0.5, np.full(5000, -0.1)]
    assert not segment_cloud(np.r_[floor, np.tile([(0.1, 0, 0), (-0.1, 0, 0)], (300, 1))]).objects


READINGS = st.sampled_from([0, np.nan, np.inf, -1, 2.0**100]) | st.floats(0.25, 2, width=32)


@given(
    arrays(np.float32, st.tuples(st.integers(1, 12), st.integers(1, 12)), elements=READINGS), st.booleans()
)
@pytest.mark.filterwarnings("error")
def test_any_blocks_of_readings_give_disjoint_objects_of_valid_points(desk, blocks, as_cloud):
    depth = desk.depth.copy()
    patch = np.kron(blocks, np.ones((23, 31), np.float32))
    depth[100 : 100 + len(patch), 150 : 150 + patch.shape[1]] = patch
    seen = desk._replace(depth=depth)
    with np.errstate(invalid="ignore"):
        points = seen.points
    found = segment_cloud(points.reshape(-1, 3)) if as_cloud else segment(seen, colour=seen.colour)
    rows = np.concatenate([np.empty(0, int), *found.objects])
    assert len(np.unique(rows)) == len(rows)
    assert ((depth.ravel()[rows] > 0) & (depth.ravel()[rows] < 20)).all()


def test_segmenting_needs_no_open3d():
    code = "import sys; sys.modules['open3d'] = None; import dcc_perception.segmentation.tabletop"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("shape", [(1, 1), (7, 9), (241, 427), (481, 643), (1, 200_000)])
@pytest.mark.parametrize("coloured", [False, True])
def test_a_frame_of_any_size_gives_ids_of_that_size(desk, shape, coloured):
    colour = np.zeros((*shape, 3), np.uint8) if coloured else None
    assert segment_depth(np.ones(shape), desk.intrinsics, colour=colour).ids.shape == shape


def test_each_level_of_a_rack_is_a_support():
    levels = [
        TABLE._replace(centre=(0.8, y, z), size=(1, 0.7, 0.03)) for y, z in ((0.35, -0.03), (-0.35, -0.23))
    ]
    seen = view(CAN._replace(centre=(0.7, 0.2, 0)), CAN._replace(centre=(0.85, -0.25, -0.2)), room=levels)
    found = segment(seen)
    assert_finds_all(seen, found.ids)
    assert sorted(plane.offset for plane in found.supports) == pytest.approx([0.6, 0.8], abs=0.004)


def test_real_frames(real_data):
    from training.measures.bare_camera import measure_bare_camera, read_frames, segmenter_of

    rows = measure_bare_camera(segmenter_of(), list(read_frames(real_data, "tune")), colour=True)
    for row, others in (("clutter", 1.0), ("desks", 0.5)):
        assert rows[row]["whole"].value > 0.86 and rows[row]["other segments"].value < others
