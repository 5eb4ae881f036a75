import runpy

import pytest
import yaml

from dcc_perception import DccError
from dcc_perception.outputs.topics import OUTPUTS
from dcc_perception.resources import shipped
from dcc_perception.ros.launch_plan import plan
from test.messages import OPTICAL, cloud, tf, write_bag


def test_only_the_arguments_that_were_given_reach_the_node():
    [node] = plan({"device": "0", "prior": "", "rviz": "false"})
    assert (node.executable, node.parameters) == ("dcc_node", {"device": "0"})


def test_a_bag_is_wired_through_the_segmenter_on_its_own_clock(tmp_path):
    bag = write_bag(tmp_path / "bag", [("/camera/points", 1, cloud([])), ("/tf", 2, tf(parent="map"))])
    node, player, rviz = plan({"bag": str(bag), "segment": "True", "rviz": "1", "upright_frame": "map"})
    assert player.parameters["topics"] == node.parameters["topics"] == "/camera/points"
    assert node.parameters["use_sim_time"] and not player.parameters["use_sim_time"]
    assert rviz.arguments[-2:] == ["-f", "map"]


def test_rviz_draws_a_bag_without_tf_in_the_clouds_own_frame(tmp_path):
    bag = write_bag(tmp_path / "bag", [("/points", 1, cloud([], frame=OPTICAL))])
    assert plan({"bag": str(bag), "rviz": "true"})[-1].arguments[-2:] == ["-f", OPTICAL]


@pytest.mark.parametrize(
    ("section", "namespace"),
    [("dcc", ""), ("/**", ""), ("/**/dcc", ""), ("/**/dcc", "/arm"), ("/arm/dcc", "/arm")],
)
def test_the_other_processes_follow_the_parameter_file(tmp_path, section, namespace):
    values = {"topics": ["/cam"], "scale": 0.001, "upright_frame": "odom", "use_sim_time": True}
    file = tmp_path / "params.yaml"
    other = {"ros__parameters": {"scale": 5}}
    file.write_text(yaml.safe_dump({section: {"ros__parameters": values}, "other": {"dcc": other}}))
    arguments = {"params_file": str(file), "segment": "true", "rviz": "true", "ros_namespace": namespace}
    node, rviz = plan(arguments)
    assert (node.parameters["topics"], node.parameters["scale"]) == ("/cam", "0.001")
    assert (
        rviz.arguments[-1] == "odom" and node.parameters["use_sim_time"] and rviz.parameters["use_sim_time"]
    )
    assert node.parameters["upright_frame"] == "odom"
    assert plan(arguments | {"scale": "1"})[0].parameters["scale"] == "1"


@pytest.mark.parametrize("content", ["scale: 0.001", "dcc_node: {ros__parameters: {scale: 0.001}}"])
def test_a_parameter_file_that_would_be_ignored_is_refused(tmp_path, content):
    (tmp_path / "params.yaml").write_text(content)
    with pytest.raises(DccError, match="under `/dcc:`"):
        plan({"params_file": str(tmp_path / "params.yaml")})


@pytest.mark.parametrize(
    "arguments", [{"rviz": "maybe"}, {"demo": "true", "segment": "true"}, {"scale": "x"}]
)
def test_bad_arguments_stop_the_launch(arguments):
    with pytest.raises(DccError, match=next(iter(arguments))):
        plan(arguments)


def test_the_rviz_layout_shows_topics_that_the_node_publishes():
    displays = yaml.safe_load(shipped("config/dcc.rviz").read_text())["Visualization Manager"]["Displays"]
    shown = {each["Topic"]["Value"]: each["Class"].split("/")[1] for each in displays if "Topic" in each}
    assert shown == {f"/dcc/{name}": OUTPUTS[name].split("/")[1] for name in ("parts", "markers")}


def test_the_launch_file_declares_its_arguments():
    pytest.importorskip("launch_ros", reason="needs launch_ros")
    description = runpy.run_path(str(shipped("launch/dcc.launch.py")))["generate_launch_description"]()
    assert {"topics", "prior", "bag", "use_sim_time"} <= {
        each.name for each in description.get_launch_arguments()
    }
