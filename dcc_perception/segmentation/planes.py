"""Finds a scene's largest planes, with Open3D."""

from typing import Any, NamedTuple

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError

PLANE_THICKNESS = 0.008
_PLANES = 3
_PLANE_POINTS = 6000


class Plane(NamedTuple):
    points: Floats
    origin: Floats
    axes: Floats  # as columns: longest first, and the last towards the camera

    @classmethod
    def through(cls, points: Floats) -> "Plane":
        origin = points.mean(axis=0)
        axes = np.linalg.eigh(np.cov(points.T))[1][:, ::-1]
        return cls(points, origin, axes * (1, 1, -np.sign(axes[:, 2] @ origin) or 1))

    def local(self, points: Floats) -> Floats:
        return (points - self.origin) @ self.axes


def load_open3d() -> Any:
    """Open3D takes 500 MB, so only a process that segments imports it."""
    try:
        import open3d
    except ImportError as error:
        raise DccError(f"segmenting needs Open3D ({error}); see docs/install.md") from error
    return open3d


def largest_planes(points: Floats) -> list[Plane]:
    """Each holds its points of a subsample."""
    o3d = load_open3d()
    rest = points[np.random.default_rng(0).integers(len(points), size=_PLANE_POINTS)].astype(float)
    planes: list[Plane] = []
    while len(planes) < _PLANES and len(rest) > _PLANE_POINTS // 10:
        o3d.utility.random.seed(0)
        cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(rest))
        # No early stop: it would make the answer depend on how threads are scheduled.
        model, inliers = cloud.segment_plane(PLANE_THICKNESS, 3, 200, probability=1.0)
        if len(inliers) < _PLANE_POINTS // 15:
            break
        planes.append(Plane.through(rest[inliers]))
        rest = rest[np.abs(rest @ model[:3] + model[3]) > 2 * PLANE_THICKNESS]
    return planes
