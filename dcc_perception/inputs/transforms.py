"""A transform tree over time, like tf2's, that the node and replay share."""

from bisect import bisect_left, bisect_right
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import hypot, isfinite

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.geometry.poses import inverse, matrix_of, slerp
from dcc_perception.inputs.message_types import Time, TransformStamped

SECOND = 10**9
LATEST = 0  # as a stamp
HISTORY = 10 * SECOND
JUMP = SECOND  # further back than this, time may have restarted, as when a bag loops
_LATE_RUN = 3  # late samples in a row that show it
MAX_FRAMES = 10_000  # static ones, and as many that move
MAX_SAMPLES = 20_000
_CROWD = 200  # with more moving frames than this, those silent for all of HISTORY expire
_SMOOTH_FRAME = "odom"  # REP 105: it drifts, but never jumps as `map` does


class NoTransformError(LookupError):
    def __init__(self, reason: str, *, may_arrive: bool = False) -> None:
        super().__init__(reason)
        self.may_arrive = may_arrive


@dataclass(frozen=True)
class _Link:
    stamp: int
    parent: str
    translation: tuple[float, ...]
    rotation: tuple[float, ...]  # a quaternion
    namespace: str
    rival: str = ""  # another parent that its child has had

    @cached_property
    def matrix(self) -> Floats:
        return matrix_of(self.translation, self.rotation)


def nanoseconds(stamp: Time) -> int:
    return int(stamp.sec) * SECOND + int(stamp.nanosec)


def frame_name(frame_id: str) -> str:
    """ROS 1 wrote a leading slash."""
    return frame_id.lstrip("/")


class TransformBuffer:
    def __init__(self) -> None:
        # Each in the order of last use, so that old frames make room for new ones.
        self._static: OrderedDict[str, _Link] = OrderedDict()
        self._moving: OrderedDict[str, _History] = OrderedDict()

    def add(self, transforms: Iterable[TransformStamped], *, static: bool, namespace: str = "") -> None:
        """Like tf2, it skips invalid ones. `namespace` is that of their topic."""
        for message in transforms:
            at, by = message.transform.translation, message.transform.rotation
            translation, rotation = (at.x, at.y, at.z), (by.x, by.y, by.z, by.w)
            parent, child = frame_name(message.header.frame_id), frame_name(message.child_frame_id)
            if not (isfinite(sum(translation)) and 0.5 < hypot(*rotation) < 2) or parent == child:
                continue
            last = self._link(child, LATEST)
            rival = "" if last is None else last.rival if last.parent == parent else last.parent
            link = _Link(nanoseconds(message.header.stamp), parent, translation, rotation, namespace, rival)
            self._static.pop(child, None)
            history = self._moving.pop(child, None) or _History()
            if static:
                self._static[child] = link
            else:
                history.add(link)
                self._moving[child] = history
            self._expire(link.stamp)

    def lookup(self, target: str, source: str, stamp: int) -> Floats:
        """The 4x4 matrix that takes points from `source` to `target`."""
        target, source = frame_name(target), frame_name(source)
        rising = self._ancestry(source, stamp)
        falling = self._ancestry(target, stamp)
        shared = next((frame for frame in rising if frame in falling), None)
        if shared is None:
            raise NoTransformError(self._why_apart(rising, falling))
        to_shared = self._chain(rising[: rising.index(shared)], stamp)
        return inverse(self._chain(falling[: falling.index(shared)], stamp)) @ to_shared

    def fixed_frame(self, frame: str, stamp: int) -> tuple[str, str]:
        """The stillest frame that this one hangs from, and the namespace whose TF says so."""
        frames = self._ancestry(frame_name(frame), stamp)
        top = next((name for name in frames if name.rpartition("/")[2] == _SMOOTH_FRAME), frames[-1])
        link = self._link(frames[frames.index(top) - 1], stamp) if top != frames[0] else None
        return top, link.namespace if link else ""

    def _why_apart(self, rising: list[str], falling: list[str]) -> str:
        for frame in rising + falling:
            if (link := self._link(frame, LATEST)) and link.rival:
                return (
                    f"{frame!r} is given two parents, {link.rival!r} and {link.parent!r}, and TF keeps only "
                    "the last; publish a hand-eye calibration to the root of the camera's own frames"
                )
        unseen = next((frame for frame in (rising[0], falling[0]) if not self._has_seen(frame)), None)
        return "the two frames are not connected" if unseen is None else f"TF has never seen {unseen!r}"

    def _expire(self, now: int) -> None:
        if len(self._static) > MAX_FRAMES:
            self._static.popitem(last=False)
        while len(self._moving) > _CROWD:
            silence = abs(now - next(iter(self._moving.values())).links[-1].stamp)
            if len(self._moving) <= MAX_FRAMES and silence <= HISTORY:
                break
            self._moving.popitem(last=False)

    def _has_seen(self, frame: str) -> bool:
        links = (*self._static.values(), *(history.links[-1] for history in self._moving.values()))
        return frame in self._static or frame in self._moving or any(link.parent == frame for link in links)

    def _link(self, frame: str, stamp: int) -> _Link | None:
        """The link to its parent that holds at the stamp: the last one not after it."""
        if frame in self._moving:
            history = self._moving[frame].links
            return history[max(bisect_right(history, stamp, key=_stamp) - 1, 0) if stamp else -1]
        if frame in self._static:
            self._static.move_to_end(frame)
        return self._static.get(frame)

    def _ancestry(self, frame: str, stamp: int) -> list[str]:
        frames = {frame: None}
        while (link := self._link(frame, stamp)) and link.parent not in frames:
            frames[frame := link.parent] = None
        return list(frames)

    def _chain(self, frames: list[str], stamp: int) -> Floats:
        total = np.eye(4)
        for frame in frames:
            total = (self._static[frame].matrix if frame in self._static else self._at(frame, stamp)) @ total
        return total

    def _at(self, frame: str, stamp: int) -> Floats:
        history = self._moving[frame].links
        place = bisect_left(history, stamp, key=_stamp) if stamp else len(history) - 1
        if place == len(history):
            # A link that has been silent for long is not worth holding every frame for.
            soon = stamp - history[-1].stamp < 2 * SECOND
            raise NoTransformError(
                f"the newest transform of {frame!r} is older than the cloud", may_arrive=soon
            )
        after = history[place]
        if after.stamp == stamp or not stamp:
            return after.matrix
        if place == 0:
            restarted = stamp < history[-1].stamp - JUMP
            raise NoTransformError(
                f"the oldest transform of {frame!r} is newer than the cloud", may_arrive=restarted
            )
        before = history[place - 1]
        if before.parent != after.parent:
            return before.matrix
        share = (stamp - before.stamp) / (after.stamp - before.stamp)
        translation = [
            start + (end - start) * share
            for start, end in zip(before.translation, after.translation, strict=True)
        ]
        return matrix_of(translation, slerp(before.rotation, after.rotation, share))


class _History:
    """One moving link. Late samples are inserted as in tf2, but a run of them is a restart."""

    def __init__(self) -> None:
        self._links: list[_Link] = []
        self._late: list[_Link] = []  # the newest arrivals, while they all lie well before the others' end

    @property
    def links(self) -> list[_Link]:
        return self._late if len(self._late) >= _LATE_RUN else self._links

    def add(self, link: _Link) -> None:
        follows_late = self.links is self._late and abs(link.stamp - self._late[-1].stamp) < JUMP // 2
        if not (follows_late or (self._links and link.stamp < self._links[-1].stamp - JUMP)):
            for each in (*self._late, link):
                _insert(self._links, each)
            self._late = []
            return
        if self._late and link.stamp < self._late[-1].stamp - JUMP:
            self._late = []
        _insert(self._late, link)
        if len(self._late) < _LATE_RUN:
            _insert(self._links, link)
        elif link.stamp - self._late[0].stamp > JUMP:
            self._links, self._late = self._late, []


def _insert(history: list[_Link], link: _Link) -> None:
    if history and link.stamp < history[-1].stamp - HISTORY:
        return  # as tf2 does
    place = bisect_left(history, link.stamp, key=_stamp)
    history[place : place + (place < len(history) and history[place].stamp == link.stamp)] = [link]
    stale = bisect_left(history, history[-1].stamp - HISTORY, key=_stamp) - 1
    del history[: max(stale, len(history) - MAX_SAMPLES, 0)]


def _stamp(link: _Link) -> int:
    return link.stamp
