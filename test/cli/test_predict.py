import json
from pathlib import Path

import numpy as np
from PIL import Image

from dcc_perception.inputs.cloud_files import read_cloud
from dcc_perception.outputs.palette import part_colour
from test.messages import UP


def test_json_is_the_apis_answer_and_one_bad_file_spoils_no_other(dcc, recognizer, mug):
    np.save("mug.npy", mug)
    status, out, errors = dcc("predict", "gone.ply", "mug.npy", "--up", "0,0,1", "--json")
    assert status == 1 and "gone.ply" in errors
    assert json.loads(out) == recognizer.recognize(mug.astype(float), UP).to_json()


def test_it_writes_a_cloud_and_a_picture_but_overwrites_no_cloud(dcc, mug):
    np.savetxt("mug.xyz", mug * 1000)
    arguments = ("predict", "mug.xyz", "--up=0,0,1", "--scale=0.001", "--cloud=out.ply", "--png=out.png")
    status, out, _ = dcc(*arguments)
    assert status == 0 and "handle" in out
    assert np.allclose(read_cloud(Path("out.ply")), mug, atol=1e-6)
    assert (np.array(Image.open("out.png")) == part_colour("handle")).all(axis=-1).any()
    assert "exists already" in dcc(*arguments)[2]


def test_explain_shows_why_an_asked_class_lost(dcc, mug):
    np.save("mug.npy", mug)
    out = dcc("predict", "mug.npy", "--up", "0,0,1", "--explain", "--classes", "bed", "--png", "why.png")[1]
    assert "bed 0.00" in out and "BELOW 1.9-2.6" in out
    assert Image.open("why.png").width == 4 * 360


def test_classes_lists_a_users_names_as_text(dcc):
    Path("p.yaml").write_text("extends: default\nclasses: {'[bold]pot': {parts: [container, lid]}}")
    out = dcc("classes", "--prior", "p.yaml")[1]
    assert "[bold]pot" in out and "storage_furniture" in out


def test_a_missing_gpu_is_one_line_with_the_choices(dcc):
    status, _, errors = dcc("predict", "a.ply", "--device", "cuda:99")
    assert status == 1 and "the choices are auto, cpu" in errors and "\n" not in errors


def test_a_narrow_cameras_whole_picture_is_no_object(dcc):
    rows, columns = np.mgrid[-0.2:0.2:120j, -0.2:0.2:160j]
    points = np.stack([columns, rows, np.ones_like(rows)], -1).reshape(-1, 3) * 2
    header = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 160\nHEIGHT 120\nPOINTS 19200\nDATA ascii"
    np.savetxt("wall.pcd", points, header=header, comments="")
    _, out, errors = dcc("predict", "wall.pcd", "--json")
    assert json.loads(out)["label"] == "unknown" and "a whole scene" in errors


def test_a_picture_never_replaces_a_file(dcc, tmp_path, mug):
    np.save("mug.npy", mug)
    (tmp_path / "photo.png").write_text("mine")
    assert "exists already" in dcc("predict", "mug.npy", "--png", "photo.png")[2]
    assert (tmp_path / "photo.png").read_text() == "mine"
