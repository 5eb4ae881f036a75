"""MoveIt's messages from the real node, over DDS."""

import json
import subprocess
import sys
from pathlib import Path
from time import monotonic, time_ns

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

pytest.importorskip("rclpy", reason="needs rclpy")
pytest.importorskip(
    "grasping_msgs", reason="needs moveit_msgs and grasping_msgs; `make messages` builds them"
)

from action_msgs.msg import GoalStatus
from grasping_msgs.action import FindGraspableObjects
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject
from rclpy.action import ActionClient

from dcc_perception.ros.launch_inputs import DEMO_INPUTS
from dcc_perception.ros.played_camera import PlayedCamera
from dcc_perception.ros.transport import make
from test.behaviour.things import LENS, aimed, around, can, mug, photographed
from test.messages import OPTICAL, cloud
from test.ros.live import Live

MUG, CAN, CAMERA = mug().turned("z", 90).at(y=0.1), can().at(y=-0.1), around(180, 0.5)


class Cell(Live):
    """The node, a camera, and a copy of the planning scene that is kept as MoveIt keeps it."""

    def __init__(self, folder, **gripper):
        super().__init__(folder, **DEMO_INPUTS, **gripper, device="cpu")
        self.camera, self.world, self.operations = PlayedCamera(self.node), {}, []
        self.action = ActionClient(self.node, FindGraspableObjects, "dcc/find_objects")
        self.node.create_subscription(CollisionObject, "dcc/collision_objects", self._apply, 10)
        self.wait_for_node(lambda: self.camera.is_heard() and self.action.server_is_ready())

    def _apply(self, message):
        self.operations.append((message.operation, message.id))
        if message.operation == CollisionObject.REMOVE:
            del self.world[message.id]
        elif message.operation == CollisionObject.MOVE:
            self.world[message.id].pose = message.pose
        else:
            self.world[message.id] = message

    def show(self, *things, target=(0, 0, 0.05), stamp=None):
        turn = aimed(CAMERA, target)
        depth, ids = photographed(things, CAMERA, turn, np.random.default_rng(0))
        colour = np.array([(170, 150, 120), (200, 40, 40), (40, 70, 190)], np.uint8)[ids]
        self.received["parts"].clear()
        pose = np.r_[np.c_[turn.as_matrix(), CAMERA], [[0, 0, 0, 1]]]
        self.camera.show(stamp or time_ns(), depth, colour, LENS, pose)
        self.wait_until(lambda: self.received["parts"], "an answer")

    def show_until(self, condition, *things, **options):
        deadline = monotonic() + 30
        while not condition():
            assert monotonic() < deadline, [*self.world]
            self.show(*things, **options)

    def kinds(self):
        return sorted({each.type.key for each in self.world.values()})

    def the(self, kind):
        [found] = [each for each in self.world.values() if each.type.key == kind]
        return found

    def pause(self, seconds):
        end = monotonic() + seconds
        self.wait_until(lambda: monotonic() > end, "a pause")

    def request(self, plan_grasps=True):
        sent = self.action.send_goal_async(FindGraspableObjects.Goal(plan_grasps=plan_grasps))
        self.wait_until(sent.done, "the goal to be accepted")
        return sent.result(), sent.result().get_result_async()

    def find(self, *things, **options):
        _, answer = self.request(**options)
        self.show_until(answer.done, *things)
        assert answer.result().status == GoalStatus.STATUS_SUCCEEDED
        return answer.result().result


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Cell(tmp_path_factory.mktemp("moveit"), gripper="franka_hand") as cell:
        yield cell


@pytest.fixture
def cell(running):
    running.show_until(lambda: running.kinds() == ["support"])
    running.show_until(lambda: running.kinds() == ["can", "mug", "support"], MUG, CAN)
    return running


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def turn_of(pose):
    return Rotation.from_quat([*xyz(pose.orientation), pose.orientation.w])


def test_tracks_are_boxes_with_their_hidden_side_and_a_subframe_for_each_part(cell):
    tin, cup, table = map(cell.the, ("can", "mug", "support"))
    assert {each.header.frame_id for each in (tin, cup, table)} == {"base_link"}
    assert np.allclose(xyz(tin.pose.position), (0, -0.1, 0.0575), atol=0.01)
    assert np.allclose(tin.primitives[0].dimensions, (0.066, 0.066, 0.115), rtol=0.15)
    handle = xyz(cup.subframe_poses[cup.subframe_names.index("handle")].position)
    assert np.allclose(xyz(cup.pose.position) + turn_of(cup.pose).apply(handle), (0, 0.16, 0.05), atol=0.015)
    length, breadth, thickness = table.primitives[0].dimensions
    assert -0.01 < table.pose.position.z + thickness / 2 < 0 and min(length, breadth) > 0.5


def test_what_is_attached_is_left_to_the_planner_until_it_is_put_down(cell):
    publisher = cell.node.create_publisher(AttachedCollisionObject, "attached_collision_object", 10)
    cell.wait_until(publisher.get_subscription_count, "the node to listen")
    tin = cell.the("can")
    publisher.publish(AttachedCollisionObject(link_name="hand", object=CollisionObject(id=tin.id)))
    cell.pause(0.5)
    del cell.world[tin.id]
    cell.operations.clear()
    for height in np.arange(1, 6) * 0.01:
        cell.show(MUG, CAN.at(z=height))
        cell.pause(0.1)
    assert tin.id not in {name for _, name in cell.operations}

    # The planner puts it back where the hand is, which is stale once the can has gone.
    cell.world[tin.id] = tin
    everything = CollisionObject(operation=CollisionObject.REMOVE)
    publisher.publish(AttachedCollisionObject(link_name="hand", object=everything))
    cell.show_until(lambda: tin.id not in cell.world, MUG)


def test_they_are_moved_and_removed_and_stay_while_out_of_view(cell):
    tin, cup = cell.the("can").id, cell.the("mug").id
    cell.show_until(lambda: cell.world[tin].pose.position.x > 0.03, MUG, CAN.at(0.04))
    assert cell.world[tin].pose.position.x < 0.05
    for _ in range(8):
        cell.show(target=(-0.5, 0.6, 0))
    cell.pause(0.3)
    assert {tin, cup} < {*cell.world}
    cell.show_until(lambda: tin not in cell.world, MUG)
    assert cup in cell.world


def test_a_still_scene_is_not_sent_again_except_to_a_new_subscriber(cell):
    for _ in range(6):
        cell.show(MUG, CAN)
    cell.pause(0.3)
    cell.operations.clear()
    for _ in range(6):
        cell.show(MUG, CAN)
    assert not [name for _, name in cell.operations if not name.startswith("support")]
    late = []
    subscription = cell.node.create_subscription(CollisionObject, "dcc/collision_objects", late.append, 10)
    cell.wait_until(lambda: {each.id for each in late if each.primitives} == {*cell.world}, "every object")
    cell.node.destroy_subscription(subscription)


def test_a_grasp_is_the_pose_of_the_hands_parent_link(cell):
    result = cell.find(MUG, CAN)
    [cup] = [each for each in result.objects if each.object.name == cell.the("mug").id]
    assert {pair.name: pair.value for pair in cup.object.properties}["type"] == "mug"
    assert cup.object.support_surface in [each.name for each in result.support_surfaces]
    assert np.allclose(result.support_surfaces[0].surface.coef, (0, 0, 1, 0), atol=0.01)
    assert any("/handle/" in grasp.id for grasp in cup.grasps)
    for grasp in cup.grasps:
        # Franka's hand is turned by -45 degrees on the flange, and its tool point is 103.4 mm out.
        flange, hand = grasp.grasp_pose.pose, Rotation.from_euler("z", -45, degrees=True)
        approach, closing = (turn_of(flange) * hand).apply([(0, 0, 1), (0, 1, 0)])
        tool, opened = xyz(flange.position) + 0.1034 * approach, grasp.pre_grasp_posture.points[0].positions
        between = tool + np.linspace(-opened[0], opened[1], 50)[:, None] * closing
        distances = np.min([MUG.distance(between - back * approach) for back in (0, 0.01, 0.02)], axis=0)
        assert distances.min() < 0.002 < min(distances[0], distances[-1])
        assert np.allclose(xyz(grasp.pre_grasp_approach.direction.vector), approach)
        assert np.allclose(xyz(grasp.post_grasp_retreat.direction.vector), (0, 0, 1), atol=1e-3)
        assert grasp.grasp_posture.joint_names == ["panda_finger_joint1", "panda_finger_joint2"]
        assert not any(grasp.grasp_posture.points[0].positions)
        assert grasp.allowed_touch_objects == [cup.object.name] and 0.25 <= grasp.grasp_quality <= 1
    assert [each.grasps for each in cell.find(MUG, CAN, plan_grasps=False).objects] == [[], []]


def test_the_answer_waits_for_a_frame_that_was_taken_after_the_request(cell):
    before = time_ns()
    _, answer = cell.request()
    cell.show(MUG, CAN, stamp=before)
    cell.pause(0.4)
    assert not answer.done()
    cell.show(MUG)
    cell.wait_until(answer.done, "the result")
    assert [each.object.name for each in answer.result().result.objects] == [cell.the("mug").id]


def test_a_request_can_be_cancelled(cell):
    goal, answer = cell.request()
    goal.cancel_goal_async()
    cell.wait_until(answer.done, "the cancellation", 5)
    assert answer.result().status == GoalStatus.STATUS_CANCELED


def example(cell):
    script = Path(__file__).parents[2] / "examples" / "pick_mug.py"
    return [sys.executable, script, "--ros-args", "-r", f"__ns:={cell.namespace}"]


def test_the_example_picks_the_mug_by_its_handle(cell):
    with subprocess.Popen(example(cell), stdout=subprocess.PIPE, text=True) as run:
        try:
            cell.show_until(lambda: run.poll() is not None, MUG, CAN)
        finally:
            run.kill()
        assert run.stdout.read().startswith(f"{cell.the('mug').id}/handle/")


def test_cleaning_up_removes_everything_and_a_request_then_fails(cell):
    for step in (Transition.TRANSITION_DEACTIVATE, Transition.TRANSITION_CLEANUP):
        assert cell.call(
            ChangeState, "change_state", ChangeState.Request(transition=Transition(id=step))
        ).success
    _, answer = cell.request()
    cell.wait_until(lambda: answer.done() and not cell.world, "an empty planning scene")
    assert answer.result().status == GoalStatus.STATUS_ABORTED
    assert "could not answer" in subprocess.run(example(cell), capture_output=True, text=True).stderr


def test_a_joints_travel_spans_the_opening_that_was_set(tmp_path):
    with Cell(tmp_path, gripper_width=0.14, gripper_travel="0,1") as cell:
        cell.show(CAN)
        [tin] = cell.find(CAN).objects
        widths = [
            grasp["width"] for each in cell.received["labels"] for grasp in json.loads(each.data)["grasps"]
        ]
    opened = 0.14 * tin.grasps[0].pre_grasp_posture.points[0].positions[0]
    assert np.isclose(widths, opened, atol=1e-3).any()


def test_clouds_of_every_kind_leave_the_planning_scene_and_the_node_whole(tmp_path, scene):
    with Live(tmp_path, up="0,0,1") as live:
        heard = []
        live.node.create_subscription(CollisionObject, "dcc/collision_objects", heard.append, 10)
        live.wait_for_node()
        wild = np.random.default_rng(0).normal(0, 1e20, (5000, 3))
        frames = [[scene["can"][:500], scene["mug"]], [wild], [wild * np.nan], [wild[:1]], [scene["bowl"]]]
        for seconds, clouds in enumerate(frames, 1):
            for points in clouds:
                ids = np.arange(len(points)) % 50 > 0
                live.objects.publish(cloud(points, seconds, OPTICAL, make, instance=ids))
            later = monotonic() + 0.6
            live.wait_until(lambda later=later: monotonic() > later, "the next frame")
        live.wait_until(lambda: any(each.type.key == "bowl" for each in heard), "the bowl")
        assert "Error" not in live.log.read_text()
