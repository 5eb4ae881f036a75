import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh

from dcc_perception.inputs.cloud_files import write_cloud
from dcc_perception.recognition.prior import load_prior
from dcc_perception.recognition.prior.examples import KEPT_POINTS
from dcc_perception.resources import check_scans
from test.messages import OPTICAL, UP, cloud, in_camera, merged, tf, write_bag

TEACH = ("--prior", "mine.yaml", "--no-check", "--device", "cpu")


def ring(seed, radius=0.06):
    """The top of a ring that lies on the table: like no shipped class."""
    rng = np.random.default_rng(seed)
    around, over = rng.uniform(0, 2 * np.pi, 3000), rng.uniform(-0.3, np.pi + 0.3, 3000)
    reach = radius * (1 + 0.35 * np.cos(over))
    points = np.c_[reach * np.cos(around), reach * np.sin(around), 0.35 * radius * np.sin(over)]
    return points + rng.normal((0.6, 0, 0.02), 5e-4, (3000, 3))


@pytest.fixture
def mine(recognizer):
    return lambda: load_prior(Path("mine.yaml"), recognizer.part_names)


def test_a_class_shown_once_names_another_of_its_kind_and_leaves_the_rest(dcc, recognizer, scene):
    np.save("ring.npy", ring(0))
    status, out, errors = dcc("teach", "bagel", "ring.npy", "--up", "0,0,1", *TEACH)
    assert (status, errors) == (0, "") and "bagel has 1 example" in out
    Path("moved").mkdir()
    for name in ("mine.yaml", "mine_examples"):
        shutil.move(name, "moved")
    taught = recognizer.changed(prior="moved/mine.yaml")
    assert taught.prior.names == (*recognizer.prior.names, "bagel")
    assert taught.recognize(ring(1, 0.066), UP).label == "bagel"
    assert taught.explain(ring(1), UP)[0].terms["examples"] > 0
    assert [result.label for result in taught.recognize_many(scene.values(), UP)] == list(scene)


def test_teaching_twice_equals_teaching_both_and_a_repeat_adds_nothing(dcc, mine):
    np.save("small.npy", ring(0))
    np.save("large.npy", ring(1, 0.1))
    dcc("teach", "bagel", "small.npy", "large.npy", "--up", "0,0,1", *TEACH)
    together, text = mine(), Path("mine.yaml").read_text()
    Path("mine.yaml").unlink()
    shutil.rmtree("mine_examples")
    for file in ("small.npy", "large.npy", "large.npy"):
        assert dcc("teach", "Bagel" if "large" in file else "bagel", file, "--up", "0,0,1", *TEACH)[0] == 0
    assert mine() == together and Path("mine.yaml").read_text() == text


def test_an_example_is_thinned_and_keeps_its_colours(dcc, mine):
    points = ring(0)
    write_cloud(
        Path("ring.ply"), points * 1000, np.where(points[:, 1:2] > 0, (200, 0, 0), 9).astype(np.uint8)
    )
    assert dcc("teach", "bagel", "ring.ply", "--scale", "0.001", "--viewpoint", "0,0,500", *TEACH)[0] == 0
    (example,) = mine().classes[-1].examples
    assert len(example.points) == KEPT_POINTS and example.up is None
    assert np.allclose(example.viewpoint, (-0.6, 0, 0.47), atol=0.01)
    assert (example.colours[example.points[:, 1] > 0.01] == (200, 0, 0)).all()


@pytest.mark.parametrize("ending", ["stl", "ply", "glb", "dae"])
def test_a_mesh_teaches_what_a_camera_then_sees(dcc, recognizer, ending):
    mesh = trimesh.creation.torus(0.06, 0.021)
    if ending in ("glb", "dae"):
        mesh.apply_transform(trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0)))
    mesh.export(f"ring.{ending}")
    assert dcc("teach", "bagel", f"ring.{ending}", *TEACH)[0] == 0
    assert recognizer.changed(prior="mine.yaml").recognize(ring(1), UP, (0, 0, 0.5)).label == "bagel"


def test_an_object_in_a_bag_is_chosen_by_its_number(dcc, recognizer, mug, tmp_path):
    rows = [("/tf", 0.9, tf(0.9))]
    for seconds in (1, 2):
        points, ids = merged(in_camera(mug), in_camera(ring(seconds) + (0, -0.2, 0)))
        rows += [("/objects", seconds, cloud(points, seconds, OPTICAL, instance=ids))]
        rows += [("/tf", seconds + 0.05, tf(seconds + 0.01))]
    write_bag(tmp_path / "run", rows)
    status, _, errors = dcc("teach", "bagel", "run", *TEACH)
    assert status == 1 and "choose an object with" in errors and "(mug, 2 times)" in errors
    assert dcc("teach", "bagel", "run", "--instance", "2", *TEACH)[0] == 0
    results = recognizer.changed(prior="mine.yaml").recognize_many([ring(5), mug], UP)
    assert [result.label for result in results] == ["bagel", "mug"]


@pytest.mark.parametrize(
    ("name", "file", "message"),
    [
        ("bagel", "millimetres.npy", "--scale 0.001 for millimetres (0.16 m)"),
        ("bagel", "inches.npy", "--scale 0.0254 for inches (0.16 m)"),
        ("bagel", "ring.fbx", "a mesh (.obj, .stl, .off, .glb, .gltf, .dae, .ply)"),
        ("bagel", "few.npy", "too few"),
        ("bagel", "absent_bag", "no such file or folder"),
        ("bagel", "broken.stl", "not a whole mesh"),
        ("Unknown", "ring.npy", "cannot be called"),
    ],
)
def test_one_bad_scan_teaches_nothing(dcc, name, file, message):
    for stem, points in (("ring", ring(0)), ("millimetres", ring(0) * 1000), ("few", ring(0)[:5])):
        np.save(stem, points)
    np.save("inches", ring(0) / 0.0254)
    Path("broken.stl").write_text("solid nothing")
    Path("ring.fbx").touch()
    status, _, errors = dcc("teach", name, "ring.npy", file, *TEACH)
    assert status == 1 and message in errors and not [*Path().glob("*mine*")]


def test_a_read_only_prior_is_refused(dcc):
    np.save("ring.npy", ring(0))
    Path("mine.yaml").write_text("extends: default\n")
    Path("mine.yaml").chmod(0o444)
    status, _, errors = dcc("teach", "bagel", "ring.npy", *TEACH)
    assert status == 1 and "mine.yaml is read-only" in errors
    assert Path("mine.yaml").read_text() == "extends: default\n" and not Path("mine_examples").exists()


def test_the_check_says_whom_a_class_robs(dcc, mug):
    Path("saved").mkdir()
    _, points, eye = [scan for scan in check_scans() if scan[0] == "laptop"][1]
    np.save("saved/1.npy", mug - (0, 0, 0.5))
    np.save("laptop.npy", points - eye)
    status, out, _ = dcc(
        *("teach", "tankard", "saved/1.npy", "laptop.npy", "--up", "0,0,1", "--viewpoint", "0,0,0"),
        *("--prior", "mine.yaml", "--scans", "saved", "--json"),
    )
    losses = json.loads(out)["losses"]
    assert {"taker": "tankard", "loser": "mug", "source": "saved", "taken": 1, "scans": 1} in losses
    assert any(loss["loser"] == "laptop" and loss["source"] == "generated" for loss in losses)
    with Path("mine.yaml").open("a") as file:
        file.write("  hangar: {parts: [door], size: {width: [9, 10]}}\n")
    out = dcc("classes", "--check", "--prior", "mine.yaml")[1]
    assert "tankard   laptop" in out and "No other class loses a scan to hangar." in out
