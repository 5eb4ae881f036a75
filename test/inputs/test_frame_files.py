import re

import numpy as np
import pytest
from PIL import Image

from dcc_perception import DccError
from dcc_perception.errors import Notices
from dcc_perception.inputs.arrays import ArrayReader
from dcc_perception.inputs.frame_files import read_frame

FOUR = [1066.5, 1067.25, 312.5, 241.75]
K = [1066.5, 0, 312.5, 0, 1067.25, 241.75, 0, 0, 1]
NAMED = "fx: 1066.5\nfy: 1067.25\ncx: 312.5\ncy: 241.75\n"


@pytest.fixture
def intrinsics(tmp_path):
    def read(name, text):
        np.save(tmp_path / "depth.npy", np.ones((2, 2)))
        (tmp_path / name).write_bytes(text.encode())
        frame = read_frame(tmp_path / "depth.npy", str(tmp_path / name), None, None)
        return frame["intrinsics"].ravel().tolist()

    return read


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("k.txt", NAMED.replace(".", ","), FOUR),
        ("k.txt", "Camera no. 2\nfx=1066,5, fy=1067,25, cx=312,5, cy=241,75", FOUR),
        ("k.txt", "fx=1066.5,fy=1067.25,cx=312.5,cy=241.75", FOUR),
        ("k.txt", "1066,1067,312,241 \n", [1066, 1067, 312, 241]),
        ("k.ini", '[camera]\nfx =\xa0"1066.5"\nfy = "1067.25"\ncx = "312.5"\ncy = "241.75"\n', FOUR),
        ("k.csv", "fx, fy, cx, cy\n1066.5, 1067.25, 312.5, 241.75\nSaved on 3 May\n", FOUR),
        ("k.csv", NAMED.replace(": ", ","), FOUR),
        ("k.csv", "fx (px);fy (px);cx (px);cy (px)\n1066,5;1067,25;312,5;241,75\n", FOUR),
        ("k.csv", 'fx,fy,cx,cy\n"1066,5","1067,25","312,5","241,75"\n', FOUR),
        ("k.csv", ",fx,fy,cx,cy\n0,１０６６．５,1067.25,312.5,241.75\n", FOUR),
        ("k.yaml", "```yaml\n" + NAMED.replace(" ", "\xa0") + "```\n", FOUR),
        ("k.yml", f"%YAML:1.0\n---\ncamera_matrix: !!opencv-matrix\n   dt: d\n   data: {K}\n", K),
        ("k.json", str(np.reshape(K, (3, 3)).tolist()), K),
    ],
)
def test_intrinsics_read_the_same_however_they_were_typed(intrinsics, name, text, expected):
    assert intrinsics(name, text) == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("k.txt", NAMED.replace("1066", "1,066"), "fx is '1,066.5'"),
        ("k.txt", NAMED.replace("1066", "1 066"), "fx is '1 066.5'"),
        ("k.txt", NAMED.replace("1066.5", "1,066"), "fx is '1,066'"),
        ("k.csv", "fx,fy,cx,cy\n#DIV/0!,1067.25,312.5,241.75\n", "fx is '#DIV/0!'"),
        ("k.conf", f"[left]\n{NAMED}[right]\n{NAMED.replace('1066', '533')}", "several cameras"),
        ("k.csv", "fx,fy,cx,cy\n1066,1067,312,241\n533,533,156,120\n", "several cameras"),
        ("k.txt", NAMED.replace("cy: 241.75", ""), "has no `cy`"),
        ("k.yaml", NAMED.replace("cy: 241.75", ""), "has no `cy`"),
        ("k.txt", "1066.5 0 312.5\n0 1067.25 241.75\n", "6 numbers"),
    ],
)
def test_intrinsics_in_doubt_are_refused_with_the_file_and_the_cause(intrinsics, name, text, cause):
    with pytest.raises(DccError, match=f"{name}: .*{re.escape(cause)}"):
        intrinsics(name, text)


def frame_with(folder, role, pixels):
    Image.fromarray(np.full((1, 2), 700, np.uint16)).save(folder / "depth.png")
    Image.fromarray(pixels).save(folder / "other.png")
    files = {"colour": None, "mask": None, role: folder / "other.png"}
    given = files | read_frame(folder / "depth.png", "50,50,1,0", **files)
    return ArrayReader(None, Notices(print)).read(**given, depth_scale=0.001, pose=None, up=None, stamp=0)


def test_sixteen_bits_of_grey_are_scaled_and_not_clipped(tmp_path):
    frame = frame_with(tmp_path, "colour", np.uint16([[100 * 257, 200 * 257]]))
    assert frame.colour.tolist() == [[[100] * 3, [200] * 3]]


@pytest.mark.parametrize("paint", [[0, 0, 0], [255, 0, 0], [255]])
def test_a_mask_of_one_colour_is_its_opaque_pixels(tmp_path, paint):
    assert frame_with(tmp_path, "mask", np.uint8([[[*paint, 0], [*paint, 255]]])).ids.tolist() == [0, 1]
