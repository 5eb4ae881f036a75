"""The fields that are read of each ROS message. rclpy's messages and rosbags' both fit."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

Bytes = Any  # a buffer: rclpy holds an array.array, and rosbags an ndarray
Message = Any  # one that is only built and passed on


class Make(Hashable, Protocol):
    """Builds a message by its type, such as `std_msgs/String`. Fields left out take defaults."""

    def __call__(self, message_type: str, /, **fields: Any) -> Message: ...


class Time(Protocol):
    sec: int
    nanosec: int


class Header(Protocol):
    stamp: Time
    frame_id: str


class Stamped(Protocol):
    header: Header


class Vector3(Protocol):
    x: float
    y: float
    z: float


class Quaternion(Vector3, Protocol):
    w: float


class Transform(Protocol):
    translation: Vector3
    rotation: Quaternion


class TransformStamped(Stamped, Protocol):
    child_frame_id: str
    transform: Transform


class TFMessage(Protocol):
    transforms: Sequence[TransformStamped]


class Imu(Stamped, Protocol):
    orientation: Quaternion
    orientation_covariance: Sequence[float]
    linear_acceleration: Vector3


class PointField(Protocol):
    name: str
    offset: int
    datatype: int


class PointCloud2(Stamped, Protocol):
    height: int
    width: int
    fields: Sequence[PointField]
    is_bigendian: bool
    point_step: int
    row_step: int
    data: Bytes


class Image(Stamped, Protocol):
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: Bytes


class CompressedImage(Stamped, Protocol):
    format: str
    data: Bytes


class RegionOfInterest(Protocol):
    x_offset: int
    y_offset: int
    height: int
    width: int


class CameraInfo(Stamped, Protocol):
    height: int
    width: int
    distortion_model: str
    d: Sequence[float]
    k: Sequence[float]
    p: Sequence[float]
    binning_x: int
    binning_y: int
    roi: RegionOfInterest


AnyImage = Image | CompressedImage
