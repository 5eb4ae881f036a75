"""Cuts a frame into segments: by its own ids, by the network, or not at all."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.camera import DepthImage
from dcc_perception.errors import Notices
from dcc_perception.frame import Frame
from dcc_perception.geometry.points import subsample, valid_rows
from dcc_perception.geometry.regions import Plane, Workspace
from dcc_perception.model.runners import segmenter_runner
from dcc_perception.segment import Segment
from dcc_perception.segmentation.instances import MAX_OBJECTS, parted, split_by_id
from dcc_perception.segmentation.masks import objects_under
from dcc_perception.segmentation.scenes import WHOLE_SCENE, is_whole_scene
from dcc_perception.segmentation.tabletop import segment_cloud, segment_depth

_MOST_MASKED = 2_000_000  # pixels; more are thinned


class Segmenter:
    def __init__(self, background_ids: Collection[int], warn: Notices, device: str, threads: int) -> None:
        self._background, self._warn = background_ids, warn
        self._runner = partial(segmenter_runner, device, threads)
        self._tables: dict[str, Plane | None] = {}  # the last, by topic

    def warm_up(self) -> None:
        self._runner()

    def segments(self, frame: Frame) -> tuple[list[Segment], list[Plane]]:
        """Also the supports, if the network had to find the objects."""
        if frame.needs_segmenting:
            return self._by_network(frame)
        segments = [_whole(frame)] if frame.ids is None else self._by_id(frame, frame.ids)
        workspace = frame.pose.workspace
        return [each for each in segments if workspace is None or _lies_in(workspace, each)], []

    def _by_network(self, frame: Frame) -> tuple[list[Segment], list[Plane]]:
        geometry, pose = frame.geometry, frame.pose
        given: dict[str, Any] = {"colour": frame.colour, "up": pose.up, "workspace": pose.workspace}
        given |= {"previous": self._tables.get(frame.topic), "runner": self._runner()}
        if isinstance(geometry, DepthImage) and geometry.rays is None:
            found = segment_depth(geometry.depth, geometry.intrinsics, geometry.scale, **given)
        else:
            assert pose.camera is not None
            cloud = frame.points(np.arange(frame.size)) if isinstance(geometry, DepthImage) else geometry
            found = segment_cloud(cloud.reshape(*frame.shape, 3), pose.camera, **given)
        self._tables[frame.topic] = found.table
        if not (found.objects or found.supports):
            self._warn(f"{frame.topic}: found no table and no object; if there are any, check `scale`")
        if len(found.objects) >= MAX_OBJECTS:
            self._warn(
                f"{frame.topic}: the limit is {MAX_OBJECTS} objects a frame, and any more are left out; "
                "narrow the view with `workspace`"
            )
        objects = enumerate(zip(found.objects[:MAX_OBJECTS], found.wholeness, strict=False), 1)
        return [
            replace(_segment(frame, number, rows, frame.points(rows)), wholeness=wholeness)
            for number, (rows, wholeness) in objects
        ], found.supports

    def _by_id(self, frame: Frame, ids: Ints) -> list[Segment]:
        if isinstance(frame.geometry, DepthImage):
            return self._by_mask(frame, frame.geometry, ids)
        if not len(ids):
            return []
        semantic = frame.id_name.lower() == "label"
        objects = split_by_id(frame.geometry.reshape(-1, 3), ids, self._background, semantic=semantic)
        if not objects:
            self._warn(f"every point's {frame.id_name} is among background_ids {list(self._background)}")
        return [_segment(frame, number, own, frame.points(own)) for number, own in objects.items()]

    def _by_mask(self, frame: Frame, image: DepthImage, ids: Ints) -> list[Segment]:
        masked = ids != 0 if 0 in self._background else ids >= 0
        step = 1 + np.count_nonzero(masked) // _MOST_MASKED
        rows = image.with_reading(np.flatnonzero(masked[::step]) * step)
        points = image.points(rows)
        objects = split_by_id(points, ids[rows].astype(np.int64), self._background, semantic=False)
        mask = ids.reshape(image.shape)
        objects = parted(
            objects,
            lambda own: objects_under(rows[own], points.take(own, axis=0), mask, image.depth, image.scale),
            self._background,
        )
        return [
            _segment(frame, number, rows[own], points.take(own, axis=0)) for number, own in objects.items()
        ]


def _segment(
    frame: Frame, instance: int | None, rows: Ints | slice, points: Floats, refusal: str = ""
) -> Segment:
    segment = Segment(
        instance, rows, points, frame.topic, frame.time, frame.pose, frame.pose.to_fixed, refusal
    )
    return segment if refusal else segment.measured()


def _whole(frame: Frame) -> Segment:
    """A cloud that came with no ids may never have been segmented."""
    assert not isinstance(frame.geometry, DepthImage)
    points = frame.geometry.reshape(-1, 3)
    is_scene = is_whole_scene(points, frame.pose.viewpoint, organised=len(frame.shape) > 1)
    return _segment(frame, None, slice(None), points, WHOLE_SCENE if is_scene else "")


def _lies_in(workspace: Workspace, segment: Segment) -> bool:
    points = subsample(segment.points, 1024)
    points = points[valid_rows(points)]
    return bool(segment.refusal or not len(points) or workspace.holds(points).mean() >= 0.5)
