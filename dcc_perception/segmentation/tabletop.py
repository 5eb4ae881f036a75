"""Finds the objects that rest on a table or a floor, in one depth camera frame. See docs/segmenting.md."""

import numpy as np
from numpy.typing import ArrayLike

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import MIN_POINTS
from dcc_perception.geometry.regions import Plane, Workspace
from dcc_perception.segmentation.clusters import group_rows
from dcc_perception.segmentation.flat import add_flat_things
from dcc_perception.segmentation.height_map import height_map_of
from dcc_perception.segmentation.instances import MAX_OBJECTS
from dcc_perception.segmentation.organised import OrganisedCloud, from_cloud, from_depth
from dcc_perception.segmentation.planes import find_support
from dcc_perception.segmentation.segments import Segmentation
from dcc_perception.segmentation.standing import standing_things


def segment_depth(
    depth: Floats | Ints,
    intrinsics: Floats,
    scale: float = 1.0,
    *,
    colour: Ints | None = None,
    up: Floats | None = None,
    previous: Plane | None = None,
    workspace: Workspace | None = None,
) -> Segmentation:
    """`depth` is `[height, width]`, and metres once multiplied by `scale`; `intrinsics` is `[3, 3]`.

    `colour` is RGB from 0 to 255, pixel for pixel; flat things need it. `up` rules out planes that are
    not level. `previous` is the last frame's table, which is kept when another plane is about as likely.
    """
    with np.errstate(all="ignore"):  # missing readings are NaN throughout
        picture = from_depth(depth, intrinsics, scale)
        return _segment(picture, depth.shape, np.zeros(3), colour, up, previous, workspace)


def segment_cloud(
    points: Floats,
    camera: ArrayLike = (0, 0, 0),
    *,
    colour: Ints | None = None,
    up: Floats | None = None,
    previous: Plane | None = None,
    workspace: Workspace | None = None,
) -> Segmentation:
    """`points` is `[height, width, 3]` or, slower, `[points, 3]`; `camera` is its position among them.

    The other arguments are those of `segment_depth`.
    """
    position = np.asarray(camera, float)
    with np.errstate(all="ignore"):
        picture = from_cloud(points, position)
        return _segment(picture, points.shape[:-1], position, colour, up, previous, workspace)


def _segment(
    picture: OrganisedCloud | None,
    shape: tuple[int, ...],
    camera: Floats,
    colour: Ints | None,
    up: Floats | None,
    previous: Plane | None,
    workspace: Workspace | None,
) -> Segmentation:
    if colour is not None and colour.size != 3 * np.prod(shape):
        raise DccError(f"colour is {list(colour.shape)}, but the depth needs {[*shape, 3]}; align the two")
    if picture is None:
        return Segmentation([], None, shape)
    up = None if up is None else up / np.linalg.norm(up)
    workspace = workspace and workspace.seen_from(camera)
    support = find_support(picture, up, previous and previous.seen_from(camera), workspace)
    if support is None:
        return Segmentation([], None, shape)
    height_map = height_map_of(picture, support)
    numbers = standing_things(picture, support, height_map)
    if colour is not None:
        add_flat_things(numbers, picture, picture.colours(colour), height_map)
    cells = np.flatnonzero(numbers > 0)
    objects: list[Ints] = [cells[own] for own in group_rows(numbers.take(cells).astype(np.uint16)).values()]
    if workspace:
        points = picture.points.reshape(3, -1)
        objects = [cells for cells in objects if workspace.holds(points.take(cells, axis=1).mean(axis=1))]
    found = [rows for rows in picture.rows_of(objects) if len(rows) >= MIN_POINTS][:MAX_OBJECTS]
    table = Plane(height_map.table.normal.astype(float), height_map.table.offset)
    return Segmentation(found, table.seen_from(-camera), shape)
