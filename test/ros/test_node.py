import json
from pathlib import Path

import numpy as np
import pytest

from dcc_perception.geometry.vectors import standing
from dcc_perception.inputs.bags import Bag
from dcc_perception.inputs.pointcloud2 import Cloud
from dcc_perception.ros.dds import has_large_udp_buffers
from dcc_perception.stream.replay import replay
from dcc_perception.stream.settings import Settings
from test.messages import (
    CAMERA_AT,
    CAMERA_TURN,
    OPTICAL,
    UP,
    cloud,
    header,
    imu,
    in_camera,
    tabletop,
    tf,
    write_bag,
)
from test.ros.live import Live
from test.stream.test_pipeline import Heard

from rclpy.qos import qos_profile_sensor_data  # isort: skip
from rclpy.serialization import serialize_message  # isort: skip
from sensor_msgs.msg import CameraInfo, Image, Imu, PointCloud2  # isort: skip

from dcc_perception.ros.transport import STATIC_TF, make, message_class  # isort: skip


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with Live(tmp_path_factory.mktemp("node"), topics="objects,more", max_latency=5) as session:
        session.wait_for_node()
        yield session


@pytest.fixture(scope="module")
def untracked(tmp_path_factory):
    """For answers that must equal the API's, which has no earlier views."""
    with Live(tmp_path_factory.mktemp("node"), tracking=False, max_latency=5) as session:
        session.wait_for_node()
        yield session


def test_a_cloud_comes_back_with_its_class_parts_and_header(live, recognizer, mug):
    sent = cloud(mug, 12.5, make=make)
    [answer] = live.ask(sent)
    expected = recognizer.recognize(mug, UP)
    source = {
        "stamp": {"sec": 12, "nanosec": 500_000_000},
        "frame_id": "base_link",
        "instance": 0,
        "track": 1,
    }
    assert answer == expected.to_json() | source | {"topic": f"{live.namespace}/objects"}
    assert answer["label"] == "mug" and {part["name"] for part in answer["parts"]} == {"container", "handle"}
    live.wait_until(lambda: live.received["parts"] and live.received["markers"], "parts and markers")
    parts = live.received["parts"][0]
    assert parts.header == sent.header
    assert np.array_equal(Cloud(parts).ids("part_id"), expected.part_ids % 65536)
    assert any(marker.text.startswith("mug") for marker in live.received["markers"][0].markers)


def test_a_burst_is_answered_whole_and_each_message_once(live, scene):
    answers = live.ask(*(cloud(points, 20, make=make) for points in [*scene.values()] * 2), answers=16)
    assert [(answer["instance"], answer["label"]) for answer in answers] == list(enumerate([*scene] * 2))
    assert live.diagnostics()["dropped messages"] == "0" and len(live.received["labels"]) == 16


def test_a_bad_message_gets_one_line_and_the_next_is_handled(live, mug):
    bad = cloud(mug, make=make)
    bad.width += 1
    assert [answer["label"] for answer in live.ask(bad, bad, cloud(mug, 30, make=make))] == ["mug"]
    assert live.log.read_text().count("skipped a message") == 1 and live.diagnostics()["malformed"] == "2"
    assert live.ask(serialize_message(bad)[:60], cloud(mug, 31, make=make))[0]["label"] == "mug"
    assert live.diagnostics()["malformed"] == "3"


@pytest.mark.parametrize("qos", [qos_profile_sensor_data, 10], ids=["best effort", "reliable"])
def test_either_kind_of_publisher_is_heard_on_a_second_topic(live, mug, qos):
    publisher = live.publisher(PointCloud2, "more", qos)
    live.diagnostics()
    assert live.ask(cloud(mug, 40, make=make), publisher=publisher)[0]["topic"].endswith("/more")
    live.node.destroy_publisher(publisher)


@pytest.mark.parametrize("qos", [qos_profile_sensor_data, 10], ids=["best effort", "reliable"])
def test_640_by_480_clouds_are_heard(live, mug, qos):
    if qos != 10 and not has_large_udp_buffers():
        pytest.skip("needs net.core.rmem_max of 4 MB")
    points = np.full((640 * 480, 3), np.nan)
    points[: len(mug)] = mug
    publisher = live.publisher(PointCloud2, "more", qos)
    live.diagnostics()
    for stamp in range(45, 48):
        assert live.ask(cloud(points, stamp, make=make), publisher=publisher)[0]["label"] == "mug"
    live.node.destroy_publisher(publisher)


def test_without_a_transform_it_answers_without_gravity_and_says_so_once(live, mug):
    answers = live.ask(*(cloud(in_camera(mug), n, "lost_optical_frame", make) for n in (50, 51)), answers=2)
    assert [(answer["label"], answer["upright"]) for answer in answers] == [("mug", False)] * 2
    assert live.log.read_text().count("between 'lost_optical_frame' and 'base_link'") == 1


@pytest.mark.skipif(not message_class("tf2_msgs/TFMessage"), reason="needs tf2_msgs")
def test_gravity_comes_from_tf(untracked, recognizer, mug):
    untracked.publisher(message_class("tf2_msgs/TFMessage"), "/tf_static", STATIC_TF).publish(tf(make=make))
    untracked.diagnostics()
    [answer] = untracked.ask(cloud(in_camera(mug), 60, OPTICAL, make))
    assert answer["upright"] and answer["confidence"] == pytest.approx(
        recognizer.recognize(mug, UP, CAMERA_AT).confidence, abs=0.01
    )


@pytest.mark.skipif(not message_class("vision_msgs/LabelInfo"), reason="needs vision_msgs")
def test_detections_are_published(live, mug):
    got = []
    live.node.create_subscription(
        message_class("vision_msgs/Detection3DArray"), "dcc/detections", got.append, 10
    )
    live.diagnostics()
    [answer] = live.ask(cloud(mug, 65, make=make))
    live.wait_until(lambda: got, "detections")
    assert [(each.results[0].hypothesis.class_id, each.id) for each in got[0].detections] == [
        ("mug", str(answer["track"]))
    ]


def test_the_prior_classes_and_threshold_change_while_it_runs(live, recognizer, mug, tmp_path):
    def label():
        return live.ask(cloud(mug, 70, make=make))[0]["label"]

    prior = tmp_path / "prior.yaml"
    prior.write_text("classes: {my_cup: {parts: [container, handle]}}")
    assert live.set("prior", str(prior)).successful and label() == "my_cup"
    assert "now answering with 1 classes" in live.log.read_text()
    live.wait_until(
        lambda: (
            json.loads(live.received["names"][-1].data)["classes"].get(str(len(recognizer.prior.names)))
            == "my_cup"
        ),
        "names",
    )
    prior.write_text("classes: {my_cup: {parts: [handel]}}")
    assert "did you mean 'handle'" in live.set("prior", str(prior)).reason and label() == "my_cup"
    assert live.set("prior", "").successful and label() == "mug"
    assert live.set("classes", ["bowl"]).successful and label() == "unknown"
    assert (
        live.set("classes", "").successful
        and live.set("min_confidence", 1).successful
        and label() == "unknown"
    )
    assert live.set("min_confidence", 0.3).successful and label() == "mug"
    assert not live.set("scale", 2.0).successful


def test_the_tabletop_segmenter_feeds_the_node(live, scene):
    segmenter = live.start("tabletop_segmenter")
    camera = live.publisher(PointCloud2, "points")
    points = tabletop(scene["mug"], scene["bowl"])
    answers = live.film(segmenter, lambda n: camera.publish(cloud(points, 400 + n, OPTICAL, make)), answers=2)
    assert {answer["label"] for answer in answers} == {"mug", "bowl"}


@pytest.mark.skipif(not message_class("tf2_msgs/TFMessage"), reason="needs tf2_msgs")
def test_the_segmenter_finds_the_camera_through_tf(live, scene):
    segmenter = live.start("tabletop_segmenter", sensor_frame=OPTICAL)
    live.publisher(message_class("tf2_msgs/TFMessage"), "/tf_static", STATIC_TF).publish(tf(make=make))
    camera = live.publisher(PointCloud2, "points")
    points = CAMERA_TURN.apply(tabletop(scene["mug"], scene["bowl"])) + CAMERA_AT
    answers = live.film(segmenter, lambda n: camera.publish(cloud(points, 450 + n, make=make)), answers=2)
    assert {answer["label"] for answer in answers} == {"mug", "bowl"}


def test_the_mask_adapter_feeds_the_node(live, mug):
    points = in_camera(mug)
    points = points[np.argsort(-points[:, 2])]
    columns, rows = (points[:, :2] / points[:, 2:] * 400 + (160, 120)).round().astype(int).T
    depth = np.zeros((240, 320), np.uint16)
    depth[rows, columns] = points[:, 2] * 1000
    adapter = live.start("mask_adapter")
    masks, depths, cameras = map(live.publisher, (Image, Image, CameraInfo), ("mask", "depth", "camera_info"))

    def send_frame(number):
        size = {"header": header(500 + number, OPTICAL, make), "width": 320, "height": 240}
        mask = (depth > 0).astype(np.uint8) * 9
        masks.publish(make("sensor_msgs/Image", **size, encoding="mono8", step=320, data=mask))
        depths.publish(
            make("sensor_msgs/Image", **size, encoding="16UC1", step=640, data=depth.view(np.uint8))
        )
        cameras.publish(CameraInfo(**size, k=[400.0, 0.0, 160.0, 0.0, 400.0, 120.0, 0.0, 0.0, 1.0]))

    [answer] = live.film(adapter, send_frame, answers=1)
    assert (answer["label"], answer["instance"], answer["frame_id"]) == ("mug", 9, OPTICAL)


def test_a_bag_gives_the_same_answers_live_and_in_replay(recognizer, scene, tmp_path):
    with Live(tmp_path, max_latency=5) as fresh:
        topic, lines = f"{fresh.namespace}/objects", []
        clouds = [(topic, n / 50, cloud(points, 100 + n // 3)) for n, points in enumerate(scene.values())]
        path = write_bag(tmp_path / "bag", clouds)
        heard = Heard()
        heard.on_object = lambda frame, found: lines.append(frame.to_json(found))
        with Bag(path) as bag:
            assert all(replay(bag, Settings(topics=(topic,)), recognizer, heard))
        fresh.wait_for_node()
        fresh.start("bag_player", bag=str(path))
        assert fresh.ask(answers=len(scene)) == lines


def test_gravity_from_an_imu_and_overload(tmp_path, mug):
    with Live(tmp_path, imu_topic="imu", max_latency=0.02) as session:
        session.wait_for_node()
        sensor = session.publisher(Imu, "imu")
        session.diagnostics()
        sensor.publish(imu(CAMERA_TURN.inv().apply(UP) * 9.8, make=make))
        session.diagnostics()
        assert session.ask(cloud(in_camera(mug), 1, OPTICAL, make))[0]["upright"]
        session.ask(*[cloud(mug, 2 + n // 2, make=make) for n in range(100)])
        counts = session.diagnostics()
        assert int(counts["dropped frames"]) > 0
        assert int(counts["answered"]) + int(counts["dropped messages"]) == int(counts["received"]) == 101
        stamps = [json.loads(message.data)["stamp"]["sec"] for message in session.received["labels"]]
        assert stamps[-1] == 51 and stamps[::2] == stamps[1::2]


def test_real_scans_get_the_apis_answers(untracked, recognizer, real_data):
    from training.datasets.real import read_scans

    scans = [scan for scan in read_scans(Path(real_data) / "scans", "test") if scan.up is not None]
    assert scans
    for number, scan in enumerate(scans):
        points = standing(scan.points, scan.up).astype(np.float32)
        [answer] = untracked.ask(cloud(points, 200 + number, make=make))
        assert answer.items() >= recognizer.recognize(points, UP).to_json().items()
