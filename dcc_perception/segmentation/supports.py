"""The planes of what the network takes for a support. The camera is at the origin."""

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.regions import Plane
from dcc_perception.model.segmenter_maps import BACKDROP_STRIDE, SUPPORT
from dcc_perception.segmentation.planes import Patch, largest_planes, merit, sample
from dcc_perception.segmentation.range_image import RangeImage

_LEVEL = np.cos(np.radians(25))  # a support's normal with up
_SAME_COSINE, _SAME_OFFSET, _HYSTERESIS = np.cos(np.radians(10)), 0.05, 2.0


def find_supports(
    image: RangeImage, ids: Ints, backdrop: Floats, up: Floats | None, previous: Plane | None
) -> list[Plane]:
    """The one that carries most comes first, and the `previous` first one wins a close call."""
    cells, points, normals = sample(image)
    down, across = np.divmod(cells, image.depth.shape[1])
    is_object = ids.take(cells) > 0
    kinds = backdrop[:, down // BACKDROP_STRIDE, across // BACKDROP_STRIDE].argmax(axis=0)
    bare = (kinds == SUPPORT) & ~is_object
    planes = largest_planes(points.compress(bare, axis=1), normals.compress(bare, axis=1))
    things = points.compress(is_object, axis=1)

    def favour(patch: Patch) -> float:
        return merit(patch, things) * (_HYSTERESIS if previous and _is_same(patch.plane, previous) else 1)

    level = [patch for patch in planes if up is None or patch.plane.normal @ up > _LEVEL]
    ranked = sorted(level, key=favour, reverse=True) if len(level) > 1 else level
    return [Plane(patch.plane.normal.astype(float), patch.plane.offset) for patch in ranked]


def _is_same(one: Plane, other: Plane) -> bool:
    return bool(one.normal @ other.normal > _SAME_COSINE and abs(one.offset - other.offset) < _SAME_OFFSET)
