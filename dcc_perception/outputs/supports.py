"""The level surfaces that the cameras have seen, as slabs for a planner to avoid."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.frame import BACKGROUND
from dcc_perception.geometry.boxes import Box, fit_box
from dcc_perception.geometry.points import subsample
from dcc_perception.geometry.poses import moved
from dcc_perception.geometry.regions import Plane
from dcc_perception.geometry.vectors import UP
from dcc_perception.geometry.voxels import one_per_cell
from dcc_perception.scene import Scene
from dcc_perception.segmentation.planes import largest_planes, sample
from dcc_perception.segmentation.projection import from_cloud
from dcc_perception.tracking.sight import Sight

MAX_SUPPORTS = 16
_SAMPLES, _FEWEST, _MOST, _CELL = 20_000, 20, 4000, 0.03
_FACING_UP, _LEVEL, _UNDERFOOT = np.cos(np.radians([30, 10, 3]))
_SAME_HEIGHT, _ADJOINS = 0.025, 0.12
_THICKNESS, _RIM, _SUNK = 0.02, 0.02, 0.003  # so that what stands on it does not touch it


@dataclass(eq=False)
class Support:
    number: int
    topic: str  # of the camera that saw it last
    fixed_frame: str
    up: Floats
    points: Floats  # [N, 3], in the fixed frame

    def adjoins(self, points: Floats) -> bool:
        rise = (points.mean(axis=0) - self.points.mean(axis=0)) @ self.up
        return bool(abs(rise) < _SAME_HEIGHT and KDTree(points).query(self.points)[0].min() < _ADJOINS)

    def slab(self, motion: Floats) -> Box:
        """In the frame that this matrix leads to, from the fixed one."""
        points, up = moved(self.points, motion), motion[:3, :3] @ self.up
        centre, normal = points.mean(axis=0), Plane.through(points.T).normal
        normal = normal * np.copysign(1, normal @ up)
        # A robot that stands on it must not be in collision from the start.
        if normal[2] > _UNDERFOOT and abs(centre[2]) < _SAME_HEIGHT:
            normal, centre[2] = np.array(UP, float), min(centre[2], 0)
        box = fit_box((points - centre).T, centre, normal)
        middle = box.center - normal * ((box.center - centre) @ normal + _SUNK + _THICKNESS / 2)
        sides = box.size[0] + 2 * _RIM, box.size[1] + 2 * _RIM, _THICKNESS
        return Box(tuple(middle.tolist()), box.quaternion, sides)


@dataclass
class Supports:
    """Like an object, one stays until its place is seen to be empty."""

    known: list[Support] = field(default_factory=list)  # the longest unseen first
    _numbers: Iterator[int] = field(default_factory=lambda: count(1))

    def see(self, scene: Scene) -> None:
        assert scene.frame
        pose, sight = scene.pose, Sight(scene.frame, ())
        old = [each for each in self.known if each.fixed_frame == pose.fixed_frame]
        elsewhere = [each for each in self.known if each not in old and each.topic != scene.topic]
        for each in old:
            each.points = each.points[~sight.look(each.points).through]
        old, new = [each for each in old if len(each.points) >= _FEWEST], list[Support]()
        for points in _level_patches(scene):
            assert pose.up is not None
            same = [each for each in old + new if each.adjoins(points)]
            number = min((each.number for each in same), default=0) or next(self._numbers)
            # Without TF the camera may have moved, and only what it sees now is where it seems.
            points = np.concatenate([*(each.points for each in same if pose.anchor or each in new), points])
            points = subsample(points[one_per_cell(points.T, _CELL)], _MOST)
            up = pose.to_fixed[:3, :3] @ pose.up / np.linalg.norm(pose.up)
            old, new = ([each for each in own if each not in same] for own in (old, new))
            new.append(Support(number, scene.topic, pose.fixed_frame, up, points))
        kept = [each for each in (*elsewhere, *(old if pose.anchor else ()), *new) if len(each.points) > 3]
        self.known = kept[-MAX_SUPPORTS:]


def _level_patches(scene: Scene) -> list[Floats]:
    """Of the frame's background, in the fixed frame."""
    frame, pose, camera = scene.frame, scene.pose, scene.pose.camera
    if not frame or pose.up is None or camera is None or frame.is_one_object:
        return []
    rows, up, image = frame.spread(_SAMPLES), pose.up / np.linalg.norm(pose.up), None
    owners = frame.owners([each.segment for each in scene.found if each.frame is frame])
    cloud, bare = frame.points(rows.ravel()), frame.with_reading(rows[owners.take(rows) == BACKGROUND])
    cloud[~np.isin(rows.ravel(), bare)] = np.nan
    with np.errstate(all="ignore"):
        with suppress(DccError):
            image = from_cloud(cloud.reshape(*rows.shape, 3), camera)
        if image is None:
            return []
        _, points, normals = sample(image)
        patches = largest_planes(points, normals * (up @ normals > _FACING_UP))
    level = [patch for patch in patches if patch.plane.normal @ up > _LEVEL]
    return [moved(points.T[patch.members] + camera, pose.to_fixed) for patch in level]
