import json

import numpy as np
import pytest
from PIL import Image

from dcc_perception.inputs.frame_files import read_frame
from test.segmentation.desk import view
from test.stream.rig import can

K = [544, 0, 320, 0, 544, 240, 0, 0, 1]


@pytest.fixture(scope="module")
def seen():
    return view(can(0.6, 0.12), can(0.7, -0.15))


@pytest.fixture
def depth(seen, tmp_path):
    Image.fromarray((seen.depth * 1000).round().astype(np.uint16)).save(tmp_path / "depth.png")
    return tmp_path / "depth.png"


def answers(dcc, *arguments):
    status, out, errors = dcc("predict", *arguments, "--json")
    assert status == 0, errors
    return [(each["instance"], each["label"]) for each in map(json.loads, out.splitlines())]


def test_a_depth_image_is_segmented_or_cut_by_its_mask(dcc, seen, depth):
    Image.fromarray(seen.colour).save("rgb.jpg")
    Image.fromarray((seen.truth * 7).astype(np.uint8)).save("mask.png")
    Image.fromarray(np.uint8([(0, 0, 0), (0, 0, 255), (255, 0, 0)])[seen.truth]).save("coloured.png")
    given = depth, "--intrinsics", "544,544,320,240"
    assert answers(dcc, *given, "--colour", "rgb.jpg", "--png", "out.png") == [(1, "can"), (2, "can")]
    assert answers(dcc, *given, "--mask", "mask.png") == [(7, "can"), (14, "can")]
    assert answers(dcc, *given, "--mask", "coloured.png") == [(1, "can"), (2, "can")]


def test_a_frame_in_one_file_goes_by_the_usual_names(dcc, seen):
    np.savez("metres.npz", depth=seen.depth, K=seen.intrinsics, seg=seen.truth, rgb=seen.colour)
    np.savez("units.npz", Depth=np.uint16(seen.depth * 5000), intrinsics=K, depth_scale=5000)
    assert answers(dcc, "metres.npz") == answers(dcc, "units.npz") == [(1, "can"), (2, "can")]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("K.txt", "5.44e+02 0 3.2e+02\n0 544 240\n0 0 1\n", "utf-8"),
        ("K.TXT", "Camera 2\r\n\r\n544\t0\t320\r\n0\t544\t240\r\n0\t0\t1", "utf-16"),
        ("K.csv", "fx;fy;cx;cy\n544;544;320;240\n", "utf-8-sig"),
        ("K.csv", "544,0;0,0;320,0\n0,0;544,0;240,0\n0,0;0,0;1,0\n", "utf-8"),
        ("K.txt", "fx = 544\ncx = 320\nfy = 544\ncy = 240\n", "utf-8"),
        ("K.csv", "Camera 2\nwidth,cy,cx,fy,fx\n640,240,320,544,544\n", "utf-8"),
        ("info.yaml", f"width: 640\nk: {K}\n---\n", "utf-8"),
        ("calibration.yml", f"camera_matrix:\n  rows: 3\n  data: {K}\n", "utf-8"),
        ("open3d.json", '{\n\t"intrinsic_matrix": [544, 0, 0, 0, 544, 0, 320, 240, 1]}', "utf-8"),
        ("realsense.json", '{"fx": 544, "fy": 544, "ppx": 320, "ppy": 240}', "utf-8"),
    ],
)
def test_intrinsics_read_as_people_save_them(depth, tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    values = read_frame(depth, str(tmp_path / name), None, None)["intrinsics"].ravel().tolist()
    assert values in (K, [544, 544, 320, 240])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "needs --intrinsics"),
        (("--intrinsics", "544,320"), "fx, fy, cx and cy"),
        (("--intrinsics", "nowhere.txt"), "nowhere.txt: cannot be read"),
        (("--intrinsics", "544,544,320,240", "--mask", "mask.jpg"), "save it as a PNG"),
    ],
)
def test_what_is_missing_is_named(dcc, depth, arguments, cause):
    status, _, errors = dcc("predict", depth, *arguments)
    assert status == 1 and cause in " ".join(errors.split())


def test_a_pickle_is_never_loaded(dcc):
    np.savez("frame.npz", depth=np.array([{}], object), K=K)
    status, _, errors = dcc("predict", "frame.npz")
    assert status == 1 and "cannot be read" in errors
