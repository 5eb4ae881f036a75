"""`camera:=` on the real node, with a driver's topics."""

import json
from time import monotonic

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import Marker

from test.messages import OPTICAL, camera_info, image
from test.ros.live import Live
from test.segmentation.desk import view
from test.stream.rig import can, grasps_of

from sensor_msgs.msg import CameraInfo, Image  # isort: skip

from dcc_perception.ros.transport import LATCHED, make, message_class  # isort: skip

SEEN = view(can(), size=(240, 320), tilt=0.9)


class Driver:
    def __init__(self, live):
        self._live, self._messages = live, {}

    def add(self, topic, pixels, encoding, frame=OPTICAL):
        node, info = self._live.node, camera_info(SEEN.intrinsics, make=make)
        self._messages[node.create_publisher(CameraInfo, f"{topic.rpartition('/')[0]}/camera_info", 5)] = (
            lambda _: info
        )
        self._messages[node.create_publisher(Image, topic, 5)] = lambda at: image(
            pixels, encoding, at, frame, make
        )

    def until(self, condition):
        """The first answer that meets it."""
        labels = self._live.received["labels"]
        for frame in range(300):
            labels.clear()
            for publisher, message in self._messages.items():
                publisher.publish(message(monotonic() // 0.1 / 10))
            later = monotonic() + 0.2
            self._live.wait_until(lambda later=later: monotonic() > later, f"frame {frame}")
            if answer := next(filter(condition, (json.loads(each.data) for each in labels)), None):
                return answer
        pytest.fail(self._live.log.read_text())


def test_a_camera_is_found_whenever_its_driver_starts_and_again_when_it_aligns(tmp_path):
    with Live(tmp_path, camera="cam", view_frame="view") as live:
        links, notices, kind = [], [], message_class("tf2_msgs/TFMessage")
        if kind:
            live.node.create_subscription(
                kind, "/tf_static", lambda own: links.extend(own.transforms), LATCHED
            )
            live.node.create_subscription(Marker, "dcc/notice", notices.append, LATCHED)
        live.wait_until(lambda: "start the driver" in live.log.read_text(), "the node to miss its camera")
        live.wait_until(lambda: not kind or any("driver" in each.text for each in notices), "RViz to be told")
        driver = Driver(live)
        driver.add("cam/camera/depth/image_rect_raw", SEEN.depth, "32FC1", "depth_optical_frame")
        driver.add("cam/camera/color/image_raw", SEEN.colour, "rgb8")
        answer = driver.until(lambda _: "align_depth.enable:=true" in live.log.read_text())
        assert (answer["label"], answer["upright"], answer["frame_id"]) == (
            "can",
            True,
            "depth_optical_frame",
        )
        driver.add("cam/camera/aligned_depth_to_color/image_raw", SEEN.depth, "32FC1")
        answer = driver.until(lambda answer: "aligned" in answer["topic"])
        live.diagnostics()
        assert live.received["diagnostics"][-1].status[0].message == "active"
    assert answer["label"] == "can" and grasps_of(answer)
    assert f"colour on {live.namespace}/cam/camera/color/image_raw" in live.log.read_text()
    if not kind:
        pytest.skip("the view's frame needs tf2_msgs")
    link = next(each for each in reversed(links) if each.child_frame_id == "view").transform
    turn = Rotation.from_quat([getattr(link.rotation, axis) for axis in "xyzw"])
    centre = np.subtract(answer["box"]["center"], [getattr(link.translation, axis) for axis in "xyz"])
    assert np.allclose(turn.inv().apply(centre), (0, 0, 0.06), atol=0.02)
    assert notices[-1].action == Marker.DELETE


def test_diagnostics_warn_while_tf_lacks_the_target_frame(tmp_path):
    with Live(tmp_path, camera="cam", target_frame="map", max_latency=60) as live:
        driver = Driver(live)
        driver.add("cam/depth/image_raw", SEEN.depth, "32FC1")
        answer = driver.until(bool)
        live.diagnostics()
        status = live.received["diagnostics"][-1].status[0]
    assert status.level == status.WARN and "target_frame" in status.message and not grasps_of(answer)
