import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import dcc_perception
from dcc_perception import DccError
from dcc_perception.inputs.bag_messages import make
from dcc_perception.outputs.topics import OUTPUTS
from dcc_perception.resources import shipped
from dcc_perception.ros.launch_plan import ARGUMENTS, plan
from test.messages import OPTICAL, cloud, header, tf, write_bag


def test_only_the_arguments_that_were_given_reach_the_node():
    [node] = plan({"device": "0", "prior": "", "rviz": "false"})
    assert (node.executable, node.parameters) == ("dcc_node", {"device": "0"})


def test_a_bag_is_played_on_its_own_clock(tmp_path):
    bag = write_bag(tmp_path / "bag", [("/camera/points", 1, cloud([])), ("/tf", 2, tf(parent="map"))])
    node, player, rviz = plan({"bag": str(bag), "segment": "True", "rviz": "1", "upright_frame": "map"})
    assert player.parameters["topics"] == node.parameters["topics"] == "/camera/points"
    assert node.parameters["use_sim_time"] and not player.parameters["use_sim_time"]
    assert rviz.parameters["use_sim_time"]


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
    assert node.parameters["use_sim_time"] and rviz.parameters["use_sim_time"]
    assert node.parameters["upright_frame"] == "odom"
    assert plan(arguments | {"scale": "1"})[0].parameters["scale"] == "1"


@pytest.mark.parametrize("content", ["scale: 0.001", "dcc_node: {ros__parameters: {scale: 0.001}}"])
def test_a_parameter_file_that_would_be_ignored_is_refused(tmp_path, content):
    (tmp_path / "params.yaml").write_text(content)
    with pytest.raises(DccError, match="under `/dcc:`"):
        plan({"params_file": str(tmp_path / "params.yaml")})


@pytest.mark.parametrize(
    "arguments", [{"rviz": "maybe"}, {"demo": "true", "camera": "/camera"}, {"scale": "x"}]
)
def test_bad_arguments_stop_the_launch(arguments):
    with pytest.raises(DccError, match=next(iter(arguments))):
        plan(arguments)


def test_the_rviz_layout_shows_topics_that_the_node_publishes():
    displays = yaml.safe_load(shipped("config/dcc.rviz").read_text())["Visualization Manager"]["Displays"]
    shown = {each["Topic"]["Value"]: each["Class"].split("/")[1] for each in displays if "Topic" in each}
    assert shown.pop("/dcc/notice") == "Marker"
    names = "backdrop", "parts", "markers", "grasps"
    assert shown == {f"/dcc/{name}": OUTPUTS[name].split("/")[1] for name in names}


def test_a_bag_of_images_tells_the_node_and_the_player_its_topics(tmp_path):
    depth = make("sensor_msgs/Image", header=header(frame=OPTICAL), encoding="16UC1")
    records = [("/arm/depth/image", 1, depth), ("/arm/depth/camera_info", 1, make("sensor_msgs/CameraInfo"))]
    bag = write_bag(tmp_path / "bag", [*records, ("/arm/tf_static", 1, tf())])
    node, player = plan({"bag": str(bag)})
    for process in (node, player):
        assert (process.parameters["depth_topic"], process.parameters["segment"]) == (
            "/arm/depth/image",
            "True",
        )


def test_a_compressed_image_is_played_under_a_name_that_says_so(tmp_path):
    depth = make("sensor_msgs/CompressedImage", format="16UC1; compressedDepth")
    records = [("/depth/png", 1, depth), ("/depth/camera_info", 1, make("sensor_msgs/CameraInfo"))]
    node, player = plan({"bag": str(write_bag(tmp_path / "bag", records))})
    assert (player.parameters["depth_topic"], node.parameters["depth_topic"]) == (
        "/depth/png",
        "/depth/png/compressed",
    )
    assert node.parameters["camera_info_topic"] == "/depth/camera_info"


@pytest.fixture
def launch_file(tmp_path):
    """Installed as colcon installs it."""
    planner = tmp_path / "lib/dcc_perception/dcc_launch_plan"
    planner.parent.mkdir(parents=True)
    find = f"import sys; sys.path.insert(0, {str(Path(dcc_perception.__file__).parents[1])!r})"
    planner.write_text(f"#!{sys.executable}\n{find}\nfrom dcc_perception.ros.launch_main import main\nmain()")
    planner.chmod(0o755)
    (tmp_path / "share/dcc_perception/launch").mkdir(parents=True)
    return shutil.copy(shipped("launch/dcc.launch.py"), tmp_path / "share/dcc_perception/launch")


def launch_bare(*arguments):
    command = [sys.executable, "-I", "-S", Path(__file__).with_name("bare_launch.py"), *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_launch_file_takes_every_argument_in_a_python_that_has_nothing(
    launch_file, tmp_path, monkeypatch
):
    marker = tmp_path / "share/ament_index/resource_index/packages/rviz2"
    marker.parent.mkdir(parents=True)
    marker.touch()
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    (tmp_path / "p.yaml").write_text("dcc: {ros__parameters: {scale: 0.001}}")
    bag = write_bag(tmp_path / "bag", [("/points", 1, cloud([]))])
    given = {"bag": bag, "params_file": tmp_path / "p.yaml", "rviz": 1, "segment": 1, "device": 0}
    run = launch_bare(launch_file, *(f"{name}:={given.get(name, '')}" for name in ARGUMENTS))
    node, *others = json.loads(run.stdout)
    assert [Path(each["executable"]).name for each in others] == ["bag_player", "rviz2"]
    expected = {"scale": "0.001", "use_sim_time": True, "segment": "1", "device": "0", "topics": "/points"}
    expected["view_frame"] = "dcc_view"
    assert node["parameters"] == [expected] and node["on_exit"] == ["shutdown"]


def test_the_launch_file_passes_on_what_is_wrong(launch_file, monkeypatch):
    monkeypatch.setenv("AMENT_PREFIX_PATH", "")
    assert "RuntimeError: rviz:=true needs RViz" in launch_bare(launch_file, "rviz:=true").stderr


def test_real_launch_sees_the_arguments(launch_file):
    pytest.importorskip("launch_ros", reason="needs launch_ros")
    description = runpy.run_path(launch_file)["generate_launch_description"]()
    assert {each.name for each in description.get_launch_arguments()} == set(ARGUMENTS)


@pytest.mark.parametrize("more", [{}, {"camera": "/camera"}, {"demo": "true"}, {"target_frame": "map"}])
def test_rviz_draws_in_a_frame_that_the_node_publishes_unless_one_is_given(more):
    node, *_, rviz = plan({"rviz": "true"} | more)
    assert rviz.arguments[-2:] == ["-f", node.parameters["view_frame"]]
    assert plan({"rviz": "true", "fixed_frame": "odom"} | more)[-1].arguments[-1] == "odom"


def test_the_collision_objects_can_go_straight_to_moveit():
    [node] = plan({"collision_topic": "/collision_object"})
    assert node.remappings == {"~/collision_objects": "/collision_object"}
