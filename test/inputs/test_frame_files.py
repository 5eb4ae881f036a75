import re

import numpy as np
import pytest

from dcc_perception import DccError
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
