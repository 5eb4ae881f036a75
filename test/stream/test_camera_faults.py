"""What real drivers, segmenters and detectors get wrong."""

import gzip
import struct

import numpy as np
import PIL.Image
import pytest
import zstandard

from dcc_perception import DccError
from dcc_perception.inputs.bag_messages import make
from test.messages import OPTICAL, camera_info, compressed, detections, header, image
from test.segmentation.desk import TABLE, Solid, view
from test.stream.rig import DEPTH, INFO, can, pose_of, shot

THINGS = can(0.6, 0.25), can(0.6, -0.07), can(0.6, 0.06)
SEEN = view(*THINGS)
MILLIMETRES = (SEEN.depth * 1000).round().astype(np.uint16)


def finds_the_cans(heard, within=0.01):
    places = sorted(each["whole_box"]["center"][1::-1] for each in heard.answers)
    expected = sorted(each.centre[1::-1] for each in THINGS)
    return heard.labels == ["can"] * 3 and np.allclose(places, expected, atol=within)


def placed(play, *records, **values):
    return play(pose_of(SEEN), *records, target_frame="base_link", **values)


@pytest.mark.parametrize("masks", [False, True])
def test_a_raw_image_is_undistorted_and_a_rectified_one_is_not(play, masks):
    down, across = (np.indices((480, 640)) - np.array([240, 320])[:, None, None]) / SEEN.intrinsics[0, 0]
    shrink = np.ones_like(down)
    for _ in range(30):
        shrink = 1 / (1 + 0.9 * (down**2 + across**2) * shrink**2)
    source = tuple(
        (each * shrink * SEEN.intrinsics[0, 0] + at).round().astype(int)
        for each, at in ((down, 240), (across, 320))
    )
    lens = camera_info(
        SEEN.intrinsics, (640, 480), d=np.array([0.9, 0, 0, 0, 0]), distortion_model="plumb_bob"
    )
    for topic, pixels in ((DEPTH, source), ("/cam/depth/image_rect_raw", np.s_[:, :])):
        _, (_, _, depth), *mask = shot(
            SEEN, depth=MILLIMETRES[pixels], mask=SEEN.truth[pixels] if masks else None
        )
        assert finds_the_cans(placed(play, (INFO, 1, lens), (topic, 1, depth), *mask))


@pytest.mark.parametrize("marker", [np.uint16(65535), np.uint16(32767), np.float32(65.535), np.float32(10)])
def test_a_largest_value_that_stands_for_no_return_is_no_point(play, marker):
    depth = MILLIMETRES if marker.dtype == np.uint16 else SEEN.depth
    lost = np.random.default_rng(0).random(depth.shape) < 0.33
    assert finds_the_cans(placed(play, *shot(SEEN, depth=np.where(lost, marker, depth), mask=SEEN.truth)))


def test_an_id_that_covers_several_objects_is_parted_but_a_hidden_middle_parts_nothing(play):
    heard = placed(play, *shot(SEEN, mask=(SEEN.truth > 0) * 7))
    assert finds_the_cans(heard) and sorted(each["instance"] for each in heard.answers) == [7, 8, 9]
    seen = view(Solid((0.75, 0, 0), (0.05, 0.35, 0.05)), Solid((0.62, 0, 0), (0.06, 0.08, 0.25)))
    assert len(placed(play, *shot(seen, mask=seen.truth == 1)).answers) == 1


@pytest.mark.parametrize("ids", [(1, 5, 9), (80, 160, 255)])
@pytest.mark.parametrize("way", [PIL.Image.Resampling.BILINEAR, PIL.Image.Resampling.BICUBIC])
def test_an_interpolated_mask_gives_its_objects_and_a_warning(play, ids, way):
    small = PIL.Image.fromarray(np.uint8([0, *ids])[SEEN.truth[2::4, 2::4]])
    heard = placed(play, *shot(SEEN, mask=np.asarray(small.resize((640, 480), way))))
    assert [each["instance"] for each in heard.answers] == list(ids) and "interpolation" in heard.said


def test_a_mask_in_another_frame_is_refused_unless_it_fits_the_depth(play):
    assert finds_the_cans(placed(play, *shot(SEEN, mask=SEEN.truth, mask_frame="camera")))
    heard = placed(play, *shot(SEEN, mask=np.roll(SEEN.truth, 18, axis=1), mask_frame="color_optical_frame"))
    assert heard.used == [False] and "aligned" in heard.said


@pytest.mark.parametrize(("offset", "said"), [(0.7, "+0.7 s"), (-3600, "-3.6e+03 s"), (0.01, None)])
def test_colour_on_another_clock_is_reported_with_its_offset(play, offset, said):
    colour = "/cam/color/image_raw", 5000.001, image(SEEN.colour, "rgb8", 5000 + offset)
    heard = placed(play, *shot(SEEN, 5000), colour)
    assert said in heard.said if said else not heard.warnings


@pytest.mark.parametrize(("down", "late", "said"), [(0, 0, None), (80, 0, "letterboxed"), (0, 7, "+7 s")])
def test_hints_that_never_reach_an_object_are_reported(play, down, late, said):
    rows, columns = np.nonzero(SEEN.truth == 1)
    box = columns.min(), rows.min() + down, columns.max(), rows.max() + down
    hints = "/hints", 0.99, detections([("can", 0.9, box, "")], 1 + late)
    heard = placed(play, hints, *shot(SEEN, mask=SEEN.truth), hints_topic="/hints")
    assert said in heard.said if said else not heard.warnings


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress, lambda pixels: pixels[:99]])
def test_depth_on_the_zstd_transport_is_read_unless_it_is_damaged(play, pack):
    data = struct.pack("<IIBII", 480, 640, 0, 1280, 5) + b"16UC1" + pack(MILLIMETRES.tobytes())
    fields = {"header": header(1, OPTICAL), "format": "zstd", "data": np.frombuffer(data, np.uint8)}
    records = shot(SEEN)[0], (f"{DEPTH}/zstd", 1, make("sensor_msgs/CompressedImage", **fields))
    if len(data) > 200:
        assert finds_the_cans(placed(play, *records))
    else:
        assert "zstd" in placed(play, *records, depth_topic=f"{DEPTH}/zstd", segment=True).said


def test_a_huge_mask_is_thinned(play):
    depth, intrinsics = np.full((2400, 3200), 900, np.uint16), SEEN.intrinsics * [[5], [5], [1]]
    records = [
        (INFO, 1, camera_info(intrinsics, (3200, 2400))),
        (f"{DEPTH}/compressedDepth", 1, compressed(depth, "16UC1; compressedDepth", prefix=bytes(12))),
        ("/mask/compressed", 1, compressed(np.ones_like(depth, np.uint8), "png")),
    ]
    [answer] = play(*records).answers
    assert 1_000_000 < answer["points"] <= 2_000_000


def test_the_limit_on_objects_is_named(play):
    seen = view(room=[TABLE._replace(size=(3, 3, 0.03))], at=(0.8, 0, 1), tilt=np.pi / 2, noise=0.0002)
    down, across = np.indices(seen.depth.shape)
    depth = seen.depth - np.float32(0.03) * ((down % 30 > 16) & (across % 32 > 18))
    heard = play(*shot(seen, depth=depth), tracking=False)
    assert len(heard.answers) == 256 and "the limit is 256" in heard.said


def test_a_bag_names_its_cameras_when_it_has_none_under_that_namespace(play):
    assert finds_the_cans(placed(play, *shot(SEEN), camera="cam"))
    with pytest.raises(DccError, match="under /zed; set camera to one of /cam"):
        play(*shot(SEEN), camera="/zed")
