import json
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from rosbags.convert import convert
from rosbags.rosbag2 import StoragePlugin, Writer

from dcc_perception.evaluation.truth import read_truth
from dcc_perception.inputs.bag_messages import typestore
from dcc_perception.inputs.bags import Bag
from dcc_perception.inputs.cloud_files import read_cloud
from test.cli.conftest import DCC
from test.messages import (
    CAMERA_AT,
    CAMERA_TURN,
    OPTICAL,
    UP,
    cloud,
    in_camera,
    merged,
    tabletop,
    tf,
    write_bag,
)


@pytest.fixture
def records(scene):
    """Two frames of a mug and a bowl. Each one's transform comes 50 ms after it."""
    points, ids = merged(in_camera(scene["mug"]), in_camera(scene["bowl"]))
    rows = [("/tf", 0.9, tf(0.9))]
    for seconds in (1, 2):
        rows += [
            ("/objects", seconds, cloud(points, seconds, OPTICAL, instance=ids)),
            ("/tf", seconds + 0.05, tf(seconds + 0.01)),
        ]
    return rows


def answers(out):
    return [
        (r["stamp"]["sec"], r["instance"], r["label"], r["upright"])
        for r in map(json.loads, out.splitlines())
    ]


EXPECTED = [(seconds, *answer, True) for seconds in (1, 2) for answer in ((1, "mug"), (2, "bowl"))]


@pytest.mark.parametrize("path", ["in", "in/in.mcap", "sql", "sql/sql.db3", "old.bag"])
def test_every_format_replays_with_its_tf(dcc, records, path):
    write_bag(Path("in"), records)
    write_bag(Path("sql"), records, StoragePlugin.SQLITE3)
    convert([Path("in")], Path("old.bag"), "mcap", 8, None, "file", None, None, (), (), (), ())
    assert answers(dcc("replay", path, "--json")[1]) == EXPECTED


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("definition", ["int32 count", "other_pkg/Missing[ broken"])
def test_another_topics_unreadable_type_does_not_matter(dcc, records, storage, definition):
    with Writer(Path("in"), version=8, storage_plugin=storage) as bag:
        odd = bag.add_connection("/odd", "my_msgs/msg/Odd", msgdef=definition, rihs01="RIHS01_" + "0" * 64)
        bag.write(odd, 0, bytes(8))
        links = {}
        for topic, seconds, message in records:
            kind = message.__msgtype__
            links[topic] = links.get(topic) or bag.add_connection(topic, kind, typestore=typestore())
            bag.write(links[topic], round(seconds * 1e9), typestore().serialize_cdr(message, kind))
    assert answers(dcc("replay", "in", "--json")[1]) == EXPECTED


def test_the_files_of_a_recorder_that_was_killed_read_in_order(dcc, records):
    Path("in").mkdir()
    for name, own in (("run_10", records[3:]), ("run_9", records[:3])):
        (write_bag(Path(name), own, StoragePlugin.SQLITE3) / f"{name}.db3").rename(f"in/{name}.db3")
    assert answers(dcc("replay", "in", "--json")[1]) == EXPECTED


def test_both_passes_of_a_looping_bag_agree(dcc, records):
    write_bag(Path("in"), records + [(topic, seconds + 5, message) for topic, seconds, message in records])
    assert answers(dcc("replay", "in", "--json")[1]) == EXPECTED * 2


def test_several_topics_are_listed_and_a_bad_message_is_skipped(dcc, records, mug):
    broken = cloud(mug)
    broken.width += 1
    write_bag(Path("in"), [("/objects", 0.5, broken), *records, ("/other", 3, cloud(mug))])
    assert "/objects (3 messages), /other (1 messages)" in dcc("replay", "in")[2]
    _, out, errors = dcc("replay", "in", "--topic", "objects", "--json")
    assert answers(out) == EXPECTED and "3 messages, 1 skipped" in errors


def test_a_cut_bag_gets_one_message(dcc, records):
    file = write_bag(Path("in"), records) / "in.mcap"
    file.write_bytes(file.read_bytes()[:9999])
    status, _, errors = dcc("replay", "in")
    assert status == 1 and "not a whole bag" in errors and "\n" not in errors


def test_out_holds_the_nodes_topics_and_is_never_overwritten(dcc, records):
    write_bag(Path("in"), records)
    out = dcc("replay", "in", "--json", "--out", "out")[1]
    assert "exists already" in dcc("replay", "in", "--out", "out")[2]
    with Bag(Path("out")) as bag:
        assert [record.message.data for record in bag.read(["/dcc/labels"])] == out.splitlines()
        assert [len(record.message.detections) for record in bag.read(["/dcc/detections"])] == [2, 2]
        assert len(bag.types) == 8


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_what_an_interrupted_run_had_answered_is_kept(dcc, tmp_path, mug, stop):
    write_bag(tmp_path / "in", [("/objects", n, cloud(mug, n)) for n in range(1, 900)])
    command = [*DCC, "replay", "in", "--json", "--out", "out", "--write-truth", "t.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for _ in range(5):
            process.stdout.readline()
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
    assert 4 <= len(dcc("replay", "out", "--json")[1].splitlines()) < 899
    assert read_truth(Path("t.csv"))[0].label == "mug"


def test_a_full_disk_ends_the_run_with_one_line_and_keeps_what_was_answered(dcc, mug):
    write_bag(Path("in"), [("/objects", n, cloud(mug, n)) for n in range(1, 30)])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, limits[1]))
    try:
        status, _, errors = dcc("replay", "in", "--out", "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, errors.splitlines()[1:]) == (1, ["dcc: out: File too large"])
    with Bag(Path("out")) as bag:
        assert 2 < sum(bool(record.message) for record in bag.read(["/dcc/parts"])) < 29


def test_segment_finds_the_objects_in_a_raw_frame(dcc, scene):
    frame = cloud(tabletop(scene["mug"], scene["bottle"]), frame=OPTICAL)
    write_bag(Path("in"), [("/points", 1, frame), ("/tf_static", 2, tf())])
    assert {row[2:] for row in answers(dcc("replay", "in", "--segment", "--json")[1])} == {
        ("mug", True),
        ("bottle", True),
    }


def test_a_scene_in_the_robots_frame_is_segmented_from_the_camera_or_not_at_all(dcc, scene):
    points = CAMERA_TURN.apply(tabletop(scene["mug"], scene["bottle"])) + CAMERA_AT
    write_bag(Path("in"), [("/tf", 0.5, tf(0.5)), ("/points", 1, cloud(points))])
    status, _, errors = dcc("replay", "in", "--segment")
    assert status == 1 and "set sensor_frame" in errors
    out = dcc("replay", "in", "--segment", "--sensor-frame", OPTICAL, "--json")[1]
    assert {label for _, _, label, _ in answers(out)} == {"mug", "bottle"}


def test_a_bags_objects_are_explained_and_saved_upright(dcc, records, mug):
    write_bag(Path("in"), records)
    out = dcc("replay", "in", "--explain", "--classes", "mug,bed", "--save-objects", "objects", "--json")[1]
    first = json.loads(out.splitlines()[0])
    assert [each["label"] for each in first["explanations"]][::3] == ["mug", "bed"]
    best, *_, bed = first["explanations"]
    assert sum(best["terms"].values()) > best["unknown_score"] > sum(bed["terms"].values())
    saved = read_cloud(Path(first["file"]))
    assert np.allclose(saved[:, 2], mug[:, 2] - CAMERA_AT[2], atol=1e-5)
    assert first["file"] == "objects/000001_mug.ply" and len(list(Path("objects").iterdir())) == 4
    assert "BELOW 1.9-2.6" in dcc("replay", "in", "--explain", "--classes", "bed")[1]
    assert "exists already" in dcc("replay", "in", "--save-objects", "objects")[2]


def test_a_saved_object_stays_in_its_folder_and_says_when_it_is_not_upright(dcc, mug):
    Path("p.yaml").write_text("classes: {../cup: {parts: [container, handle]}}")
    write_bag(Path("in"), [("/objects", 1, cloud(in_camera(mug), frame=OPTICAL))])
    dcc("replay", "in", "--prior", "p.yaml", "--save-objects", "objects")
    assert [path.name for path in Path("objects").iterdir()] == ["000001__cup_no_gravity.ply"]


def test_truth_fields_give_part_miou_and_seen_against_unseen(dcc, recognizer, mug):
    Path("p.yaml").write_text(
        "extends: default\nclasses: {urn: {parts: [container], size: {height: [2, 3]}}}"
    )
    Path("n.yaml").write_text("classes: [mug, urn]\nparts: {4: container}")
    write_bag(Path("in"), [("/o", n, cloud(mug, n, true_class=n, true_part=4)) for n in (0, 1)])
    report = json.loads(dcc("evaluate", "in", "--prior", "p.yaml", "--names", "n.yaml", "--json")[1])
    body = np.mean(recognizer.recognize(mug, UP).part_ids == recognizer.part_names.index("container"))
    assert (report["seen"], report["unseen"], report["hm"]) == (1, 0, 0)
    assert report["part_miou"] == pytest.approx(body / 2)
