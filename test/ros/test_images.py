"""Depth images through the real node, against replay and the Python API."""

import json
import os

import numpy as np
import pytest

from dcc_perception.perception import Perception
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

STEP = int(os.environ.get("DCC_FRAME_STEP", 20))  # 1 takes every real frame
CAMERA_UP = CAMERA_TURN.inv().apply(UP).tolist()


def send(live, topics, frames, answers):
    """Each frame's messages are in the order of the topics, and the last one triggers the answers."""
    publishers = [live.publisher(kind, topic) for topic, kind in topics.items()]
    live.diagnostics()
    heard = []
    for messages, count in zip(frames, answers, strict=True):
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
        heard = send(
            live,
            dict(zip(names, (CameraInfo, CompressedImage, Image), strict=True)),
            frames(make=make),
            [2] * len(shots),
        )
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


def real_frames(folder, step):
    """Desks, then recordings: each frame's depth in metres, mask, intrinsics and stamp."""
    for number, path in enumerate(
        sorted(folder.glob("desks/*.npz"))[::step] + sorted(folder.glob("sequences/*.npz"))
    ):
        data = dict(np.load(path))
        depths, masks = (data[key].reshape(-1, *data[key].shape[-2:]) for key in ("depth", "instance_mask"))
        for row in range(-(-len(depths) // step)):
            metres = (depths[row] * data["depth_scale"]).astype(np.float32)
            yield metres, masks[row], data["K"], 100 * (number + 1) + row / 10


@pytest.mark.parametrize("tracking", [False, True])
def test_real_images_get_the_same_answers_live_and_in_replay(tmp_path, recognizer, real_data, tracking):
    """Without tracks they are the API's too."""
    shots, records = list(real_frames(real_data, STEP)), []
    values = {"up": [0.0, -1.0, -1.0], "tracking": tracking}

    def messages(depth, mask, intrinsics, seconds, **options):
        info = camera_info(intrinsics, depth.shape[::-1], **options)
        return info, image(depth, "32FC1", seconds, **options), image(mask, "mono8", seconds, **options)

    clouds = [
        [unprojected(d.astype(float), k, m == n, 1) for n in np.unique(m[(m > 0) & (d > 0)])]
        for d, m, k, _ in shots
    ]
    with Live(tmp_path, depth_topic="depth", mask_topic="mask", **values) as live:
        topics = {"camera_info": CameraInfo, "depth": Image, "mask": Image}
        heard = send(live, topics, (messages(*shot, make=make) for shot in shots), map(len, clouds))
    for shot in shots:
        records += [
            (f"{live.namespace}/{name}", shot[-1], each)
            for name, each in zip(topics, messages(*shot), strict=True)
        ]
    assert heard == replayed(write_bag(tmp_path / "bag", records), recognizer, **values).answers
    if not tracking:
        perception = Perception(recognizer=recognizer, tracking=False, warn=print)
        expected = []
        for depth, mask, intrinsics, _ in shots:
            expected += perception.step(depth, intrinsics, depth_scale=1, mask=mask, up=values["up"]).objects
        for answer, result in zip(heard, expected, strict=True):
            assert (gist(answer), answer["confidence"]) == (
                gist(result.to_json()),
                round(result.confidence, 4),
            )
