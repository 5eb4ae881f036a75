"""The direction against gravity, from an IMU's recent readings."""

from collections import deque

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.poses import matrix_of
from dcc_perception.inputs.message_types import Imu
from dcc_perception.inputs.transforms import SECOND, NoTransformError, nanoseconds

_WINDOW = SECOND // 4
_AT_REST = (7.5, 12.0)  # m/s^2


class ImuHistory:
    def __init__(self, topic: str) -> None:
        self._topic = topic
        self._readings: deque[Imu] = deque(maxlen=4000)
        self.add = self._readings.append

    def up(self, stamp: int) -> tuple[str, Floats]:
        """The IMU's frame, and up in it."""
        recent: list[Imu] = []
        for message in reversed(self._readings):
            age = (stamp or nanoseconds(self._readings[-1].header.stamp)) - nanoseconds(message.header.stamp)
            if -_WINDOW // 10 <= age <= _WINDOW:
                recent.append(message)
            elif age > 0 or recent:
                break
        if not recent:
            raise NoTransformError(f"{self._topic!r} has no reading at the cloud's stamp")
        newest, orientation = recent[0], recent[0].orientation
        quaternion = np.array([orientation.x, orientation.y, orientation.z, orientation.w])
        # Drivers with no orientation should flag it, but some just leave zeros or the identity.
        is_rotation = quaternion[:3].any() and abs(quaternion @ quaternion - 1) < 0.1
        if is_rotation and newest.orientation_covariance[0] >= 0:
            return newest.header.frame_id, matrix_of((0, 0, 0), quaternion.tolist())[2, :3]
        force = np.mean([(a.x, a.y, a.z) for a in (m.linear_acceleration for m in recent)], axis=0)
        if not _AT_REST[0] < np.linalg.norm(force) < _AT_REST[1]:
            raise NoTransformError(f"{self._topic!r} does not read about 9.8 m/s^2")
        return newest.header.frame_id, force
