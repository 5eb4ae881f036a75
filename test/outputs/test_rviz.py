from math import dist

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dcc_perception.grasping import Gripper
from dcc_perception.inputs.bag_messages import make
from dcc_perception.inputs.pointcloud2 import Cloud
from dcc_perception.outputs.backdrop import backdrop
from dcc_perception.outputs.messages import Outputs
from dcc_perception.outputs.palette import part_colour
from dcc_perception.outputs.view import View
from test.behaviour.things import PIXELS, block, can, mug

MUG, CAN = mug().turned("z", 90).at(y=0.1), can().at(y=-0.1)
ODD = (block(0.12, 0.02, 0.02).at(z=0.05) | block(0.02, 0.12, 0.02).at(z=0.05) | block(0.02, 0.02, 0.12)).at(
    0.15
)
ADD, DELETE = 0, 2


def drawn(markers, namespace, action=ADD):
    return [each for each in markers.markers if (each.ns, each.action) == (namespace, action)]


def test_names_parts_boxes_and_grasps_are_drawn_apart(look):
    markers = Outputs(make).markers(look(MUG, CAN, ODD))
    assert sorted(each.text.split()[0] for each in drawn(markers, "names")) == ["?", "can", "mug"]
    [handle] = [each for each in drawn(markers, "parts") if each.text == "handle"]
    [name] = [each for each in drawn(markers, "names") if each.text.startswith("mug")]
    assert 0.095 < handle.pose.position.z < name.pose.position.z
    assert np.argmax([handle.color.r, handle.color.g, handle.color.b]) == np.argmax(part_colour("handle"))
    assert len(drawn(markers, "boxes")[0].points) == 3 * 24 and drawn(markers, "grasps")
    assert len({(each.ns, each.id) for each in markers.markers}) == len(markers.markers)


def test_a_grasp_is_drawn_with_the_fingers_of_the_gripper_that_it_is_for(look):
    scene = look(CAN)
    scene.gripper = Gripper(finger_length=0.11, tip=0.01)
    tip, root = (
        (each.x, each.y, each.z) for each in drawn(Outputs(make).markers(scene), "grasps")[0].points[:2]
    )
    assert dist(tip, root) == pytest.approx(0.12)


def test_what_is_out_of_view_is_drawn_as_hidden_and_what_has_gone_is_deleted(look):
    outputs = Outputs(make)
    outputs.markers(look(MUG, CAN))
    away = outputs.markers(look(target=(-0.5, 0.6, 0)))
    assert len(drawn(away, "names", DELETE)) == 2 and {"mug", "can"} < {m.text for m in drawn(away, "hidden")}
    for _ in range(4):
        back = outputs.markers(look(MUG))
    assert len(drawn(back, "names")) == 1 and not drawn(back, "hidden")


@pytest.mark.parametrize("lift", [0.0, 0.9, None])
def test_the_view_lies_on_the_table_under_the_objects_with_x_away_from_the_camera(look, lift):
    view, scene = View(make, "view"), look(MUG, CAN, degrees=70, lift=lift)
    scene.frame_id = scene.frame_id or "camera"
    assert view.follow(scene) and not view.follow(scene)
    link = view.transforms().transforms[-1].transform
    turn = Rotation.from_quat([getattr(link.rotation, axis) for axis in "xyzw"])
    shift = [getattr(link.translation, axis) for axis in "xyz"]
    centres = turn.inv().apply(np.array([each.whole_box.center for each in scene.objects]) - shift)
    assert np.allclose(centres.mean(axis=0), (0, 0, 0.05), atol=0.02)
    camera = turn.inv().apply(scene.pose.to_fixed[:3, 3] - shift)
    assert np.allclose(camera, (-0.5, 0, 0.4), atol=0.04)


def test_the_backdrop_is_dimmed_and_lies_just_behind_the_frame(look):
    cloud = Cloud(backdrop(make, look(CAN, colour=np.full((*PIXELS, 3), (200, 100, 0), np.uint8))))
    assert (cloud.colours() == (90, 45, 0)).all()
    assert -0.004 < np.median(cloud.points()[:, 2]) < -0.001
    assert len(np.unique(Cloud(backdrop(make, look(CAN))).colours())) > 10
