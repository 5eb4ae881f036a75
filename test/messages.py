"""Builds ROS messages and bags for tests, with no ROS."""

from io import BytesIO

import numpy as np
import PIL.Image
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


def detections(found, seconds=1.0, make=make_for_bags):
    """`found` are (label, score, (left, top, right, bottom), id)."""

    def one(label, score, box, name):
        (x, y), (wide, tall) = np.add(box[:2], box[2:]) / 2.0, np.subtract(box[2:], box[:2]) * 1.0
        centre = make("vision_msgs/Pose2D", position=make("vision_msgs/Point2D", x=x, y=y))
        guess = make("vision_msgs/ObjectHypothesis", class_id=label, score=score)
        return make(
            "vision_msgs/Detection2D",
            results=[make("vision_msgs/ObjectHypothesisWithPose", hypothesis=guess)],
            bbox=make("vision_msgs/BoundingBox2D", center=centre, size_x=wide, size_y=tall),
            id=name,
        )

    listed = [one(*each) for each in found]
    return make("vision_msgs/Detection2DArray", header=header(seconds, OPTICAL, make), detections=listed)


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


INTRINSICS = np.array([[400.0, 0, 160], [0, 400, 120], [0, 0, 1]])


def image(pixels, encoding, seconds=1.0, frame=OPTICAL, make=make_for_bags):
    data = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    size = {"height": pixels.shape[0], "width": pixels.shape[1], "step": data.shape[1]}
    return make(
        "sensor_msgs/Image", header=header(seconds, frame, make), encoding=encoding, data=data.ravel(), **size
    )


def compressed(pixels, kind, seconds=1.0, frame=OPTICAL, make=make_for_bags, prefix=b""):
    file = BytesIO()
    PIL.Image.fromarray(pixels).save(file, "JPEG" if "jpeg" in kind else "PNG")
    data = np.frombuffer(prefix + file.getvalue(), np.uint8)
    return make("sensor_msgs/CompressedImage", header=header(seconds, frame, make), format=kind, data=data)


def camera_info(intrinsics=INTRINSICS, size=(320, 240), make=make_for_bags, **fields):
    k = np.array(intrinsics, float).ravel()
    return make(
        "sensor_msgs/CameraInfo",
        header=header(0, OPTICAL, make),
        width=size[0],
        height=size[1],
        k=k,
        **fields,
    )


def photographed(*objects):
    """The depth in millimetres and the mask that the camera of INTRINSICS has of the objects."""
    points, ids = merged(*map(in_camera, objects))
    order = np.argsort(-points[:, 2])
    columns, rows = (points[order] / points[order, 2:] @ INTRINSICS[:2].T).round().astype(int).T
    depth, mask = np.zeros((240, 320), np.uint16), np.zeros((240, 320), np.uint8)
    depth[rows, columns], mask[rows, columns] = points[order, 2] * 1000, ids[order]
    return depth, mask


def unprojected(depth, intrinsics, where, scale=0.001):
    rows, columns = np.nonzero(where & (depth > 0))
    z = depth[rows, columns] * scale
    (fx, _, cx), (_, fy, cy) = intrinsics[:2]
    return np.stack([(columns - cx) / fx * z, (rows - cy) / fy * z, z], axis=1).astype(np.float32)
