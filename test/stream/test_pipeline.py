import json

import numpy as np
import pytest

from dcc_perception import DccError
from dcc_perception.inputs.bag_messages import make
from dcc_perception.inputs.pointcloud2 import Cloud
from dcc_perception.outputs.messages import Outputs
from dcc_perception.outputs.palette import part_colour
from dcc_perception.stream.player import Player
from dcc_perception.stream.settings import Settings
from test.messages import OPTICAL, cloud, in_camera, merged, tabletop, tf


class Heard:
    def __init__(self):
        self.objects, self.frames, self.warnings = [], [], []
        self.on_scene, self.on_warning = self.frames.append, self.warnings.append

    def on_object(self, frame, found):
        self.objects.append((found.instance, found.recognition.label))


@pytest.fixture
def run(recognizer):
    def feed(*messages, **values):
        heard, settings = Heard(), Settings().updated(values)
        player = Player(settings, recognizer, heard)
        player.locator.add_transforms(tf(), static=True)
        for message in messages:
            player.show(settings.cloud_topics[0], message, 0.0)
        player.finish()
        return heard

    return feed


@pytest.fixture
def outputs(recognizer):
    built = Outputs(make)
    built.register(recognizer.prior.names, recognizer.part_names)
    return built


def test_a_burst_is_one_frame_numbered_by_arrival(run, scene):
    heard = run(cloud(scene["mug"], 1), cloud(scene["bowl"], 1), cloud(scene["bottle"], 2))
    assert heard.objects == [(0, "mug"), (1, "bowl"), (0, "bottle")]
    assert [len(frame.found) for frame in heard.frames] == [2, 1]


@pytest.mark.parametrize("field", ["instance", "label", "track"])
def test_a_cloud_is_split_by_its_own_ids(run, scene, field):
    points, ids = merged(scene["can"], scene["mug"], scene["bowl"])
    heard = run(
        cloud(points, **{field: (ids - 1) * 7}), instance_field="track" if field == "track" else "auto"
    )
    assert heard.objects == [(7, "mug"), (14, "bowl")]


def test_an_unset_label_field_is_one_object(run, mug):
    assert run(cloud(mug, label=0)).objects == [(0, "mug")]


def test_millimetres_need_the_scale(run, mug):
    heard = run(cloud(mug * 1000))
    assert heard.objects == [(0, "unknown")] and "scale" in heard.warnings[0]
    assert run(cloud(mug * 1000), scale=0.001).objects == [(0, "mug")]


def test_a_whole_scene_is_unknown_and_names_the_cure(run):
    heard = run(cloud(tabletop(), frame=OPTICAL), up="0,-1,0")
    assert heard.objects == [(0, "unknown")] and "segment:=true" in heard.warnings[0]


def test_an_empty_cloud_gives_empty_results_with_its_header(run, outputs):
    heard = run(cloud([], 5), cloud([], 6, instance=0))
    assert heard.objects == [(0, "unknown")]
    for seconds, frame in zip((5, 6), heard.frames, strict=True):
        detections = outputs.detections(frame)
        assert (detections.header.stamp.sec, detections.detections, outputs.parts(frame).width) == (
            seconds,
            [],
            0,
        )


def test_the_messages_agree_with_each_other(run, outputs, scene):
    points, ids = merged(scene["mug"], scene["bowl"])
    [frame] = run(cloud(points, instance=ids)).frames
    names, message = json.loads(outputs.names().data), outputs.parts(frame)
    parts = Cloud(message)
    assert np.array_equal(parts.points(), points) and np.array_equal(parts.ids("instance"), ids)
    assert [names["classes"][str(number)] for number in parts.ids("class_id")[[0, -1]]] == ["mug", "bowl"]
    handle = parts.ids("part_id") == list(names["parts"].values()).index("handle")
    blue, green, red, _ = message.data.reshape(-1, message.point_step)[handle][0, 12:16]
    assert (red, green, blue) == part_colour("handle")
    assert [each.results[0].hypothesis.class_id for each in outputs.detections(frame).detections] == [
        "mug",
        "bowl",
    ]
    [found] = [
        d.results[0]
        for d in outputs.part_detections(frame).detections
        if d.results[0].hypothesis.class_id == "handle"
    ]
    assert found.pose.pose.position.y == pytest.approx(points[handle, 1].mean(), abs=1e-5)


def test_a_new_prior_never_reuses_a_class_id(outputs, recognizer):
    before = json.loads(outputs.names().data)["classes"]
    outputs.register(["newcomer", "mug"], recognizer.part_names)
    assert json.loads(outputs.names().data)["classes"] == before | {str(len(before)): "newcomer"}


def test_a_workspace_leaves_out_what_lies_beyond_it(run, scene):
    points, ids = merged(scene["mug"], scene["bowl"])
    box = ",".join(map(str, [*scene["bowl"].min(axis=0) - 0.01, *scene["bowl"].max(axis=0) + 0.01]))
    seen = cloud(in_camera(points), frame=OPTICAL, instance=ids)
    assert run(seen, workspace=f"base_link,{box}").objects == [(2, "bowl")]
    whole = cloud(tabletop(scene["mug"], scene["bowl"]), frame=OPTICAL)
    assert run(whole, segment=True, workspace=box).objects == [(1, "bowl")]
    with pytest.raises(DccError, match="'odom'.*workspace"):
        run(seen, workspace=f"odom,{box}")


def test_x_forward_points_under_an_optical_name_are_turned(run, mug):
    x, y, z = in_camera(mug).T
    right, wrong = (run(cloud(np.stack(axes, 1), frame=OPTICAL)) for axes in ((x, y, z), (z, -x, -y)))
    assert "Gazebo" in wrong.warnings[0] and right.warnings == wrong.warnings[1:]
    answers = [heard.frames[0].to_json(heard.frames[0].found[0]) for heard in (right, wrong)]
    assert answers[0] == answers[1]
