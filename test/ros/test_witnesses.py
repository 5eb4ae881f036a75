"""The examples, hints and the image model, over real rclpy."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dcc_perception.inputs.pointcloud2 import point_cloud
from test.messages import cloud, detections, header
from test.ros.live import Live

from dcc_perception.ros.transport import make, message_class  # isort: skip

EXAMPLES = Path(__file__).parents[2] / "examples"
TWINS = """
classes:
  red: {parts: [body, seal], looks_like: a red can}
  blue: {parts: [body, seal], looks_like: a blue can}
"""


def until_labelled(live, label, send):
    for frame in range(300):
        if live.ask(send(1 + frame / 10))[0]["label"] == label:
            return json.loads(live.received["labels"][-1].data)
    pytest.fail(f"the label never became {label}")


def test_a_detectors_label_reaches_the_answer(tmp_path, scene):
    if not (kind := message_class("vision_msgs/Detection2DArray")):
        pytest.skip("needs vision_msgs")
    (prior := tmp_path / "prior.yaml").write_text(TWINS)
    with Live(tmp_path, prior=prior, hints_topic="hints", min_confidence=0, max_latency=60) as live:
        live.wait_for_node()
        hints = live.publisher(kind, "hints")

        def send(seconds):
            hints.publish(detections([("blue", 0.9, (0, 0, 0, 0), "7")], seconds, make))
            return cloud(scene["can"], seconds, make=make, instance=7)

        scores = until_labelled(live, "blue", send)["scores"]
    assert scores["blue"] > 10 * scores["red"]


def test_the_label_follows_a_clouds_colours(tmp_path, scene, image_model_folder):
    (prior := tmp_path / "prior.yaml").write_text(TWINS)
    rows = np.empty(len(scene["can"]), [*((axis, "<f4") for axis in "xyz"), ("rgb", "<u4")])
    (rows["x"], rows["y"], rows["z"]), rows["rgb"] = scene["can"].T, 0x143CDC
    options = {
        "appearance": True,
        "appearance_model": image_model_folder,
        "min_confidence": 0,
        "max_latency": 60,
    }
    with Live(tmp_path, prior=prior, **options) as live:
        live.wait_for_node()
        until_labelled(live, "blue", lambda seconds: point_cloud(make, header(seconds, make=make), rows))


def test_the_example_prints_the_grasp_on_a_mugs_handle(tmp_path, mug):
    with (
        Live(tmp_path, target_frame="base_link", max_latency=60) as live,
        (tmp_path / "out").open("w") as out,
    ):
        live.wait_for_node()
        command = [sys.executable, EXAMPLES / "find_handle.py", "--ros-args", "-r", f"__ns:={live.namespace}"]
        example = subprocess.Popen(command, stdout=out, stderr=out)
        try:
            for frame in range(600):
                [answer] = live.ask(cloud(mug, 1 + frame / 10, make=make))
                if "handle" in (printed := (tmp_path / "out").read_text()) or example.poll() is not None:
                    break
        finally:
            example.terminate()
            example.wait()
    x, y, z = next(part for part in answer["parts"] if part["name"] == "handle")["grasps"][0]["position"]
    assert f"mug 1: grasp its handle at {x:.3f} {y:.3f} {z:.3f} in base_link" in printed


def test_the_old_prior_answers_while_a_new_ones_words_are_read(
    tmp_path, mug, image_model_folder, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    words = "".join(f"  word_{number}: {{looks_like: [thing {number}]}}\n" for number in range(12))
    (prior := tmp_path / "prior.yaml").write_text(f"extends: default\nclasses:\n{words}")
    with Live(tmp_path, appearance=True, appearance_model=image_model_folder, max_latency=60) as live:
        live.wait_for_node()
        live.ask(cloud(mug, 1, make=make))
        assert live.set("prior", str(prior)).successful and live.set("classes", "mug,word_3").successful
        [meanwhile] = live.ask(cloud(mug, 2, make=make))
        live.wait_until(lambda: live.log.read_text().count("now answering") == 2, "the new prior")
        [after] = live.ask(cloud(mug, 3, make=make))
    assert (meanwhile["label"], len(meanwhile["scores"])) == ("mug", 40)
    assert list(after["scores"]) == ["mug", "word_3"]
