import struct

import lzf
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcc_perception import DccError
from dcc_perception.inputs.cloud_files import read_cloud, read_coloured_cloud, write_cloud
from dcc_perception.inputs.ply import read_triangles

POINTS = np.array([(0.5, -1.25, 2), (1, 0.25, 3.5), (4, 5, 6.75)])
ROWS = "0.5 -1.25 2\n1 0.25 3.5\n4 5 6.75\n"
CSV = ROWS.replace(" ", ",")
PCD = "VERSION .7\nFIELDS x y z rgb\nSIZE {0} {0} {0} 4\nTYPE F F F F\nCOUNT 1 1 1 1\nWIDTH 3\nHEIGHT 1\n"
PCD += "VIEWPOINT 0 0 0 1 0 0 0\nPOINTS 3\nDATA ascii\n" + ROWS.replace("\n", " 4.2108e+06\n")
PLY = (
    "ply\nformat ascii 1.0\nelement vertex 3\n"
    + "".join(f"property float {a}\n" for a in "xyz")
    + "end_header\n"
    + ROWS
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xyz", ROWS),
        ("A.XYZ", "\ufeff" + ROWS.replace("\n", " \r\n\r\n")),
        ("a.xyz", "Scan 3 of 2024\n# exported\n" + ROWS),
        ("a.pts", "3\n" + ROWS.replace("\n", " 255 0 0\n")),
        ("a.txt", ROWS.replace(" ", "\t")),
        ("a.txt", ROWS.replace(".", ",")),
        ("a.csv", ROWS.replace(" ", ", ")),
        ("a.csv", "My mug,,\n,,\nX (m),Y (m),Z (m)\n" + CSV + ",,\n"),
        ("a.csv", "sep=;\nx;y;z\n" + ROWS.replace(" ", ";").replace(".", ",")),
        ("a.csv", '"0,5","-1,25","2"\n"1","0,25","3,5"\n"4","5","6,75"\n'),
        ("a.csv", ",z,x,y\n0,2,0.5,-1.25\n1,3.5,1,0.25\n2,6.75,4,5\n"),
        ("a.asc", "//X Y Z\n" + ROWS),
        ("a.pcd", PCD.format(4)),
        ("a.pcd", PCD.format(8)),
        ("a.pcd", PCD.format(4).replace("\n", "\r\n")),
        ("a.pcd", PCD.format(4).replace("VIEWPOINT 0 0 0 1 0 0 0\n", "")),
        ("a.pcd", "# one\n# two\n\n" + PCD.format(4).replace("x y z", "X Y Z").replace("\n", " \n") + "\n"),
        ("a.pcd", PCD.format(4).replace("4 5 6.75", "4\t5  6.75").replace("TYPE F F F F", "TYPE F F F U")),
        ("a.pcd", PCD.format(4).replace("POINTS 3\n", "").replace("COUNT 1 1 1 1\n", "")),
        ("a.pcd", "COLUMNS x y z\nPOINTS 3\nDATA ascii\n" + ROWS),
        ("a.pcd", PCD.format(4).replace("\n", "\r")),
        ("a.ply", PLY),
        ("a.ply", PLY.replace("\n", "\r")),
        ("a.ply", "\ufeff" + PLY.replace("element", "comment Küche\n\nelement").replace("4 5", "\n4\t5")),
        ("a.ply", PLY.replace("end_header\n", "element face 0\nend_header \n")),
        (
            "a.ply",
            PLY.replace("element", "element camera 1\nproperty int k\nelement").replace("0.5", "7\n0.5"),
        ),
        ("a.ply", PLY.replace("\n", "\r\n") + "\r\n"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert np.array_equal(read_cloud(tmp_path / name), POINTS)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.xyz", ROWS + "7 8", "a.xyz:4"),
        ("a.xyz", ROWS + "7 8 oops\n", "a.xyz:4"),
        ("a.csv", "x,y,z\n1,(2),3-\n" + CSV, "a.csv:2"),
        ("a.xyz", "1 2 3x\n" + ROWS, "a.xyz:1"),
        ("a.csv", "#DIV/0!,2,3\n" + CSV, "a.csv:1"),
        ("a.xyz", "1 2\n3 4\n", "no rows of x, y and z"),
        ("a.csv", "0,9,2,3\n1,4,5,6\n2,7,8,9\n", "row numbers"),
        ("a.pcd", PCD.format(4).rsplit("4 5", 1)[0], "2 of 3 points"),
        ("a.pcd", PCD.format(4).replace("POINTS 3", "POINTS 99999999999"), "limit"),
        ("a.ply", PLY.replace("vertex 3", "vertex 4"), "cut short"),
        ("a.pcd", PCD.format(4).replace("COUNT 1", "COUNT 100000000"), "damaged"),
        (
            "a.pcd",
            PCD.format(4).replace("1 1\n", "1 100000000\n").replace("ascii", "binary"),
            "0 of 3 points",
        ),
        ("a.pcd", PCD.format(4).replace("ascii", "binary_compressed"), "do not unpack"),
        ("a.pcd", PCD.format(4).replace("COUNT 1", "COUNT -1"), "COUNT"),
        ("a.ply", PLY.replace("element", "element nothing 99999999999\nelement"), "promises more"),
        ("a.ply", PLY.replace("end_h", "element face 1\nend_h").replace("4 5 6.75", "3 0 1 2"), "2 of 3"),
        ("a.ply", "hello", "not a PLY file"),
        ("a.npy", "hello", "damaged"),
        ("a.obj", "", "known endings"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(DccError, match=message):
        read_cloud(tmp_path / name)


@pytest.mark.parametrize("shape", [(120, 160), (480, 640), (32, 24)])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("d.npy", {}),
        ("d.txt", {"fmt": "%d"}),
        ("d.csv", {"fmt": "%.3f", "delimiter": ","}),
        ("d.csv", {"fmt": "%.3f", "delimiter": ";", "header": "depth in mm"}),
        ("d.tsv", {"delimiter": "\t"}),
    ],
)
def test_a_depth_image_is_refused_by_its_columns(tmp_path, shape, name, options):
    depth = np.random.default_rng(0).uniform(500, 900, shape)
    depth[:2, :5] = 0
    (np.savetxt if options else np.save)(tmp_path / name, depth, **options)
    with pytest.raises(DccError, match=f"{shape[1]} columns.*depth image"):
        read_cloud(tmp_path / name)


def test_a_picture_with_three_channels_is_no_cloud_but_an_organised_cloud_is(tmp_path):
    values = np.random.default_rng(0).uniform(1, 200, (24, 32, 3))
    for picture in (values.astype(np.uint8), values[..., [0, 0, 0]]):
        np.save(tmp_path / "a.npy", picture)
        with pytest.raises(DccError, match="a picture"):
            read_cloud(tmp_path / "a.npy")
    np.save(tmp_path / "a.npy", values)
    assert np.array_equal(read_cloud(tmp_path / "a.npy"), values.reshape(-1, 3))


@given(
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (" ", ","), (" | ", ".")]),
    st.sampled_from(["", "# a note", "Scan 3", "\xa0"]),
    st.integers(1, 8999),
)
def test_a_long_table_keeps_its_order_round_an_untidy_line_and_names_a_bad_one(
    tmp_path_factory, style, untidy, place
):
    (separator, decimal), path = style, tmp_path_factory.mktemp("long") / "a.txt"
    points = np.random.default_rng(place).normal(size=(9000, 3)).round(4)
    rows = [separator.join(map(str, row)).replace(".", decimal) for row in points.tolist()]
    path.write_text("\n".join(["Scan 3", *rows[:place], untidy, *rows[place:]]), "utf-8")
    assert np.array_equal(read_cloud(path), points)
    path.write_text("\n".join(["Scan 3", *rows[:place], *(f"{row}{separator}7" for row in rows[place:])]))
    with pytest.raises(DccError, match=f"a.txt:{place + 2}: "):
        read_cloud(path)


def test_rows_of_another_width_are_refused_even_where_they_fill_a_block(tmp_path, monkeypatch):
    monkeypatch.setattr("dcc_perception.inputs.text_tables._BLOCK", 1)
    (tmp_path / "a.xyz").write_text(ROWS + "7 8 9 10\n")
    with pytest.raises(DccError, match="a.xyz:4"):
        read_cloud(tmp_path / "a.xyz")


def test_any_number_of_columns_serves_once_they_have_names(tmp_path):
    names = ",".join(["x", "y", "z", *(f"feature{n}" for n in range(33))])
    np.savetxt(tmp_path / "a.csv", np.tile(POINTS, 12), delimiter=",", header=names)
    assert np.array_equal(read_cloud(tmp_path / "a.csv"), POINTS)


def test_npy_takes_images_and_extra_columns_but_never_pickles(tmp_path):
    for array in (POINTS, POINTS[None], np.hstack([POINTS, POINTS])):
        np.save(tmp_path / "a.npy", array)
        assert np.array_equal(read_cloud(tmp_path / "a.npy"), POINTS)
    np.save(tmp_path / "a.npy", np.array([{}]), allow_pickle=True)
    with pytest.raises(DccError):
        read_cloud(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["a.ply", "a.pcd"])
def test_open3d_reads_what_is_written_and_a_cut_copy_is_refused(tmp_path, name):
    o3d = pytest.importorskip("open3d", reason="needs Open3D")

    path, colours = tmp_path / name, np.array([(255, 0, 0), (0, 128, 0), (1, 2, 3)], np.uint8)
    write_cloud(path, POINTS, colours)
    theirs = o3d.io.read_point_cloud(str(path))
    assert np.array_equal(theirs.points, POINTS) and np.allclose(np.asarray(theirs.colors) * 255, colours)
    path.write_bytes(path.read_bytes()[:-16])
    with pytest.raises(DccError, match="cut short"):
        read_cloud(path)


def test_files_from_real_tools_read_as_open3d_reads_them(real_data):
    o3d = pytest.importorskip("open3d", reason="needs Open3D")

    paths = sorted((real_data / "files").glob("*.p??"))
    assert paths
    for path in paths:
        theirs = o3d.t.io.read_point_cloud(str(path)).point.positions.numpy()
        assert np.allclose(read_cloud(path), theirs, atol=1e-6, equal_nan=True), path.name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", ROWS.replace("\n", " 255 0 51\n")),
        ("a.txt", ROWS.replace("\n", " 1.0 0 0.2\n")),
        ("a.pts", "3\n" + ROWS.replace("\n", " -1200 255 0 51\n")),
        ("a.csv", "X,Y,Z,Blue,Green,Red\n" + CSV.replace("\n", ",51,0,255\n")),
        ("a.pcd", PCD.format(4).replace("4.2108e+06", str(0xFF0033))),
        ("a.pcd", PCD.format(4).replace("4.2108e+06", "2.34181234e-38")),
    ],
)
def test_colours_read_the_same_however_they_were_saved(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    points, colours = read_coloured_cloud(tmp_path / name)
    assert np.array_equal(points, POINTS) and colours.tolist() == [[255, 0, 51]] * 3


def test_normals_are_not_colours(tmp_path):
    (tmp_path / "a.xyz").write_text(ROWS.replace("\n", " 0 -0.6 0.8\n"))
    assert read_coloured_cloud(tmp_path / "a.xyz")[1] is None


def binary_ply(before="", properties="", after="", extra=b"", order="<", first=b"", last=b""):
    """Each vertex starts with `extra`, which `properties` describes."""
    kind = {"<": "little", ">": "big"}[order]
    head = f"ply\nformat binary_{kind}_endian 1.0\n{before}element vertex 3\n{properties}"
    head += "".join(f"property float {axis}\n" for axis in "xyz") + f"{after}end_header\n"
    return head.encode() + first + b"".join(extra + struct.pack(f"{order}3f", *row) for row in POINTS) + last


FACES = "element face 2\nproperty list uchar uchar vertex_indices\n"
TRIANGLE_AND_QUAD = bytes([3, 0, 1, 2, 4, 0, 1, 2, 0])


@pytest.mark.parametrize(
    "content",
    [
        binary_ply(order=">"),
        binary_ply(after="element face 0\nelement camera 1\nproperty float focal\n", last=bytes(4)),
        binary_ply(after=FACES, last=TRIANGLE_AND_QUAD),
        binary_ply(before=FACES, first=TRIANGLE_AND_QUAD),
        binary_ply(before="comment Küche\nobj_info num_cols 3\nelement face 0\n", last=b"\n"),
        binary_ply(properties="property uchar _\n" * 2 + "property uint64 time\n", extra=bytes(10)),
        binary_ply(properties="property list uchar uchar views\n", extra=bytes([2, 7, 7])),
    ],
    ids=range(7),
)
def test_a_binary_ply_gives_its_vertices_whatever_else_it_holds(tmp_path, content):
    (tmp_path / "a.ply").write_bytes(content)
    assert np.array_equal(read_cloud(tmp_path / "a.ply"), POINTS)


def test_faces_of_mixed_size_become_triangles(tmp_path):
    (tmp_path / "a.ply").write_bytes(binary_ply(after=FACES, last=TRIANGLE_AND_QUAD))
    assert read_triangles(tmp_path / "a.ply").tolist() == [[0, 1, 2], [0, 1, 2], [0, 2, 0]]


OTHER_FIELD = st.tuples(st.sampled_from(["_", "ring"]), st.sampled_from([1, 2, 4, 8]), st.integers(0, 3))


@given(
    others=st.lists(OTHER_FIELD, max_size=4),
    size=st.sampled_from([4, 8]),
    encoding=st.sampled_from(["ascii", "binary", "binary_compressed"]),
    data=st.data(),
)
def test_a_pcd_gives_its_points_whatever_its_layout(tmp_path_factory, others, size, encoding, data):
    fields = data.draw(st.permutations([*others, *((axis, size, 1) for axis in "xyz")]))
    columns = [
        POINTS[:, ["xyz".index(name)]].astype(f"<f{size}")
        if name in "xyz"
        else np.ones((3, count), f"<u{size}")
        for name, size, count in fields
    ]
    names, sizes, counts = (" ".join(map(str, each)) for each in zip(*fields, strict=True))
    kinds = " ".join(column.dtype.kind.upper() for column in columns)
    head = f"FIELDS {names}\nSIZE {sizes}\nTYPE {kinds}\nCOUNT {counts}\nPOINTS 3\nDATA {encoding}\n"
    # PCL leaves the padding out of what it compresses, and fills a binary file up to a whole page.
    plain = b"".join(
        column.tobytes() for column, field in zip(columns, fields, strict=True) if field[0] != "_"
    )
    packed = lzf.compress(plain, 2 * len(plain))
    bodies = {
        "ascii": "".join(" ".join(map(str, row)) + "\n" for row in np.hstack(columns)).encode(),
        "binary": b"".join(column[row].tobytes() for row in range(3) for column in columns) + bytes(99),
        "binary_compressed": struct.pack("<II", len(packed), len(plain)) + packed + bytes(99),
    }
    path = tmp_path_factory.mktemp("pcd") / "a.pcd"
    path.write_bytes(head.encode() + bodies[encoding])
    assert np.array_equal(read_cloud(path), POINTS)


IN_A_MAP = POINTS + (512345.51837, 5412345.06114, 310.04081)


@pytest.mark.parametrize(
    ("name", "text"), [("a.ply", PLY), ("a.pcd", PCD.format(4).replace(" 4.2108e+06", ""))]
)
def test_text_keeps_every_digit_though_it_is_declared_float(tmp_path, name, text):
    rows = "".join(f"{x!r} {y!r} {z!r} 0\n" for x, y, z in IN_A_MAP.tolist())
    (tmp_path / name).write_text(text.replace(ROWS, rows))
    assert np.array_equal(read_cloud(tmp_path / name), IN_A_MAP)


@pytest.mark.parametrize("name", ["a.ply", "a.pcd"])
def test_map_coordinates_are_written_as_they_are(tmp_path, name):
    write_cloud(tmp_path / name, IN_A_MAP, np.array([(255, 0, 51)] * 3, np.uint8))
    points, colours = read_coloured_cloud(tmp_path / name)
    assert np.array_equal(points, IN_A_MAP) and colours.tolist() == [[255, 0, 51]] * 3
