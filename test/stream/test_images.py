import numpy as np
import pytest

from dcc_perception import DccError
from dcc_perception.inputs.bags import Bag
from dcc_perception.segmentation.tabletop import segment_depth
from dcc_perception.stream.bag_inputs import choose_inputs
from dcc_perception.stream.replay import replay
from dcc_perception.stream.settings import Settings
from test.messages import (
    CAMERA_TURN,
    INTRINSICS,
    UP,
    camera_info,
    compressed,
    image,
    photographed,
    tf,
    unprojected,
    write_bag,
)
from test.stream.test_pipeline import Heard


def replayed(path, recognizer, **values):
    heard = Heard()
    with Bag(path) as bag:
        heard.used = list(replay(bag, choose_inputs(bag, Settings().updated(values)), recognizer, heard))
    heard.answers = [frame.to_json(found) for frame in heard.frames for found in frame.found]
    return heard


def gist(answer):
    return answer["label"], answer["points"], [(part["name"], part["points"]) for part in answer["parts"]]


def test_a_bag_of_depth_and_masks_needs_no_flags_and_gives_the_apis_answers(tmp_path, recognizer, scene):
    depth, mask = photographed(scene["mug"], scene["bowl"])
    records = [
        ("/robot/tf_static", 1, tf()),
        ("/robot/masks", 1, image(mask * 3, "mono8")),
        ("/robot/infra/image", 1, image(depth, "mono16")),
        (
            "/robot/depth/image/compressedDepth",
            1,
            compressed(depth, "16UC1; compressedDepth", prefix=bytes(12)),
        ),
        ("/robot/depth/camera_info", 1.01, camera_info()),
    ]
    answers = replayed(write_bag(tmp_path / "bag", records), recognizer).answers
    clouds = [unprojected(depth, INTRINSICS, mask == number) for number in (1, 2)]
    expected = recognizer.recognize_many(clouds, CAMERA_TURN.inv().apply(UP), (0, 0, 0))
    assert list(map(gist, answers)) == [gist(result.to_json()) for result in expected]
    assert [(answer["instance"], answer["upright"]) for answer in answers] == [(3, True), (6, True)]


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({}, "several depth topics.*--depth-topic"),
        ({"depth_topic": "/a/depth"}, "--segment"),
        ({"depth_topic": "/b/depth", "segment": True}, "no CameraInfo topic /b/camera_info.*/a/camera_info"),
        ({"depth_topic": "/c/depth"}, "no image topic /c/depth"),
    ],
)
def test_what_a_bag_leaves_open_is_asked_for(tmp_path, recognizer, values, complaint):
    depth = image(np.ones((240, 320), np.uint16), "16UC1")
    path = write_bag(
        tmp_path / "bag",
        [("/a/depth", 1, depth), ("/b/depth", 1, depth), ("/a/camera_info", 1, camera_info())],
    )
    with pytest.raises(DccError, match=complaint):
        replayed(path, recognizer, **values)


def test_a_mask_of_another_size_is_skipped_with_the_cure(tmp_path, recognizer):
    depth, mask = np.ones((240, 320), np.uint16), np.ones((24, 32), np.uint8)
    records = [
        ("/camera_info", 1, camera_info()),
        ("/depth", 1, image(depth, "16UC1")),
        ("/mask", 1, image(mask, "mono8")),
    ]
    heard = replayed(write_bag(tmp_path / "bag", records), recognizer)
    assert heard.used == [False] and "aligned" in heard.warnings[0]


def test_a_real_desk_is_segmented_with_its_colour(tmp_path, recognizer, real_data):
    import PIL.Image

    desk = np.load(real_data / "desks" / "mix_1_0.npz")
    colour = np.asarray(PIL.Image.open(real_data / "desks" / "mix_1_0.jpg"))
    records = [
        ("/depth/camera_info", 1, camera_info(desk["K"], (640, 480))),
        ("/depth/image", 1, image(desk["depth"], "16UC1")),
        ("/colour/image/compressed", 1.02, compressed(colour, "rgb8; png compressed bgr8")),
    ]
    answers = replayed(write_bag(tmp_path / "bag", records), recognizer, up=list(desk["up"])).answers
    ids = segment_depth(desk["depth"], desk["K"], 0.001, colour=colour, up=desk["up"]).ids
    clouds = [unprojected(desk["depth"], desk["K"], ids == number) for number in range(1, ids.max() + 1)]
    expected = recognizer.recognize_many(clouds, desk["up"], (0, 0, 0))
    assert len(answers) > 3 and list(map(gist, answers)) == [gist(result.to_json()) for result in expected]


def test_a_realsense_viewer_recording_opens(recognizer, real_data):
    assert replayed(real_data / "files" / "realsense_single_depth_color.bag", recognizer).used == [True, True]
