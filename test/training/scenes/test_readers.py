import numpy as np
import pytest

from dcc_perception import DccError
from test.training.scenes.conftest import write_room
from training.scenes.benchmarks import SEMANTIC_KITTI
from training.scenes.readers import open_scenes, read_kitti, read_s3dis


def names(scenes, scene):
    return [scenes.benchmark.classes[label] if label >= 0 else None for label in scene.labels]


def test_s3dis_tests_on_area_one_and_counts_stairs_as_clutter(s3dis):
    scenes = open_scenes(s3dis)
    assert [source.args[0].parts[-3] for source in scenes.test + scenes.train] == ["Area_1", "Area_2"]
    room = scenes.test[0]()
    assert names(scenes, room).count("clutter") == 50 and room.colours.shape == room.points.shape == (2150, 3)


def test_the_releases_stray_character_costs_one_point(tmp_path):
    write_room(tmp_path)
    with (tmp_path / "Annotations" / "wall_1.txt").open("a") as file:
        file.write("1 1 1 103.0\x100000 5 5\r\n\r\n1\t1\t1\t9\t9\t9\r\n")
    assert len(read_s3dis(tmp_path / "Annotations").points) == 2151
    (tmp_path / "Annotations" / "wall_1.txt").write_text("")
    with pytest.raises(DccError, match="wall_1.txt: holds no points"):
        read_s3dis(tmp_path / "Annotations")


def test_scannet_maps_nyu40_ids_and_follows_the_official_list(tmp_path):
    vertices = np.array([(0, 0, 0, 14), (1, 0, 0, 39), (0, 1, 0, 13), (0, 0, 1, 0)], float)
    header = "ply\nformat binary_little_endian 1.0\nelement vertex 4\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz") + "property ushort label\n"
    header += "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    body = (
        np.array([*map(tuple, vertices)], "<f4,<f4,<f4,<u2").tobytes()
        + b"\3"
        + np.arange(3, dtype="<i4").tobytes()
    )
    for scan in ("scene0000_00", "scene0001_00", "scene0011_00"):
        (tmp_path / "scans" / scan).mkdir(parents=True)
        (tmp_path / "scans" / scan / f"{scan}_vh_clean_2.labels.ply").write_bytes(header.encode() + body)
    with pytest.raises(DccError, match="scannetv2_val.txt is missing"):
        open_scenes(tmp_path)
    (tmp_path / "scannetv2_val.txt").write_text("scan;note\r\nScene0011_00;kitchen\r\n\r\n")
    scenes = open_scenes(tmp_path)
    assert [source.args[0].parent.name for source in scenes.test] == ["scene0011_00"]
    assert names(scenes, scenes.test[0]()) == ["desk", "otherfurniture", None, None]


def test_semantic_kitti_drops_instance_bits_and_joins_moving_classes(tmp_path):
    for sequence in ("00", "01", "08"):
        folder = tmp_path / "sequences" / sequence
        for name in ("labels", "velodyne"):
            (folder / name).mkdir(parents=True)
        np.array([10 | 7 << 16, 258, 60, 52], "<u4").tofile(folder / "labels" / "000000.label")
        np.arange(16, dtype="<f4").tofile(folder / "velodyne" / "000000.bin")
    scenes = open_scenes(tmp_path)
    sweep = scenes.test[0]()
    assert names(scenes, sweep) == ["car", "truck", "road", None] and sweep.points[1].tolist() == [4, 5, 6]
    (folder / "velodyne" / "000000.bin").write_bytes(bytes(20))
    with pytest.raises(DccError, match="cut short"):
        scenes.test[0]()


def test_a_real_sweep_has_its_road_below_the_sensor(real_data):
    sweep = read_kitti(real_data / "semantickitti" / "labels" / "000000.label")
    assert -2 < np.median(sweep.points[sweep.labels == SEMANTIC_KITTI.classes.index("road"), 2]) < -1.5
