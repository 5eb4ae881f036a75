import struct
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dcc_perception import DccError
from dcc_perception.inputs.bag_messages import make
from dcc_perception.inputs.depth import intrinsics_of, read_depth
from dcc_perception.inputs.images import decode_colour, decode_depth, decode_mask
from test.messages import INTRINSICS, camera_info, compressed, image

CAMERA = camera_info([2, 0, 1, 0, 4, 0, 0, 0, 1], (3, 2))
DEPTH = np.array([[1000, 0, 0], [0, 0, 2000]], np.uint16)


def padded_big_endian():
    message = image(np.pad(DEPTH, ((0, 0), (0, 1)), constant_values=7).astype(">u2"), "16UC1")
    message.width, message.is_bigendian = 3, 1
    return message


def inverse_depth():
    codes = np.array([[10_000, 0, 0], [0, 0, 4950]], np.uint16)
    return compressed(codes, "32FC1; compressedDepth png", prefix=struct.pack("<iff", 0, 10_100, -100))


def rvl(depth):
    numbers, last = [], 0
    runs = [list(run) for _, run in groupby(depth.ravel().tolist(), bool)]
    runs = [[]] * bool(runs[0][0]) + runs + [[]]
    for zeros, readings in zip(runs[::2], runs[1::2], strict=False):
        numbers += len(zeros), len(readings)
        for value in readings:
            numbers.append(2 * abs(value - last) - (value < last))
            last = value
    digits = ""
    for number in numbers:
        *lower, top = reversed(f"{number:o}")
        digits += "".join(f"{int(digit) + 8:x}" for digit in lower) + top
    words = np.frombuffer(bytes.fromhex(digits + "0" * (-len(digits) % 8)), ">u4").astype("<u4")
    data = bytes(12) + struct.pack("<II", *depth.shape[::-1]) + words.tobytes()
    return make("sensor_msgs/CompressedImage", format="16UC1; compressedDepth rvl", data=data)


@pytest.mark.parametrize(
    ("message", "scale"),
    [
        (image(DEPTH, "16UC1"), 1),
        (image(DEPTH * 5, "mono16"), 0.0002),
        (padded_big_endian(), 0.001),
        (image(np.float32([[1, np.nan, np.inf], [-np.inf, 0, 2]]), "32FC1"), 1),
        (image(np.float32(DEPTH), "32FC1"), 0.001),
        (compressed(DEPTH, "16UC1; compressedDepth", prefix=bytes(12)), 1),
        (compressed(DEPTH, "16UC1; png compressed"), 1),
        (inverse_depth(), 1),
        (rvl(DEPTH), 1),
    ],
)
def test_every_form_of_depth_gives_the_same_points(message, scale):
    depth = read_depth(message, CAMERA, scale)
    assert np.allclose(depth.points(depth.with_reading(np.arange(6))), [[-0.5, 0, 1], [1, 0.5, 2]])


@given(arrays(np.uint16, (5, 7), elements=st.just(0) | st.integers(0, 65535)))
def test_rvl_is_lossless(depth):
    assert np.array_equal(decode_depth(rvl(depth)), depth)


@given(
    st.binary(max_size=60), st.sampled_from(["16UC1; compressedDepth rvl", "32FC1; compressedDepth", "png"])
)
def test_damaged_compressed_images_are_refused(data, kind):
    message = make(
        "sensor_msgs/CompressedImage", format=kind, data=bytes(12) + struct.pack("<II", 999, 77) + data
    )
    for decode in (decode_depth, decode_mask, decode_colour):
        with pytest.raises(DccError):
            decode(message)


def test_float_millimetres_name_the_scale():
    with pytest.raises(DccError, match="scale"):
        read_depth(image(np.float32(DEPTH), "32FC1"), CAMERA)


def test_a_rectified_image_is_unprojected_by_p():
    rectified = np.c_[INTRINSICS * [[1.1], [1.1], [1]], np.zeros(3)]
    assert np.array_equal(intrinsics_of(camera_info(p=rectified.ravel()), 240, 320), rectified[:, :3])


def test_binning_and_a_region_of_interest_move_the_intrinsics():
    roi = make("sensor_msgs/RegionOfInterest", x_offset=100, y_offset=20, width=200, height=100)
    matrix = intrinsics_of(camera_info(binning_x=2, binning_y=2, roi=roi), 50, 100)
    assert matrix.tolist() == [[200, 0, 30], [0, 200, 50], [0, 0, 1]]


@pytest.mark.parametrize(
    ("size", "complaint"), [((640, 480), "principal point"), ((320, 240), "sizes differ")]
)
def test_intrinsics_of_another_resolution_are_refused(size, complaint):
    with pytest.raises(DccError, match=complaint):
        intrinsics_of(camera_info(size=size), 480, 640)


def test_every_form_of_colour_gives_red_green_and_blue():
    rgb = np.full((8, 8, 3), (200, 100, 20), np.uint8)
    bgra = np.dstack([rgb[..., ::-1], rgb[..., :1]])
    for message in (image(rgb, "rgb8"), image(bgra, "bgra8"), compressed(rgb, "rgb8; jpeg compressed bgr8")):
        assert np.allclose(decode_colour(message), rgb, atol=3)
