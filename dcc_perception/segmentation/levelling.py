"""Checks the given gravity and axes against a whole frame's picture, which overrules a plain error."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from math import inf

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.camera import CameraPose
from dcc_perception.errors import DccError, Notices
from dcc_perception.frame import Frame
from dcc_perception.segmentation.projection import from_cloud
from dcc_perception.segmentation.resting import Surfaces
from dcc_perception.segmentation.scenes import radius

OPTICAL_TO_LINK = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
_SAMPLES, _FEWEST = 9000, 1000
_FURNITURE = 0.3  # metres of radius; so large a thing may stand against a wall
_TRUST_SECONDS = 0.3
_TOO_FAR = 2.0  # metres, to the nearest of a scene
_NEGATED, _ALONG_Z = -0.9, 0.6  # cosines


class Leveller:
    def __init__(self, background_ids: Collection[int], warn: Notices) -> None:
        self._background, self._warn = list(background_ids), warn
        self._last_up: dict[str, Floats | None] = {}  # by topic
        self._agreed_at: dict[str, float] = {}  # by topic: when the picture last left the given gravity alone
        self._is_misnamed: dict[str, bool] = {}  # by topic, once its picture has shown it

    def levelled(self, frame: Frame) -> Frame:
        pose, topic = frame.pose, frame.topic
        if not pose.gravity_source or pose.camera is None:
            return frame
        if 0 < frame.time - self._agreed_at.get(topic, -inf) < _TRUST_SECONDS and pose.up is not None:
            return frame
        surfaces = self._surfaces(frame, pose.camera)
        if pose.may_be_link and pose.up is not None and not pose.camera.any():
            pose = self._with_true_axes(frame, _unit(pose.up), surfaces)
        if surfaces and pose.up is None:
            up = self._last_up[topic] = surfaces.up(self._last_up.get(topic))
            if up is not None:
                if reason := pose.lack_of_gravity.partition("; set ")[0]:
                    self._warn.once(
                        f"{topic}: gravity comes from the surface that things rest on, given {reason}"
                    )
                pose = replace(pose, up=up, lack_of_gravity="")
        elif surfaces and pose.up is not None:
            given = _unit(pose.up)
            if (up := surfaces.instead_of(given, is_guess=pose.up_is_a_guess)) is not None:
                problems = (*pose.problems, _contradiction(topic, pose.gravity_source, float(up @ given)))
                pose = replace(pose, up=up, problems=problems)
        # A typed `up` does not follow the camera, so that it held for one frame says nothing of the next.
        is_measured = pose.anchor and pose.gravity_source != "up" and not pose.up_is_a_guess
        if pose is frame.pose and pose.up is not None and surfaces and is_measured:
            self._agreed_at[topic] = frame.time
        return frame if pose is frame.pose else replace(frame, pose=pose)

    def _surfaces(self, frame: Frame, camera: Floats) -> Surfaces | None:
        """None unless it is a whole frame."""
        if frame.is_one_object:
            return None
        rows = frame.spread(_SAMPLES)
        points = frame.points(rows.ravel())
        missing = np.ones(len(points), bool)
        missing[np.searchsorted(rows.ravel(), frame.with_reading(rows.ravel()))] = False
        if missing.all():
            return None
        self._check_distance(frame.topic, points[~missing] - camera)
        things = None
        if frame.ids is not None and not frame.needs_segmenting:
            ids = np.where(missing, -1, frame.ids[rows.ravel()].astype(np.int64))
            is_object = (ids >= 0) & ~np.isin(ids, self._background)
            objects = (points[ids == number] for number in np.unique(ids[is_object])[:64])
            things = (np.vstack([camera, *(own for own in objects if radius(own) < _FURNITURE)]) - camera).T
            missing |= is_object
        if np.count_nonzero(~missing) < _FEWEST:
            return None
        points[missing] = np.nan
        # A scene of an impossible size is for the segmenter or the recognizer to refuse.
        with np.errstate(all="ignore"), suppress(DccError):
            image = from_cloud(points.reshape(*rows.shape, 3), camera)
            return image and Surfaces.of(image, things)
        return None

    def _with_true_axes(self, frame: Frame, up: Floats, surfaces: Surfaces | None) -> CameraPose:
        """A link's x looks forward. Depth in such a frame is often laid out as in an optical one."""
        topic, name, pose = frame.topic, frame.frame_id[:80], frame.pose
        points = frame.points(frame.with_reading(frame.spread(_FEWEST).ravel()))
        sight = _unit(np.median(points, axis=0)) if len(points) else np.zeros(3)
        if surfaces and surfaces.agree_with(up):
            self._is_misnamed[topic] = False
        elif sight[2] > _ALONG_Z and surfaces and surfaces.agree_with(up @ OPTICAL_TO_LINK):
            self._is_misnamed.setdefault(topic, True)
        cure = "publish it in the camera's optical frame"
        if self._is_misnamed.get(topic):
            said = f"the picture looks along z, though {name!r} looks along x, so it is turned to match"
            self._warn.once(f"{topic}: {said}; {cure}")
            return pose.turned(OPTICAL_TO_LINK, frame.frame_id)
        if topic not in self._is_misnamed and min(sight[2], sight @ up) > _ALONG_Z:
            self._warn.once(f"{topic}: the points lie above the camera; if {name!r} looks along x, {cure}")
        return pose

    def _check_distance(self, topic: str, offsets: Floats) -> None:
        nearest = float(np.percentile(np.abs(offsets).max(axis=1), 2))
        if nearest > _TOO_FAR:
            self._warn.once(
                f"{topic}: nothing is nearer than {nearest:.3g} m; if that is wrong, the depth has another "
                "unit: set `scale` to the metres in one, such as 0.0001"
            )


def _unit(vector: Floats) -> Floats:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)


def _contradiction(topic: str, source: str, cosine: float) -> str:
    cure = f"correct {source}, or leave it out"
    if cosine < _NEGATED and source == "imu_topic":
        cure = "the IMU has gravity negated: at rest it must read +9.8 along the axis that points up"
    degrees = np.degrees(np.arccos(max(cosine, -1)))
    return (
        f"{topic}: the surface that things rest on is {degrees:.0f} degrees from level by {source}, "
        f"so gravity comes from that surface; {cure}"
    )
