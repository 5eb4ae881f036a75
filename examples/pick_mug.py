"""Asks for the mug by its handle, and prints the pick as MoveIt takes it.

ros2 launch dcc_perception dcc.launch.py demo:=true gripper:=franka_hand collision_topic:=/collision_object
python3 examples/pick_mug.py
"""

import sys

import rclpy
from action_msgs.msg import GoalStatus
from grasping_msgs.action import FindGraspableObjects
from rclpy.action import ActionClient

rclpy.init()
node = rclpy.create_node("pick_mug")
client = ActionClient(node, FindGraspableObjects, "dcc/find_objects")
if not client.wait_for_server(timeout_sec=30):
    sys.exit("nothing offers dcc/find_objects; start the node first")
sent = client.send_goal_async(FindGraspableObjects.Goal(plan_grasps=True))
rclpy.spin_until_future_complete(node, sent)
answer = sent.result().get_result_async()
rclpy.spin_until_future_complete(node, answer)
if answer.result().status != GoalStatus.STATUS_SUCCEEDED:
    sys.exit("the node could not answer; its log says why")

# An id is the object, the part and a rank: mug_3/handle/0. The best comes first.
grasps = [grasp for found in answer.result().result.objects for grasp in found.grasps]
grasp = next((each for each in grasps if each.id.startswith("mug_") and "/handle/" in each.id), None)
if grasp is None:
    sys.exit("no mug can be taken by its handle from here")

fingers, way, pose = grasp.pre_grasp_posture, grasp.pre_grasp_approach, grasp.grasp_pose
print(f"{grasp.id} holds with a chance of {grasp.grasp_quality:.2f}")
print(f"1. open {fingers.joint_names} to {fingers.points[0].positions.tolist()}")
print(f"2. allow the gripper to touch {grasp.allowed_touch_objects}")
print(f"3. go {way.desired_distance:.2f} m along {way.direction.vector}")
print(f"   to {pose.pose} in {pose.header.frame_id}")
print(f"4. close, attach, and leave along {grasp.post_grasp_retreat.direction.vector}")
