import runpy

import pytest
import yaml

from dcc_perception import DccError
from dcc_perception.resources import shipped
from dcc_perception.ros.launch_plan import plan
from dcc_perception.stream.topics import OUTPUTS
from test.messages import cloud, write_bag


def test_only_the_arguments_that_were_given_reach_the_node():
    [node] = plan({"device": "0", "prior": "", "rviz": "false"})
    assert (node.executable, node.parameters) == ("dcc_node", {"use_sim_time": False, "device": "0"})


def test_a_bag_is_wired_through_the_segmenter_on_its_own_clock(tmp_path):
    bag = write_bag(tmp_path / "bag", [("/camera/points", 1, cloud([]))])
    node, player, segmenter, rviz = plan(
        {"bag": str(bag), "segment": "True", "rviz": "1", "upright_frame": "map"}
    )
    assert player.parameters["topics"] == segmenter.remappings["points"] == "/camera/points"
    assert node.parameters["topics"] == segmenter.remappings["objects"]
    assert node.parameters["use_sim_time"] and not player.parameters["use_sim_time"]
    assert rviz.arguments[-2:] == ["-f", "map"]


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
