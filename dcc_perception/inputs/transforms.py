"""A transform tree over time, like tf2's, that the node and replay share."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats

SECOND = 10**9
LATEST = 0  # as a stamp
HISTORY = 10 * SECOND
JUMP = SECOND  # further back than this, time has restarted, as when a bag loops
MAX_FRAMES = 10_000
MAX_SAMPLES = 20_000


class NoTransformError(LookupError):
    def __init__(self, reason: str, *, may_arrive: bool = False) -> None:
        super().__init__(reason)
        self.may_arrive = may_arrive


@dataclass(frozen=True)
class _Link:
    stamp: int
    parent: str
    pose: Floats  # x, y, z, then the quaternion


def nanoseconds(stamp: Any) -> int:
    return int(stamp.sec) * SECOND + int(stamp.nanosec)


def frame_name(frame_id: str) -> str:
    """ROS 1 wrote a leading slash."""
    return frame_id.lstrip("/")


class TransformBuffer:
    def __init__(self) -> None:
        self._static: dict[str, _Link] = {}
        self._moving: dict[str, list[_Link]] = {}
        self._frames: set[str] = set()

    def add(self, transforms: Iterable[Any], *, static: bool) -> None:
        """Takes geometry_msgs/TransformStamped messages. Like tf2, it skips invalid ones."""
        for message in transforms:
            shift, turn = message.transform.translation, message.transform.rotation
            pose = np.array([shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w])
            parent = frame_name(message.header.frame_id)
            child = frame_name(message.child_frame_id)
            usable = np.isfinite(pose).all() and 0.5 < np.linalg.norm(pose[3:]) < 2 and parent != child
            if not usable or (len(self._frames) >= MAX_FRAMES and child not in self._frames):
                continue
            self._frames |= {parent, child}
            link = _Link(nanoseconds(message.header.stamp), parent, pose)
            if static:
                self._static[child] = link
                self._moving.pop(child, None)
            else:
                self._static.pop(child, None)
                self._record(self._moving.setdefault(child, []), link)

    @staticmethod
    def _record(history: list[_Link], link: _Link) -> None:
        if history and link.stamp < history[-1].stamp - JUMP:
            history.clear()
        place = _place(history, link.stamp)
        history[place : place + (place < len(history) and history[place].stamp == link.stamp)] = [link]
        del history[: max(_place(history, history[-1].stamp - HISTORY) - 1, len(history) - MAX_SAMPLES, 0)]

    def lookup(self, target: str, source: str, stamp: int) -> Floats:
        """The 4x4 matrix that takes points from `source` to `target`."""
        target, source = frame_name(target), frame_name(source)
        if target == source:
            return np.eye(4)
        for frame in (source, target):
            if frame not in self._frames:
                raise NoTransformError(f"TF has never seen {frame!r}")
        rising = self._ancestry(source, stamp)
        falling = self._ancestry(target, stamp)
        shared = next((frame for frame in rising if frame in falling), None)
        if shared is None:
            raise NoTransformError("the two frames are not connected")
        to_shared = self._chain(rising[: rising.index(shared)], stamp)
        return np.linalg.inv(self._chain(falling[: falling.index(shared)], stamp)) @ to_shared

    def _ancestry(self, frame: str, stamp: int) -> list[str]:
        frames = [frame]
        while True:
            history = self._moving.get(frames[-1])
            link = self._static.get(frames[-1])
            if history:
                link = history[min(_place(history, stamp), len(history) - 1) if stamp else -1]
            if link is None or link.parent in frames:
                return frames
            frames.append(link.parent)

    def _chain(self, frames: list[str], stamp: int) -> Floats:
        total = np.eye(4)
        for frame in frames:
            pose = self._static[frame].pose if frame in self._static else self._pose_at(frame, stamp)
            step = np.eye(4)
            step[:3, :3], step[:3, 3] = Rotation.from_quat(pose[3:]).as_matrix(), pose[:3]
            total = step @ total
        return total

    def _pose_at(self, frame: str, stamp: int) -> Floats:
        history = self._moving[frame]
        place = _place(history, stamp) if stamp else len(history) - 1
        if place == len(history):
            # A link that has been silent for long is not worth holding every frame for.
            soon = stamp - history[-1].stamp < 2 * SECOND
            raise NoTransformError(
                f"the newest transform of {frame!r} is older than the cloud", may_arrive=soon
            )
        after = history[place]
        if after.stamp == stamp or not stamp:
            return after.pose
        if place == 0:
            restarted = stamp < history[-1].stamp - JUMP
            raise NoTransformError(
                f"the oldest transform of {frame!r} is newer than the cloud", may_arrive=restarted
            )
        before = history[place - 1]
        share = (stamp - before.stamp) / (after.stamp - before.stamp)
        start = Rotation.from_quat(before.pose[3:])
        end = Rotation.from_quat(after.pose[3:])
        turn = start * Rotation.from_rotvec((start.inv() * end).as_rotvec() * share)
        return np.concatenate([before.pose[:3] * (1 - share) + after.pose[:3] * share, turn.as_quat()])


def _place(history: list[_Link], stamp: int) -> int:
    return bisect_left(history, stamp, key=lambda link: link.stamp)
