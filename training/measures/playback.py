"""Plays real frames and recordings through the node's pipeline, without ROS."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.benchmark.footage import OPTICAL, link_message
from dcc_perception.inputs.bag_messages import make
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.outputs.camera_messages import camera_info_of, image_of
from dcc_perception.outputs.geometry import header_of, xyz_of
from dcc_perception.recognizer import Recognizer
from dcc_perception.scene import Found, Scene
from dcc_perception.stream.player import Player
from dcc_perception.stream.settings import Settings
from training.datasets.desks import Frame


class Collector(list[Found]):
    def on_object(self, frame: Scene, found: Found) -> None:
        self.append(found)

    def on_scene(self, frame: Scene) -> None:
        return

    def on_warning(self, text: str) -> None:
        return


def play(
    recognizer: Recognizer, data: Mapping[str, Any], *, segment: bool, poses: bool, tracking: bool
) -> Iterator[list[Found]]:
    """Each frame's objects. Mask ids are shuffled in every frame. Without `poses` there is no TF at all."""
    settings = Settings(
        depth_topic=("depth",),
        mask_topic=() if segment else ("mask",),
        segment=segment,
        tracking=tracking,
        scale=float(data["depth_scale"]),
        upright_frame="world",
        imu_topic="" if poses else "imu",
    )
    rng, heard = np.random.default_rng(0), Collector()
    player = Player(settings, recognizer, heard)
    info = camera_info_of(make, header_of(make, 0, OPTICAL), data["K"], data["depth"].shape[1:])
    player.show("camera_info", info, 0)
    for depth, mask, pose, up, seconds in zip(
        *(data[key] for key in ("depth", "instance_mask", "pose", "up", "stamp")), strict=True
    ):
        time = 1 + seconds - data["stamp"][0]
        header = header_of(make, round(time * SECOND), OPTICAL)
        if poses:
            player.locator.add_transforms(link_message(make, pose, round(time * SECOND)), static=False)
        else:
            force = xyz_of(make, "Vector3", (9.8 * up).tolist())
            player.locator.add_imu(make("sensor_msgs/Imu", header=header, linear_acceleration=force))
        player.show("depth", image_of(make, header, depth), time)
        if not segment:
            shuffled = np.append(0, 1 + rng.permutation(255)).astype(np.uint8)[mask]
            player.show("mask", image_of(make, header, shuffled), time)
        yield list(heard)
        heard.clear()


def play_frame(recognizer: Recognizer, frame: Frame, up: Floats | None, *, segment: bool) -> list[Found]:
    """With no `up` there is no TF either."""
    settings = Settings(
        depth_topic=("depth",),
        image_topic=("colour",),
        mask_topic=() if segment else ("mask",),
        segment=segment,
        tracking=False,
        scale=float(frame["depth_scale"]),
        up=() if up is None else tuple(up.tolist()),
    )
    heard, header = Collector(), header_of(make, 1, OPTICAL)
    player = Player(settings, recognizer, heard)
    player.show("camera_info", camera_info_of(make, header, frame["K"], frame["depth"].shape), 0)
    player.show("depth", image_of(make, header, frame["depth"]), 0)
    player.show("colour", image_of(make, header, frame["colour"]), 0)
    if not segment:
        player.show("mask", image_of(make, header, frame["instance_mask"].astype(np.int32)), 0)
    return heard
