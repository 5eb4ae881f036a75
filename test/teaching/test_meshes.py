import re

import numpy as np
import pytest
import trimesh
from PIL import Image
from trimesh.creation import box, cylinder, icosphere

from dcc_perception import DccError
from dcc_perception.geometry.vectors import UP
from dcc_perception.recognition.prior.examples import decode_example
from dcc_perception.teaching.mesh_files import read_mesh
from dcc_perception.teaching.meshes import scan_mesh

SIDES = (0.08, 0.08, 0.2)
TO_Y_UP = trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))


def can():
    return cylinder(0.04, 0.2).apply_translation((0, 0, 0.1))


def sheet(*corners):
    return trimesh.Trimesh(corners, [(0, n, n + 1) for n in range(1, len(corners) - 1)])


def polygon(radius, sides=4, height=0.0):
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return sheet(*np.c_[radius * np.cos(angles), radius * np.sin(angles), np.full(sides, height)])


def scanned(path, *pieces, up=UP, scale=None):
    """The sides of the whole surface's example, and the warnings."""
    if pieces:
        trimesh.util.concatenate(pieces).export(path)
    said = []
    whole = decode_example(scan_mesh(path, up, scale, said.append)[0])
    return pytest.approx(np.ptp(whole.points, axis=0), rel=0.03), " ".join(said)


@pytest.mark.parametrize("ending", ["stl", "obj", "ply", "off", "glb"])
@pytest.mark.parametrize(
    ("unit", "scale"), [("millimetres", 0.001), ("centimetres", 0.01), ("inches", 0.0254)]
)
def test_another_unit_is_refused_with_the_scale_that_then_serves(tmp_path, ending, unit, scale):
    path = tmp_path / f"can.{ending}"
    with pytest.raises(DccError, match=re.escape(f"--scale {scale} for {unit} (0.2 m)")):
        scanned(path, can().apply_scale(1 / scale))
    assert scanned(path, scale=scale) == (SIDES, "")


def test_a_size_that_could_be_furniture_is_taught_with_a_warning_until_the_scale_is_given(tmp_path):
    sides, said = scanned(tmp_path / "sofa.stl", box((2, 0.9, 0.8)))
    assert sides == (2, 0.9, 0.8) and "--scale 0.0254 for inches" in said
    assert scanned(tmp_path / "sofa.stl", box((3, 0.9, 0.8)), scale=1) == ((3, 0.9, 0.8), "")


@pytest.mark.parametrize(("axis", "metres"), [("Z_UP", 1), ("Z_UP", 0.0254), ("Y_UP", 0.01)])
def test_collada_gives_its_own_unit_and_up(tmp_path, axis, metres):
    mesh = can().apply_scale(1 / metres).apply_transform(TO_Y_UP if axis == "Y_UP" else np.eye(4))
    asset = f'<unit name="own" meter="{metres}"/><up_axis>{axis}</up_axis>'
    path = tmp_path / "can.dae"
    path.write_text(re.sub("<up_axis>.*</up_axis>", asset, mesh.export(file_type="dae").decode()))
    assert scanned(path, up=None)[0] == SIDES


GROUNDS = {
    "square": [polygon(0.4)],
    "disc": [polygon(0.07, 32)],
    "triangle": [polygon(0.5, 3)],
    "grid": [polygon(0.4).subdivide().subdivide().subdivide()],
    "vast": [polygon(50)],
    "off centre": [polygon(0.4).apply_translation((0.2, 0.1, 0))],
    "cutting the object": [polygon(0.4, height=0.003)],
    "below the object": [polygon(0.4, height=-0.02)],
    "with a backdrop": [
        polygon(0.4),
        sheet((-0.28, 0.28, 0), (0.28, 0.28, 0), (0.28, 0.28, 0.5), (-0.28, 0.28, 0.5)),
    ],
}


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("ending", ["stl", "glb"])
def test_a_sheet_of_ground_is_left_out(tmp_path, ground, ending):
    sides, said = scanned(tmp_path / f"can.{ending}", can(), *GROUNDS[ground])
    assert sides == SIDES and "left out" in said and "--scale" not in said


def test_ground_is_left_out_though_up_is_guessed_wrongly(tmp_path):
    pieces = [piece.apply_transform(TO_Y_UP) for piece in (can(), polygon(0.4))]
    assert scanned(tmp_path / "can.obj", *pieces, up=None)[0] == (0.08, 0.2, 0.08)


def rough():
    ground = polygon(0.3).subdivide().subdivide().subdivide()
    ground.vertices += np.random.default_rng(0).normal(0, 0.002, ground.vertices.shape)
    return ground


@pytest.mark.parametrize("ground", [box((0.5, 0.5, 0.02)), cylinder(0.15, 0.005), rough()])
def test_ground_that_could_be_a_base_is_named(tmp_path, ground):
    assert "if it is ground, cut it away" in scanned(tmp_path / "can.stl", can(), ground)[1]


@pytest.mark.parametrize(
    "pieces",
    [
        [box((0.2, 0.2, 0.1)), icosphere(2, 0.02).apply_translation((0, 0, 0.06))],
        [can(), polygon(0.3, height=0.2)],
        [polygon(0.2), sheet((-0.14, 0.14, 0), (0.14, 0.14, 0), (0.14, 0.2, 0.2), (-0.14, 0.2, 0.2))],
        [polygon(0.2)],
    ],
    ids=["a box with a knob", "a table with a thin top", "a thin laptop", "a card"],
)
def test_an_objects_own_flat_sides_stay(tmp_path, pieces):
    sides, said = scanned(tmp_path / "thing.stl", *pieces)
    assert sides == tuple(trimesh.util.concatenate(pieces).extents) and not said


@pytest.mark.parametrize(("copies", "subdivisions"), [(1000, 5), (10_001, 0)])
def test_a_small_gltf_that_places_a_piece_too_often_is_refused_unopened(
    tmp_path, monkeypatch, copies, subdivisions
):
    scene = trimesh.Scene({"ball": icosphere(subdivisions, 0.05)})

    def repeat(header):
        header["nodes"] += [{"mesh": 0}] * (copies - 1)

    (tmp_path / "balls.glb").write_bytes(scene.export(file_type="glb", tree_postprocessor=repeat))
    monkeypatch.delattr(trimesh, "load")
    with pytest.raises(DccError, match=f"{copies * 20 * 4**subdivisions:,} faces in {copies:,} pieces"):
        scanned(tmp_path / "balls.glb")


def test_collada_nodes_that_double_at_each_level_are_refused_unopened(tmp_path, monkeypatch):
    text = box().export(file_type="dae").decode()
    geometry = re.search('<geometry id="(.*?)"', text)[1]
    nodes = f'<node id="n0"><instance_geometry url="#{geometry}"/></node>' + "".join(
        f'<node id="n{n + 1}">' + f'<instance_node url="#n{n}"/>' * 2 + "</node>" for n in range(20)
    )
    text = text.replace(
        "<library_visual_scenes>", f"<library_nodes>{nodes}</library_nodes><library_visual_scenes>"
    )
    top = '<node id="top"><instance_node url="#n20"/></node></visual_scene>'
    (tmp_path / "boxes.dae").write_text(text.replace("</visual_scene>", top))
    monkeypatch.delattr(trimesh, "load")
    with pytest.raises(DccError, match=f"{12 * (2**20 + 1):,} faces"):
        scanned(tmp_path / "boxes.dae")


@pytest.mark.parametrize(
    ("start", "space", "end"), [("\ufeff", " ", "\n"), ("", "\t", "\n"), ("", " ", "\n  "), ("", " ", "\r")]
)
def test_an_obj_keeps_its_vertices_and_its_material_however_it_was_saved(tmp_path, start, space, end):
    lines = ["v 0 0 0", "v 1 0 0", "v 0 1 0", "v 9 9 9", "vt 0 0", "mtllib red.mtl", "usemtl red"]
    text = start + end.join([*lines, "f 1/1 2/1 3/1"]).replace(" ", space)
    (tmp_path / "thing.obj").write_bytes(text.encode())
    (tmp_path / "red.mtl").write_text("newmtl red\nmap_Kd red.png\n")
    Image.new("RGB", (2, 2), "red").save(tmp_path / "red.png")
    mesh = read_mesh(tmp_path / "thing.obj")
    assert mesh.vertices[mesh.faces].tolist() == [[[0, 0, 0], [1, 0, 0], [0, 1, 0]]]
    assert mesh.colours[0].tolist() == [255, 0, 0]


def test_an_off_file_that_was_cut_short_is_refused(tmp_path):
    first, *rest = box().export(file_type="off").splitlines()
    path, lines = tmp_path / "box.off", ["# was OFF 8 99", first, "# counts", *rest]
    path.write_text("\n".join(lines))
    assert len(read_mesh(path).faces) == 12
    path.write_text("\n".join(lines[:-1]))
    with pytest.raises(DccError, match="fewer faces"):
        read_mesh(path)
