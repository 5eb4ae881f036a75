"""Cuts a capture into objects: by its own ids, by the tabletop segmenter, or not at all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.inputs.capture import Capture
from dcc_perception.inputs.depth import DepthImage
from dcc_perception.recognition.preprocessing.points import valid_rows
from dcc_perception.segmentation.instances import MAX_OBJECTS, parted, split_by_id
from dcc_perception.segmentation.masks import objects_under
from dcc_perception.segmentation.scenes import WHOLE_SCENE, is_whole_scene
from dcc_perception.segmentation.segments import Table, Workspace
from dcc_perception.segmentation.tabletop import segment_cloud, segment_depth
from dcc_perception.stream.settings import Settings

_MOST_MASKED = 2_000_000  # pixels; more are thinned


class Cutout(NamedTuple):
    instance: int | None  # None for a cloud that is one object, which its frame numbers
    rows: Ints | slice  # in the capture
    points: Floats
    refusal: str = ""  # why it cannot be one object


class Split(NamedTuple):
    cutouts: list[Cutout]
    table: Table | None = None


class Splitter:
    def __init__(self, settings: Settings, warn: Callable[[str], None]) -> None:
        self._segment, self._background, self._warn = settings.segment, settings.background_ids, warn
        self._tables: dict[str, Table | None] = {}

    def split(self, capture: Capture) -> Split:
        if self._segment:
            return self._segmented(capture)
        cutouts = [_whole(capture)] if capture.ids is None else self._by_id(capture, capture.ids)
        workspace = capture.placement.workspace
        return Split([each for each in cutouts if workspace is None or _lies_in(workspace, each)])

    def _segmented(self, capture: Capture) -> Split:
        geometry, placement, previous = capture.geometry, capture.placement, self._tables.get(capture.topic)
        colour, up, workspace = capture.colour, placement.up, placement.workspace
        if isinstance(geometry, DepthImage) and geometry.rays is not None:
            geometry = geometry.points(np.arange(capture.size)).reshape(*capture.shape, 3)
        if isinstance(geometry, DepthImage):
            depth, intrinsics, scale = geometry.depth, geometry.intrinsics, geometry.scale
            found = segment_depth(
                depth, intrinsics, scale, colour=colour, up=up, previous=previous, workspace=workspace
            )
        else:
            assert placement.camera is not None
            found = segment_cloud(
                geometry, placement.camera, colour=colour, up=up, previous=previous, workspace=workspace
            )
        self._tables[capture.topic] = found.table
        if found.table is None:
            self._warn(f"{capture.topic}: found no table; if there is one, check `scale` and gravity")
        if len(found.objects) == MAX_OBJECTS:
            self._warn(
                f"{capture.topic}: the limit is {MAX_OBJECTS} objects a frame, and any more are left out; "
                "narrow the view with `workspace`"
            )
        cutouts = [Cutout(number, rows, capture.points(rows)) for number, rows in enumerate(found.objects, 1)]
        return Split(cutouts, found.table)

    def _by_id(self, capture: Capture, ids: Ints) -> list[Cutout]:
        if isinstance(capture.geometry, DepthImage):
            return self._by_mask(capture.geometry, ids)
        if not len(ids):
            return []
        semantic = capture.id_name.lower() == "label"
        objects = split_by_id(capture.geometry.reshape(-1, 3), ids, self._background, semantic=semantic)
        if not objects:
            self._warn(f"every point's {capture.id_name} is among background_ids {list(self._background)}")
        return [Cutout(number, own, capture.points(own)) for number, own in objects.items()]

    def _by_mask(self, image: DepthImage, ids: Ints) -> list[Cutout]:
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
        return [Cutout(number, rows[own], points.take(own, axis=0)) for number, own in objects.items()]


def _whole(capture: Capture) -> Cutout:
    """A cloud that came with no ids may never have been segmented."""
    assert not isinstance(capture.geometry, DepthImage)
    points = capture.geometry.reshape(-1, 3)
    is_scene = is_whole_scene(points, capture.placement.viewpoint, organised=len(capture.shape) > 1)
    return Cutout(None, slice(None), points, WHOLE_SCENE if is_scene else "")


def _lies_in(workspace: Workspace, cutout: Cutout) -> bool:
    probes = cutout.points[:: 1 + len(cutout.points) // 1024]
    probes = probes[valid_rows(probes)]
    return bool(cutout.refusal or not len(probes) or workspace.holds(probes).mean() >= 0.5)
