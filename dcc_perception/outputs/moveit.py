"""Builds the messages of moveit_msgs and grasping_msgs."""

from collections.abc import Sequence

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.poses import moved, quaternion_of
from dcc_perception.grasping.mount import Mount
from dcc_perception.grasping.obstacles import WAY_IN
from dcc_perception.inputs.message_types import Make, Message
from dcc_perception.inputs.pointcloud2 import XYZ, point_cloud
from dcc_perception.motion import Motion
from dcc_perception.outputs.geometry import header_of, pose_of, xyz_of
from dcc_perception.outputs.planning_scene import Operation, Solid
from dcc_perception.results import Grasp
from dcc_perception.scene import Scene
from dcc_perception.tracking.presence import Remembered

_BOX = 1  # of shape_msgs/SolidPrimitive
_THINNEST, _RESTS = 0.002, 0.03
_POSTURE_SECONDS = 1


def collision_object(make: Make, operation: Operation, solid: Solid) -> Message:
    return make(
        "moveit_msgs/CollisionObject",
        header=header_of(make, solid.stamp, solid.frame_id),
        id=solid.name,
        pose=pose_of(make, solid.box.center, solid.box.quaternion),
        operation=bytes([operation]),
        **(_shape(make, solid) if operation is Operation.ADD else {}),
    )


def _shape(make: Make, solid: Solid) -> dict[str, Message]:
    return {
        "type": make("object_recognition_msgs/ObjectType", key=solid.kind),
        "primitives": [_primitive(make, solid.box)],
        "primitive_poses": [make("geometry_msgs/Pose")],
        "subframe_names": [*solid.parts],
        "subframe_poses": [pose_of(make, box.center, box.quaternion) for box in solid.parts.values()],
    }


def support_surface(make: Make, solid: Solid) -> Message:
    normal = solid.box.axes[2]
    plane = make("shape_msgs/Plane", coef=np.r_[normal, -normal @ solid.box.center - solid.box.size[2] / 2])
    return _object(make, solid, {}, surface=plane)


def graspable_object(
    make: Make, track: Remembered, scene: Scene, supports: Sequence[Solid], mount: Mount | None
) -> Message:
    """Without a `mount`, it has no grasps."""
    solid, motion, answer = Solid.of_track(track, scene), scene.still_frame[1], track.offered(scene.pose)
    header, rows = header_of(make, solid.stamp, solid.frame_id), moved(track.memory.points, motion)
    properties = {"confidence": f"{answer.confidence:.4f}", "parts": ",".join(solid.parts)}
    thing = _object(
        make,
        solid,
        properties | {"no_grasp": answer.no_grasp or ""},
        support_surface=next((each.name for each in supports if _rests_on(solid, each)), ""),
        point_cluster=point_cloud(make, header, np.ascontiguousarray(rows, "<f4").view(XYZ).ravel()),
    )
    # What has no grasps of its own is not lifted, but pulled by its handle.
    up = scene.pose.up if answer.grasps else None
    up = None if up is None else (motion @ scene.pose.to_fixed)[:3, :3] @ up / np.linalg.norm(up)
    grasps = [
        _grasp(make, header, f"{solid.name}/{grasp.part or 'object'}/{rank}", grasp, mount, up)
        for rank, grasp in enumerate(
            Motion(motion).grasps(sorted(answer.every_grasp, key=lambda g: -g.score))
        )
        if mount
    ]
    return make("grasping_msgs/GraspableObject", object=thing, grasps=grasps)


def _object(make: Make, solid: Solid, properties: dict[str, str], **fields: object) -> Message:
    pairs = ({"type": solid.kind} | properties).items()
    return make(
        "grasping_msgs/Object",
        header=header_of(make, solid.stamp, solid.frame_id),
        name=solid.name,
        properties=[make("grasping_msgs/ObjectProperty", name=name, value=value) for name, value in pairs],
        primitives=[_primitive(make, solid.box)],
        primitive_poses=[pose_of(make, solid.box.center, solid.box.quaternion)],
        **fields,
    )


def _grasp(make: Make, header: Message, name: str, grasp: Grasp, mount: Mount, up: Floats | None) -> Message:
    def posture(width: float) -> Message:
        time = make("builtin_interfaces/Duration", sec=_POSTURE_SECONDS)
        point = make(
            "trajectory_msgs/JointTrajectoryPoint", positions=mount.posture(width), time_from_start=time
        )
        return make("trajectory_msgs/JointTrajectory", joint_names=[*mount.joints], points=[point])

    def translation(direction: Floats) -> Message:
        vector = xyz_of(make, "Vector3", direction.tolist())
        return make(
            "moveit_msgs/GripperTranslation",
            direction=make("geometry_msgs/Vector3Stamped", header=header, vector=vector),
            desired_distance=WAY_IN,
            min_distance=WAY_IN / 2,
        )

    parent = mount.parent_pose(grasp)
    pose = pose_of(make, parent[:3, 3].tolist(), quaternion_of(parent[:3, :3]))
    approach = parent[:3, :3] @ mount.to_grasp[2, :3]
    return make(
        "moveit_msgs/Grasp",
        id=name,
        pre_grasp_posture=posture(grasp.width),
        grasp_posture=posture(0.0),
        grasp_pose=make("geometry_msgs/PoseStamped", header=header, pose=pose),
        grasp_quality=grasp.chance,
        pre_grasp_approach=translation(approach),
        post_grasp_retreat=translation(-approach if up is None else up),
        post_place_retreat=translation(-approach),
        allowed_touch_objects=[name.partition("/")[0]],
    )


def _primitive(make: Make, box: Box) -> Message:
    sides = [max(side, _THINNEST) for side in box.size]
    return make("shape_msgs/SolidPrimitive", type=_BOX, dimensions=sides)


def _rests_on(solid: Solid, support: Solid) -> bool:
    foot = solid.box.center - support.box.axes[2] * solid.box.size[2] / 2
    return bool(support.box.holds(foot[None], _RESTS)[0])
