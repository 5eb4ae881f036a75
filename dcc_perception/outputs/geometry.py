"""The small messages that the outputs are made of."""

from collections.abc import Sequence

from dcc_perception.inputs.message_types import Make, Message
from dcc_perception.inputs.transforms import SECOND


def header_of(make: Make, stamp: int, frame_id: str) -> Message:
    sec, nanosec = divmod(stamp, SECOND)
    return make(
        "std_msgs/Header", stamp=make("builtin_interfaces/Time", sec=sec, nanosec=nanosec), frame_id=frame_id
    )


def xyz_of(make: Make, kind: str, values: Sequence[float]) -> Message:
    return make(f"geometry_msgs/{kind}", x=values[0], y=values[1], z=values[2])


def pose_of(make: Make, position: Sequence[float], quaternion: Sequence[float]) -> Message:
    x, y, z, w = quaternion
    orientation = make("geometry_msgs/Quaternion", x=x, y=y, z=z, w=w)
    return make("geometry_msgs/Pose", position=xyz_of(make, "Point", position), orientation=orientation)
