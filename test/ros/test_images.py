"""Depth images through the real node, against replay and the Python API."""

import json

import numpy as np
import pytest

from test.messages import (
    CAMERA_TURN,
    INTRINSICS,
    OPTICAL,
    UP,
    camera_info,
    compressed,
    image,
    photographed,
    unprojected,
    write_bag,
)
from test.ros.live import Live
from test.stream.test_images import gist, replayed

from sensor_msgs.msg import CameraInfo, CompressedImage, Image  # isort: skip

from dcc_perception.ros.transport import make, message_class  # isort: skip

CAMERA_UP = CAMERA_TURN.inv().apply(UP).tolist()


def send(live, topics, frames, answers):
    """`frames` builds each frame's messages, in the order of the topics, with either kind of `make`."""
    kinds = (CameraInfo, CompressedImage, Image)
    publishers = [live.publisher(kind, topic) for kind, topic in zip(kinds, topics, strict=True)]
    live.diagnostics()
    heard = []
    for messages, count in zip(frames(make=make), answers, strict=True):
        for publisher, message in zip(publishers[:-1], messages, strict=False):
            publisher.publish(message)
        heard += live.ask(messages[-1], publisher=publishers[-1], answers=count)
    return heard


def test_depth_and_masks_get_the_same_answers_live_in_replay_and_from_the_api(tmp_path, recognizer, scene):
    shots = [photographed(scene["mug"] + (0, 0.02 * step, 0), scene["bowl"]) for step in range(4)]
    names = "cam/camera_info", "cam/depth/compressedDepth", "masks"

    def frames(**options):
        for step, (depth, mask) in enumerate(shots):
            seconds = 1 + step / 10
            packed = compressed(depth, "16UC1; compressedDepth png", seconds, prefix=bytes(12), **options)
            yield camera_info(**options), packed, image(mask, "mono8", seconds, **options)

    with Live(tmp_path, depth_topic=names[1], mask_topic=names[2], up=CAMERA_UP) as live:
        heard = send(live, names, frames, [2] * len(shots))
        counts = live.diagnostics()
        trigger = message_class("std_srvs/Trigger", "srv")
        tracks = trigger and json.loads(live.call(trigger, "scene", trigger.Request()).message)
    assert counts["received"] == counts["answered"] == "4"
    records = [
        (f"{live.namespace}/{name}", 1 + step / 10, message)
        for step, messages in enumerate(frames())
        for name, message in zip(names, messages, strict=True)
    ]
    assert heard == replayed(write_bag(tmp_path / "bag", records), recognizer, up=CAMERA_UP).answers
    assert [(each["track"], each["frame_id"]) for each in heard] == [(1, OPTICAL), (2, OPTICAL)] * 4
    mug = unprojected(shots[0][0], INTRINSICS, shots[0][1] == 1)
    assert gist(heard[0]) == gist(recognizer.recognize(mug, CAMERA_UP, (0, 0, 0)).to_json())
    if not trigger:
        pytest.skip("~/scene needs std_srvs")
    assert [(each["track"], each["label"]) for each in tracks] == [
        (each["track"], each["label"]) for each in heard[-2:]
    ]
    assert np.allclose(tracks[0]["box"]["center"], heard[-2]["box"]["center"], atol=1e-4)
