"""Where up and the camera are, in a cloud's frame at its stamp."""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from threading import Condition
from time import monotonic
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.inputs.transforms import (
    LATEST,
    SECOND,
    NoTransformError,
    TransformBuffer,
    frame_name,
    nanoseconds,
)
from dcc_perception.stream.settings import NONE, Settings

_IMU_WINDOW = SECOND // 4
_AT_REST = (7.5, 12.0)  # m/s^2
# REP 105 puts these on the robot's base or in the world, so no camera is at their origin.
_NEVER_A_CAMERA = ("base_link", "base_footprint", "odom", "map", "world")


@dataclass(frozen=True)
class Pose:
    up: Floats | None
    viewpoint: Floats | None
    problems: tuple[str, ...] = ()
    may_improve: bool = False  # a transform that it lacks could still arrive


class PoseSource:
    """Gravity has one source. When that fails there is no gravity, for the camera may have moved."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._transforms = TransformBuffer()
        self._imu: deque[Any] = deque(maxlen=4000)
        self._changed = Condition()
        by_tf = "tf" if settings.has_upright_frame else NONE
        self.gravity = "constant" if settings.up else "imu" if settings.imu_topic else by_tf
        self.needs_tf = self.gravity in ("tf", "imu") or bool(settings.sensor_frame)

    def add_transforms(self, message: Any, *, static: bool) -> None:
        with self._changed:
            self._transforms.add(message.transforms, static=static)
            self._changed.notify_all()

    def add_imu(self, message: Any) -> None:
        with self._changed:
            self._imu.append(message)
            self._changed.notify_all()

    def wait_for(self, header: Any, deadline: float) -> Pose:
        """`lookup`, waiting until the `monotonic` deadline for what may still arrive."""
        with self._changed:
            while (pose := self.lookup(header)).may_improve and monotonic() < deadline:
                self._changed.wait(deadline - monotonic())
            return pose

    def lookup(self, header: Any) -> Pose:
        frame = frame_name(header.frame_id)
        stamp = nanoseconds(header.stamp)
        found: list[Floats | None] = []
        errors: dict[str, NoTransformError] = {}
        with self._changed:
            for what, find in (("gravity", self._up), ("the viewpoint", self._viewpoint)):
                try:
                    found.append(find(frame, stamp))
                except NoTransformError as error:
                    found.append(None)
                    errors[what] = error
        problems = tuple(f"answering without {what}: {error}" for what, error in errors.items())
        return Pose(found[0], found[1], problems, any(error.may_arrive for error in errors.values()))

    def camera_position(self, header: Any) -> Floats:
        """For cutting a scene up, which cannot do without it. The latest position will do."""
        frame = frame_name(header.frame_id)
        if not self._settings.sensor_frame:
            if frame.rpartition("/")[2] in _NEVER_A_CAMERA:
                raise DccError(
                    f"{frame!r} is not the camera's frame; set sensor_frame, to segment from there"
                )
            return np.zeros(3)
        with self._changed:
            with suppress(NoTransformError):
                return self._sensor_position(frame, nanoseconds(header.stamp))
            try:
                return self._sensor_position(frame, LATEST)
            except NoTransformError as error:
                raise DccError(str(error)) from error

    def _up(self, frame: str, stamp: int) -> Floats | None:
        if self.gravity == "tf":
            cure = "upright_frame, imu_topic or up"
            return self._pose_of(self._settings.upright_frame, frame, stamp, cure)[:3, 2]
        if self.gravity == "imu":
            imu_frame, up = self._imu_up(stamp)
            return self._pose_of(imu_frame, frame, stamp, "a static transform")[:3, :3] @ up
        return np.array(self._settings.up) if self.gravity == "constant" else None

    def _viewpoint(self, frame: str, stamp: int) -> Floats | None:
        if self._settings.sensor_frame:
            return self._sensor_position(frame, stamp)
        return np.zeros(3) if "optical" in frame.lower() else None

    def _sensor_position(self, frame: str, stamp: int) -> Floats:
        return self._pose_of(self._settings.sensor_frame, frame, stamp, "sensor_frame")[:3, 3]

    def _pose_of(self, other: str, frame: str, stamp: int, cure: str) -> Floats:
        try:
            return self._transforms.lookup(frame, other, stamp)
        except NoTransformError as error:
            reason = f"no transform between {frame[:80]!r} and {other[:80]!r} ({error}); set {cure}"
            raise NoTransformError(reason, may_arrive=error.may_arrive) from error

    def _imu_up(self, stamp: int) -> tuple[str, Floats]:
        topic = self._settings.imu_topic
        recent: list[Any] = []
        for message in reversed(self._imu):
            age = (stamp or nanoseconds(self._imu[-1].header.stamp)) - nanoseconds(message.header.stamp)
            if -_IMU_WINDOW // 10 <= age <= _IMU_WINDOW:
                recent.append(message)
            elif age > 0 or recent:
                break
        if not recent:
            raise NoTransformError(f"{topic!r} has no reading at the cloud's stamp")
        turn = recent[0].orientation
        quaternion = np.array([turn.x, turn.y, turn.z, turn.w])
        # Drivers with no orientation should flag it, but some just leave zeros or the identity.
        is_turn = quaternion[:3].any() and abs(quaternion @ quaternion - 1) < 0.1
        if is_turn and recent[0].orientation_covariance[0] >= 0:
            return recent[0].header.frame_id, Rotation.from_quat(quaternion).as_matrix()[2]
        force = np.mean([(a.x, a.y, a.z) for a in (m.linear_acceleration for m in recent)], axis=0)
        if not _AT_REST[0] < np.linalg.norm(force) < _AT_REST[1]:
            raise NoTransformError(f"{topic!r} does not read about 9.8 m/s^2")
        return recent[0].header.frame_id, force
