"""Checks the given gravity and axes against a whole frame's picture, which overrules a plain error."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError, Notices
from dcc_perception.inputs.capture import Capture
from dcc_perception.inputs.placement import Placement
from dcc_perception.segmentation.pictures import from_cloud
from dcc_perception.segmentation.resting import Surfaces
from dcc_perception.segmentation.scenes import radius
from dcc_perception.stream.settings import NONE, Settings

OPTICAL_TO_LINK = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
_SAMPLES, _FEWEST = 9000, 1000
_FURNITURE = 0.3  # metres of radius; so large a thing may stand against a wall
_TOO_FAR = 2.0  # metres, to the nearest of a scene
_NEGATED, _ALONG_Z = -0.9, 0.6  # cosines
_SOURCES = {"tf": "upright_frame", "imu": "imu_topic", "constant": "up"}


class Leveller:
    def __init__(self, settings: Settings, warn: Notices) -> None:
        self._settings, self._warn = settings, warn
        self._last_up: dict[str, Floats | None] = {}  # by topic
        self._is_misnamed: dict[str, bool] = {}  # by topic, once its picture has shown it

    def levelled(self, capture: Capture) -> Capture:
        placement, topic = capture.placement, capture.topic
        if self._settings.gravity == NONE or placement.camera is None:
            return capture
        surfaces = self._surfaces(capture, placement.camera)
        if placement.may_be_link and placement.up is not None and not placement.camera.any():
            placement = self._with_true_axes(capture, _unit(placement.up), surfaces)
        if surfaces and placement.up is None:
            up = self._last_up[topic] = surfaces.up(self._last_up.get(topic))
            if up is not None:
                reason = placement.lack_of_gravity.partition("; set ")[0]
                self._warn.once(
                    f"{topic}: gravity comes from the surface that things rest on, given {reason}"
                )
                placement = replace(placement, up=up, lack_of_gravity="")
        elif surfaces and placement.up is not None:
            given = _unit(placement.up)
            if (up := surfaces.instead_of(given, is_guess=placement.up_is_a_guess)) is not None:
                problems = (*placement.problems, self._contradiction(topic, float(up @ given)))
                placement = replace(placement, up=up, problems=problems)
        return capture if placement is capture.placement else capture.placed(placement)

    def _surfaces(self, capture: Capture, camera: Floats) -> Surfaces | None:
        """None unless the capture is a whole frame."""
        if capture.ids is None and not self._settings.segment:
            return None
        rows = capture.spread(_SAMPLES)
        points = capture.points(rows.ravel())
        missing = np.ones(len(points), bool)
        missing[np.searchsorted(rows.ravel(), capture.with_reading(rows.ravel()))] = False
        if missing.all():
            return None
        self._check_distance(capture.topic, points[~missing] - camera)
        things = None
        if capture.ids is not None and not self._settings.segment:
            ids = np.where(missing, -1, capture.ids[rows.ravel()].astype(np.int64))
            is_object = (ids >= 0) & ~np.isin(ids, self._settings.background_ids)
            objects = (points[ids == number] for number in np.unique(ids[is_object])[:64])
            things = (np.vstack([camera, *(own for own in objects if radius(own) < _FURNITURE)]) - camera).T
            missing |= is_object
        if np.count_nonzero(~missing) < _FEWEST:
            return None
        points[missing] = np.nan
        # A scene of an impossible size is for the segmenter or the recognizer to refuse.
        with np.errstate(all="ignore"), suppress(DccError):
            picture = from_cloud(points.reshape(*rows.shape, 3), camera)
            return picture and Surfaces.of(picture, things)
        return None

    def _with_true_axes(self, capture: Capture, up: Floats, surfaces: Surfaces | None) -> Placement:
        """A link's x looks forward. Depth in such a frame is often laid out as in an optical one."""
        topic, frame, placement = capture.topic, capture.frame_id[:80], capture.placement
        points = capture.points(capture.with_reading(capture.spread(_FEWEST).ravel()))
        sight = _unit(np.median(points, axis=0)) if len(points) else np.zeros(3)
        if surfaces and surfaces.agree_with(up):
            self._is_misnamed[topic] = False
        elif sight[2] > _ALONG_Z and surfaces and surfaces.agree_with(up @ OPTICAL_TO_LINK):
            self._is_misnamed.setdefault(topic, True)
        cure = "publish it in the camera's optical frame"
        if self._is_misnamed.get(topic):
            said = f"the picture looks along z, though {frame!r} looks along x, so it is turned to match"
            self._warn.once(f"{topic}: {said}; {cure}")
            return placement.turned(OPTICAL_TO_LINK, capture.frame_id)
        if topic not in self._is_misnamed and min(sight[2], sight @ up) > _ALONG_Z:
            self._warn.once(f"{topic}: the points lie above the camera; if {frame!r} looks along x, {cure}")
        return placement

    def _check_distance(self, topic: str, offsets: Floats) -> None:
        nearest = float(np.percentile(np.abs(offsets).max(axis=1), 2))
        if nearest > _TOO_FAR:
            self._warn.once(
                f"{topic}: nothing is nearer than {nearest:.3g} m; if that is wrong, the depth has another "
                "unit: set `scale` to the metres in one, such as 0.0001"
            )

    def _contradiction(self, topic: str, cosine: float) -> str:
        source = _SOURCES[self._settings.gravity]
        cure = f"correct {source}, or leave it out"
        if cosine < _NEGATED and source == "imu_topic":
            cure = "the IMU has gravity negated: at rest it must read +9.8 along the axis that points up"
        degrees = np.degrees(np.arccos(max(cosine, -1)))
        return (
            f"{topic}: the surface that things rest on is {degrees:.0f} degrees from level by {source}, "
            f"so gravity comes from that surface; {cure}"
        )


def _unit(vector: Floats) -> Floats:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)
