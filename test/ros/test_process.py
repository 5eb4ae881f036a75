import gc
import re
import signal
import subprocess
import weakref
from time import sleep

import pytest

from test.cli.conftest import DCC
from test.messages import cloud
from test.ros.live import Live

import rclpy  # isort: skip
from lifecycle_msgs.msg import Transition  # isort: skip
from lifecycle_msgs.srv import ChangeState, GetState  # isort: skip
from rclpy.qos import qos_profile_sensor_data  # isort: skip
from visualization_msgs.msg import Marker

from dcc_perception.ros.launch_inputs import DEMO_INPUTS
from dcc_perception.ros.transport import STATIC_TF

from sensor_msgs.msg import Image, PointCloud2  # isort: skip

from dcc_perception.ros.node import DccNode  # isort: skip
from dcc_perception.ros.transport import make  # isort: skip


def test_it_waits_to_be_activated_when_told_to(tmp_path, mug):
    def change(transition):
        return live.call(
            ChangeState, "change_state", ChangeState.Request(transition=Transition(id=transition))
        ).success

    with Live(tmp_path, autostart=False, prior="missing.yaml") as live:
        assert live.call(GetState, "get_state", GetState.Request()).current_state.label == "unconfigured"
        assert not change(Transition.TRANSITION_CONFIGURE) and "missing.yaml" in live.log.read_text()
        assert live.set("prior", "").successful
        for stamp in (1, 2):
            assert change(Transition.TRANSITION_CONFIGURE) and not live.objects.get_subscription_count()
            assert change(Transition.TRANSITION_ACTIVATE)
            live.wait_for_node()
            assert not change(Transition.TRANSITION_CONFIGURE) and not change(99)
            assert live.ask(cloud(mug, stamp, make=make))[0]["label"] == "mug"
            assert change(Transition.TRANSITION_DEACTIVATE) and change(Transition.TRANSITION_CLEANUP)
            live.wait_until(lambda: not live.objects.get_subscription_count(), "it to unsubscribe")


@pytest.mark.parametrize(
    ("busy", "signals"), [(False, [signal.SIGINT]), (True, [signal.SIGINT] * 2), (True, [signal.SIGTERM])]
)
def test_a_signal_ends_it_quietly(tmp_path, mug, busy, signals):
    with Live(tmp_path) as live:
        if busy:
            live.wait_for_node()
            live.ask(*[cloud(mug, make=make)] * 50)
        else:
            sleep(1)
        for number in signals:
            live.process.send_signal(number)
            sleep(0.005)
        assert live.process.wait(20) == 0 and "Traceback" not in live.log.read_text()


def test_a_missing_gpu_is_one_line_at_start_up(tmp_path):
    with Live(tmp_path, device=99) as live:
        assert live.process.wait(60) == 1
        [line] = live.log.read_text().splitlines()
        assert "device '99' is not available here; the choices are auto, cpu" in line


def test_the_demo_prints_results_and_saves_a_picture(tmp_path):
    out = subprocess.check_output([*DCC, "demo"], cwd=tmp_path, text=True)
    [mug] = [line for line in out.splitlines() if line.split()[:2] == ["mug", "mug"]]
    assert mug.split()[3] == "handle"
    assert (tmp_path / "dcc_demo.png").stat().st_size > 10_000


def test_it_says_why_a_topic_is_silent(tmp_path):
    hints = "nothing publishes", "depth carries sensor_msgs/msg/Image", "lossy is published best-effort"
    with Live(tmp_path, topics="mistyped,depth,lossy", reliability="reliable") as live:
        live.node.create_publisher(Image, "depth", 1)
        live.node.create_publisher(PointCloud2, "lossy", qos_profile_sensor_data)
        live.wait_until(lambda: all(map(live.log.read_text().count, hints)), "the hints")
        assert re.search(f"mistyped yet;.* {live.namespace}/objects", live.log.read_text())


def test_an_unforeseen_failure_to_configure_is_named(tmp_path):
    with Live(tmp_path, prior="~no_such_user/prior.yaml") as live:
        assert live.process.wait(60) == 1 and "home directory" in live.log.read_text()


def test_clean_up_frees_the_model_that_the_process_started_with():
    context = rclpy.Context()
    context.init(args=[])
    node = DccNode(context=context)
    model = weakref.ref(node._pipeline.recognizer.model)
    gc.freeze()  # as the executable does, once the node is built
    try:
        node.trigger_deactivate()
        node.trigger_cleanup()
        assert model() is None
    finally:
        gc.unfreeze()
        node.destroy_node()
        context.shutdown()


def test_rviz_is_told_while_the_node_loads_and_while_its_input_is_silent_or_refused(tmp_path):
    pytest.importorskip("tf2_msgs", reason="the view's frame needs tf2_msgs")
    with Live(tmp_path, view_frame="view", autostart=False, up="0,0,1") as live:
        notices = []
        live.node.create_subscription(Marker, "dcc/notice", notices.append, STATIC_TF)

        def is_told(words):
            return notices and words in " ".join(notices[-1].text.split())

        live.wait_until(lambda: is_told("not configured"), "the first notice")
        for step in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
            live.call(ChangeState, "change_state", ChangeState.Request(transition=Transition(id=step)))
        live.wait_until(lambda: is_told("no frames are coming on objects"), "the silence")
        assert any("loading" in each.text for each in notices)
        live.wait_for_node()
        live.objects.publish(PointCloud2(width=5, height=1, point_step=12))
        live.wait_until(lambda: is_told("skipped a message"), "the refusal")


def test_the_demo_camera_logs_the_answers(tmp_path):
    with Live(tmp_path, **DEMO_INPUTS) as live, (tmp_path / "camera.log").open("w") as log:
        live.start("demo_camera", stderr=log)
        said = (tmp_path / "camera.log").read_text
        live.wait_until(lambda: re.search(r"mug +[\d.]+ +grasp: handle", said()), "the mug")
