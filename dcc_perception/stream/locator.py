"""Works out the camera's pose for each frame."""

from collections.abc import Callable
from contextlib import suppress
from math import hypot
from threading import Condition
from time import monotonic
from typing import TypeVar

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.camera import CameraPose
from dcc_perception.geometry.regions import Workspace
from dcc_perception.inputs.envelope import Messages
from dcc_perception.inputs.imu import ImuHistory
from dcc_perception.inputs.message_types import Imu, TFMessage
from dcc_perception.inputs.transforms import LATEST, NoTransformError, TransformBuffer, frame_name
from dcc_perception.parameters import NONE
from dcc_perception.stream.settings import Settings

Answer = TypeVar("Answer")
# REP 105 puts these on the robot's base or in the world, so no camera is at their origin.
_NEVER_A_CAMERA = ("base_link", "base_footprint", "odom", "map", "world")
_GRAVITY_PARAMETERS = {"tf": "upright_frame", "imu": "imu_topic", "constant": "up"}
_CAMERA_BODY = 0.1  # metres
_ALONG_AN_AXIS = np.cos(np.radians(2))


def namespaces_above(topic: str) -> list[str]:
    """Where its TF may be published: `/a/b/points` gives ``, `/a` and `/a/b`."""
    return [topic[:place] for place, letter in enumerate(topic) if letter == "/"] or [""]


class Locator:
    """Gravity has one source. When that fails there is no gravity, for the camera may have moved.

    Each input has a TF tree of its own, since two robots may use the same names for their frames.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._trees = {topic: TransformBuffer() for topic in settings.sources}
        self._imu = ImuHistory(settings.imu_topic)
        self._changed = Condition()

    def add_transforms(self, message: TFMessage, *, static: bool, namespace: str = "") -> None:
        own = [tree for topic, tree in self._trees.items() if namespace in namespaces_above(topic)]
        with self._changed:
            for tree in own or self._trees.values():
                tree.add(message.transforms, static=static, namespace=namespace)
            self._changed.notify_all()

    def add_imu(self, message: Imu) -> None:
        with self._changed:
            self._imu.add(message)
            self._changed.notify_all()

    def locate(self, messages: Messages) -> CameraPose:
        with self._changed:
            return _PoseLookup(self._settings, self._trees[messages.lead.topic], self._imu, messages).pose()

    def wait_for(self, messages: Messages, deadline: float) -> CameraPose:
        """`locate`, waiting until the `monotonic` deadline for what may still arrive."""
        with self._changed:
            while (pose := self.locate(messages)).may_improve and monotonic() < deadline:
                self._changed.wait(deadline - monotonic())
            return pose


class _PoseLookup:
    """The look-ups for one frame, and what went wrong with them."""

    def __init__(
        self, settings: Settings, tree: TransformBuffer, imu: ImuHistory, messages: Messages
    ) -> None:
        self._settings, self._tree, self._imu = settings, tree, imu
        self._topic, self._frame, self._stamp = (
            messages.lead.topic,
            frame_name(messages.lead.frame_id),
            messages.lead.stamp,
        )
        self._is_image = messages.camera_info is not None
        self._is_optical = self._is_image or "optical" in self._frame.lower()
        self._problems: list[str] = []
        self._refusal, self._may_improve = "", False

    def pose(self) -> CameraPose:
        settings = self._settings
        up, lack_of_gravity = None, ""
        try:
            up = self._up()
        except NoTransformError as error:
            lack_of_gravity = str(error)
        viewpoint = self._or_else("answering without the viewpoint", self._viewpoint)
        camera = self._camera() if viewpoint is None else viewpoint
        to_target = self._or_else("answering in the input's own frame, and with no grasps", self._to_target)
        lacks_target = to_target is None and frame_name(settings.target_frame) not in ("", self._frame)
        fixed_frame, anchor, to_fixed = self._fixed()
        workspace = self._workspace()
        uses_tf = to_target is not None or workspace is not None or (up is not None and not settings.up)
        return CameraPose(
            up=up,
            gravity_source=_GRAVITY_PARAMETERS.get(settings.gravity, ""),
            up_is_a_guess=up is not None and self._is_guess(up),
            lack_of_gravity=lack_of_gravity,
            viewpoint=viewpoint,
            camera=camera,
            fixed_frame=fixed_frame,
            anchor=anchor,
            to_fixed=to_fixed,
            target_frame="" if to_target is None else settings.target_frame,
            to_target=to_target,
            lost_target=settings.target_frame if lacks_target else "",
            workspace=workspace,
            trusts_optical_axes=uses_tf
            and self._is_optical
            and viewpoint is not None
            and not viewpoint.any(),
            may_be_link=settings.gravity in ("tf", "imu") and "optical" not in self._frame.lower(),
            problems=tuple(self._problems),
            refusal=self._refusal,
            may_improve=self._may_improve,
        )

    def _or_else(self, consequence: str, find: Callable[[], Answer]) -> Answer | None:
        try:
            return find()
        except NoTransformError as error:
            self._problems.append(f"{consequence}: {error}")
            return None

    def _up(self) -> Floats | None:
        if self._settings.gravity == "tf":
            return self._to(self._settings.upright_frame, "upright_frame, imu_topic or up")[2, :3]
        if self._settings.gravity == "imu":
            imu_frame, up = self._imu.up(self._stamp)
            return up @ self._to(imu_frame, "a static transform")[:3, :3]
        return None if self._settings.gravity == NONE else np.array(self._settings.up)

    def _is_guess(self, up: Floats) -> bool:
        """A typed axis or the camera's own link says only how the camera is meant to be held."""
        is_typed = self._settings.gravity == "constant"
        if self._settings.gravity == "tf":
            is_typed = hypot(*self._to(self._settings.upright_frame, "")[:3, 3]) < _CAMERA_BODY
        return bool(is_typed and np.abs(up).max() > _ALONG_AN_AXIS * np.linalg.norm(up))

    def _viewpoint(self) -> Floats | None:
        if self._settings.sensor_frame and not self._is_image:
            to_sensor = self._to(self._settings.sensor_frame, "sensor_frame")
            return -to_sensor[:3, 3] @ to_sensor[:3, :3]
        return np.zeros(3) if self._is_optical else None

    def _camera(self) -> Floats | None:
        if not self._settings.segment:
            return np.zeros(3) if "cam" in self._frame.lower() and not self._settings.sensor_frame else None
        if self._settings.sensor_frame:
            with suppress(NoTransformError):
                return self._tree.lookup(self._frame, self._settings.sensor_frame, LATEST)[:3, 3]
            self._refusal = self._problems[-1].partition(": ")[2]
        elif self._frame.rpartition("/")[2] in _NEVER_A_CAMERA:
            self._refusal = (
                f"{self._frame!r} is not the camera's frame; set sensor_frame, to segment from there"
            )
        return None if self._refusal else np.zeros(3)

    def _to_target(self) -> Floats | None:
        target = frame_name(self._settings.target_frame)
        return None if target in ("", self._frame) else self._to(target, "target_frame")

    def _fixed(self) -> tuple[str, str, Floats]:
        """A late transform is near enough for following objects, so the latest stands in for it."""
        top, namespace = self._tree.fixed_frame(self._frame, self._stamp)
        if top != self._frame and self._settings.tracking:
            with suppress(NoTransformError):
                return f"{namespace}/{top}", top, self._to(top, "")
            with suppress(NoTransformError):
                return f"{namespace}/{top}", top, self._tree.lookup(top, self._frame, LATEST)
        # Two bare cameras may well use the same name.
        own = self._topic if self._is_optical or not self._frame else ""
        anchor = self._frame if self._frame.rpartition("/")[2] in _NEVER_A_CAMERA else ""
        return f"{own}/{self._frame}", anchor, np.eye(4)

    def _workspace(self) -> Workspace | None:
        if (box := self._settings.workspace_box) is None:
            return None
        try:
            return Workspace(
                self._to(self._settings.workspace_frame or self._frame, "workspace"),
                np.array(box.low),
                np.array(box.high),
            )
        except NoTransformError as error:
            self._refusal = str(error)
            return None

    def _to(self, other: str, cure: str) -> Floats:
        try:
            return self._tree.lookup(other, self._frame, self._stamp)
        except NoTransformError as error:
            self._may_improve |= error.may_arrive
            reason = f"no transform between {self._frame[:80]!r} and {other[:80]!r} ({error}); set {cure}"
            raise NoTransformError(reason) from error
