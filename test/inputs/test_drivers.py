import pytest

from dcc_perception import DccError
from dcc_perception.inputs.drivers import camera_under, find_cameras, how_to_align

# The namespace to give; the depth and the colour to take; the other images.
DRIVERS = {
    "realsense": (
        "/camera",
        "camera/depth/image_rect_raw",
        "camera/color/image_raw",
        "camera/infra1/image_rect_raw",
    ),
    "aligned": (
        *("/camera", "camera/aligned_depth_to_color/image_raw", "camera/color/image_raw"),
        *("camera/depth/image_rect_raw", "camera/aligned_depth_to_infra1/image_raw"),
    ),
    "orbbec": ("/camera", "depth/image_raw", "color/image_raw", "ir/image_raw", "depth_to_color/image_raw"),
    "zed": (
        "/zed",
        "zed_node/depth/depth_registered",
        "zed_node/rgb/color/rect/image",
        "zed_node/rgb/gray/rect/image",
    ),
    "depthai": ("/oak", "stereo/image_raw", "rgb/image_raw", "rgb/preview/image_raw", "left/image_raw"),
}


def graph(*images):
    types = {}
    for topic in images:
        types |= {topic: "Image", f"{topic.rpartition('/')[0]}/camera_info": "CameraInfo"}
        types |= {
            f"{topic}/{transport}": "CompressedImage" for transport in ("compressed", "compressedDepth")
        }
    return {topic: f"sensor_msgs/msg/{kind}" for topic, kind in types.items()}


def images_of(driver):
    space, *images = DRIVERS[driver]
    return [f"{space}/{name}" for name in images]


@pytest.mark.parametrize("driver", DRIVERS)
def test_each_drivers_topics_are_found_from_its_namespace_or_from_the_usual_one(driver):
    depth, colour, *_ = images = images_of(driver)
    for namespace in (DRIVERS[driver][0], f"{DRIVERS[driver][0]}/", "/camera"):
        found = camera_under(namespace, find_cameras(graph(*images)))
        assert (found.depth, found.colour) == (depth, colour)
        assert found.camera_info == f"{depth.rpartition('/')[0]}/camera_info"


def test_of_compressed_depth_the_lossless_transport_is_taken():
    types = {
        topic: kind for topic, kind in graph(*images_of("orbbec")).items() if not kind.endswith("/Image")
    }
    found = find_cameras(types)["/camera"]
    assert (found.depth, found.colour) == (
        "/camera/depth/image_raw/compressedDepth",
        "/camera/color/image_raw/compressed",
    )


@pytest.mark.parametrize(
    ("namespace", "complaint"),
    [("/camera", "one of /zed/zed_node, /oak"), ("/oa", "under /oa;"), ("/", "several cameras")],
)
def test_no_camera_is_guessed_among_several(namespace, complaint):
    with pytest.raises(DccError, match=complaint):
        camera_under(namespace, find_cameras(graph(*images_of("zed"), *images_of("depthai"))))


@pytest.mark.parametrize(
    ("driver", "option"), [("realsense", "align_depth.enable:=true"), ("orbbec", "depth_registration:=true")]
)
def test_the_drivers_own_option_is_named_first(driver, option):
    assert next(word for word in how_to_align(images_of(driver)[0]).split() if ":=" in word) == option
