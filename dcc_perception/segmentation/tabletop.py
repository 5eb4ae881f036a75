"""Finds the objects in one depth camera frame. See docs/segmenting.md."""

from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from dcc_perception.arrays import Floats, Ints
from dcc_perception.blas import one_blas_thread
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import MIN_POINTS
from dcc_perception.geometry.regions import Plane, Workspace
from dcc_perception.model.runners import ArrayStage, segmenter_runner
from dcc_perception.segmentation.features import features_of
from dcc_perception.segmentation.grouping import group, predict
from dcc_perception.segmentation.planes import MAX_RANGE
from dcc_perception.segmentation.projection import from_cloud
from dcc_perception.segmentation.range_image import RangeImage, from_depth
from dcc_perception.segmentation.segments import Segmentation
from dcc_perception.segmentation.supports import find_supports

_SUBSAMPLE = 64


@one_blas_thread()
def segment_depth(
    depth: Floats | Ints,
    intrinsics: Floats,
    scale: float = 1.0,
    *,
    colour: Ints | None = None,
    up: Floats | None = None,
    previous: Plane | None = None,
    workspace: Workspace | None = None,
    runner: ArrayStage | None = None,
) -> Segmentation:
    """`depth` is `[height, width]`, and metres once multiplied by `scale`; `intrinsics` is `[3, 3]`.

    `colour` is RGB from 0 to 255, pixel for pixel; flat things need it. `up` rules out supports that are
    not level. `previous` is the last frame's table, which is kept when another plane is about as likely.
    The default `runner` is the shipped network, on one CPU thread.
    """
    with np.errstate(all="ignore"):  # missing readings may be NaN or infinite
        image = from_depth(depth, intrinsics, scale, _checked(colour, depth.shape))
        return _segment(image, depth.shape, np.zeros(3), up, previous, workspace, runner)


@one_blas_thread()
def segment_cloud(
    points: Floats,
    camera: ArrayLike = (0, 0, 0),
    *,
    colour: Ints | None = None,
    up: Floats | None = None,
    previous: Plane | None = None,
    workspace: Workspace | None = None,
    runner: ArrayStage | None = None,
) -> Segmentation:
    """`points` is `[height, width, 3]` or, slower, `[points, 3]`; `camera` is its position among them.

    The other arguments are those of `segment_depth`.
    """
    position = np.asarray(camera, float)
    with np.errstate(all="ignore"):
        image = from_cloud(points, position, _checked(colour, points.shape[:-1]))
        return _segment(image, points.shape[:-1], position, up, previous, workspace, runner)


def _checked(colour: Ints | None, shape: tuple[int, ...]) -> Ints | None:
    if colour is not None and colour.size != 3 * np.prod(shape):
        raise DccError(f"colour is {list(colour.shape)}, but the depth needs {[*shape, 3]}; align the two")
    return colour


def _segment(
    image: RangeImage | None,
    shape: tuple[int, ...],
    camera: Floats,
    up: Floats | None,
    previous: Plane | None,
    workspace: Workspace | None,
    runner: ArrayStage | None,
) -> Segmentation:
    if image is None:
        return Segmentation([], [], shape)
    features = features_of(image.depth, image.intrinsics, image.colour)
    prediction = predict(runner or segmenter_runner(), features)
    height, width = image.depth.shape
    ids, wholeness = group(prediction, features)
    ids = ids[:height, :width] * (image.depth > 0)
    up = None if up is None else up / np.linalg.norm(up)
    supports = find_supports(image, ids, prediction.backdrop, up, previous and previous.seen_from(camera))
    objects = _objects(image, ids, workspace and workspace.seen_from(camera))
    supports = [plane.seen_from(-camera) for plane in supports]
    return Segmentation([*objects.values()], supports, shape, [float(wholeness[n - 1]) for n in objects])


def _objects(image: RangeImage, ids: Ints, workspace: Workspace | None) -> dict[int, Ints]:
    """The rows of those that are within range and in the workspace, by id and largest first."""
    cells = np.flatnonzero(ids > 0)
    if not len(cells):
        return {}
    owners = ids.take(cells)
    some = np.argsort(owners, kind="stable")
    sizes = np.bincount(owners)
    numbers = np.flatnonzero(sizes)
    firsts, counts = (sizes.cumsum() - sizes)[numbers, None], sizes[numbers, None]
    spread = firsts + counts * np.arange(_SUBSAMPLE) // _SUBSAMPLE
    middles = np.sort(image.points(cells[some[spread]]))[..., _SUBSAMPLE // 2].T
    wanted = (np.linalg.norm(middles, axis=1) < MAX_RANGE) & (workspace is None or workspace.holds(middles))
    rows, places = image.rows(cells)
    # A pass through an array orders the rows, and a radix sort the objects: quicker than one full sort.
    owner_of = np.zeros(rows.max(initial=0) + 1, ids.dtype)
    owner_of[rows] = owners.take(places)
    rows = np.flatnonzero(owner_of > 0)
    owners = owner_of.take(rows)
    by_owner = np.argsort(owners, kind="stable")
    parts = np.split(
        rows.take(by_owner), np.searchsorted(owners.take(by_owner), numbers[1:].astype(ids.dtype))
    )
    objects = sorted(compress(zip(numbers, parts, strict=True), wanted), key=lambda each: -len(each[1]))
    return {int(number): own for number, own in objects if len(own) >= MIN_POINTS}
