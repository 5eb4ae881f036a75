"""Builds ROS messages and bags for tests, with no ROS."""

import numpy as np
from rosbags.rosbag2 import StoragePlugin
from scipy.spatial.transform import Rotation

from dcc_perception.inputs.bag_messages import make as make_for_bags
from dcc_perception.inputs.pointcloud2 import point_cloud
from dcc_perception.outputs.bag_writer import BagWriter

UP = (0, 0, 1)
# A camera at this spot in base_link, pitched 30 degrees down, in the optical convention.
CAMERA_AT = np.array([0, 0, 0.5])
CAMERA_TURN = Rotation.from_euler("ZX", [-90, -120], degrees=True)
OPTICAL = "camera_optical_frame"


def in_camera(points):
    return CAMERA_TURN.inv().apply(points - CAMERA_AT).astype(np.float32)


def header(seconds=1.0, frame="base_link", make=make_for_bags):
    sec, nanosec = divmod(round(seconds * 1e6) * 1000, 10**9)
    return make(
        "std_msgs/Header", stamp=make("builtin_interfaces/Time", sec=sec, nanosec=nanosec), frame_id=frame
    )


def cloud(points, seconds=1.0, frame="base_link", make=make_for_bags, **ids):
    rows = np.empty(len(points), [*((axis, "<f4") for axis in "xyz"), *((name, "<u4") for name in ids)])
    rows["x"], rows["y"], rows["z"] = np.reshape(points, (-1, 3)).T
    for name, values in ids.items():
        rows[name] = values
    return point_cloud(make, header(seconds, frame, make), rows)


def merged(*objects):
    """The points of several objects, and their ids from 1."""
    return np.concatenate(objects), np.repeat(np.arange(1, len(objects) + 1), [len(each) for each in objects])


def xyz(kind, values, make=make_for_bags):
    return make(f"geometry_msgs/{kind}", **dict(zip("xyzw", map(float, values), strict=False)))


def tf(seconds=1.0, parent="base_link", child=OPTICAL, at=CAMERA_AT, turn=CAMERA_TURN, make=make_for_bags):
    shift, rotation = xyz("Vector3", at, make), xyz("Quaternion", turn.as_quat(), make)
    link = make(
        "geometry_msgs/TransformStamped",
        header=header(seconds, parent, make),
        child_frame_id=child,
        transform=make("geometry_msgs/Transform", translation=shift, rotation=rotation),
    )
    return make("tf2_msgs/TFMessage", transforms=[link])


def imu(force, seconds=1.0, frame=OPTICAL, make=make_for_bags, **fields):
    acceleration = xyz("Vector3", force, make)
    return make(
        "sensor_msgs/Imu", header=header(seconds, frame, make), linear_acceleration=acceleration, **fields
    )


def write_bag(path, records, storage=StoragePlugin.MCAP):
    """`records` are (topic, seconds, message)."""
    with BagWriter(path, storage) as bag:
        for topic, seconds, message in records:
            bag.write(topic, round(seconds * 1e9), message, latched=topic == "/tf_static")
    return path


def tabletop(*objects):
    """A camera's view of a table and a wall, with the objects, in the camera's frame."""
    rows, columns = np.mgrid[-0.42:0.42:240j, -0.56:0.56:320j]
    rays = CAMERA_TURN.apply(np.stack([columns, rows, np.ones_like(rows)], axis=-1).reshape(-1, 3))
    depth = np.minimum(-CAMERA_AT[2] / rays[:, 2], 1.7 / rays[:, 0])
    return in_camera(np.concatenate([CAMERA_AT + rays * depth[:, None], *objects]))
