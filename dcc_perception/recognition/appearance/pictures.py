"""The picture of one object that the image model looks at."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy.spatial import KDTree

from dcc_perception.arrays import Colours, Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.geometry.vectors import cross
from dcc_perception.recognition.appearance.colours import as_colours

_CROP_MARGIN, _CROP_PIXELS = 1.2, 3
_SIDE, _MARGIN = 112, 1.4
_LARGEST_PHOTO = 2048
_MOST_POINTS = 8000
_ONE_VIEW = 0.75  # with more of its points in front than this, a scan has no far side
_BACKDROP = (200, 190, 180)
_HOLES = 0.12  # gaps up to twice this share of the object's size are painted over


def crop(image: Colours, rows: Ints) -> Image.Image:
    """A square around the pixels `rows` of the flattened `image`, `[height, width, 3]`."""
    y, x = np.divmod(rows, image.shape[1])
    strays = len(rows) // 500
    (left, right), (top, bottom) = (np.sort(each)[[strays, -1 - strays]].tolist() for each in (x, y))
    side = round(max(right - left, bottom - top) * _CROP_MARGIN) + 2 * _CROP_PIXELS
    left, top = (left + right + 1 - side) // 2, (top + bottom + 1 - side) // 2
    seen = image[max(top, 0) : top + side, max(left, 0) : left + side]
    return _squared(seen, side, (max(-left, 0), max(-top, 0)))


def photo(image: ArrayLike) -> Image.Image:
    """A caller's own crop of the object, `[height, width, 3]`."""
    pixels = np.asarray(image)
    if pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise DccError(f"image must be [height, width, 3], red first, not {list(pixels.shape)}")
    step = 1 + max(pixels.shape) // _LARGEST_PHOTO
    height, width, _ = (pixels := pixels[::step, ::step]).shape
    pixels, side = as_colours(pixels.reshape(-1, 3), height * width).reshape(pixels.shape), max(height, width)
    return _squared(pixels, side, ((side - width) // 2, (side - height) // 2))


def _squared(pixels: Colours, side: int, corner: tuple[int, int]) -> Image.Image:
    """Padded with the colour of its border."""
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    square = Image.new("RGB", (side, side), tuple(np.median(border, axis=0).astype(int).tolist()))
    square.paste(Image.fromarray(np.ascontiguousarray(pixels)), corner)
    return square


def painting(points: Floats, colours: Colours, up: Floats | None, viewpoint: Floats | None) -> Image.Image:
    """Coloured points as their camera saw them, on a plain backdrop, with the depth's holes painted over."""
    from scipy import ndimage  # A first answer without appearance should not wait for it.

    rows = np.random.default_rng(0).permutation(len(points))[:_MOST_POINTS]
    place, depth = _projected(points[rows].astype(float), up, viewpoint)
    low, high = np.quantile(place, (0.002, 0.998), axis=0)
    place = ((place - (low + high) / 2) / (max((high - low).max(), 1e-12) * _MARGIN) + 0.5) * _SIDE
    front = _in_front(place, depth)
    tree, paint = KDTree(place[front]), colours[rows[front]].astype(float)
    pitch = max(float(np.median(tree.query(tree.data[::4], k=[3])[0])), 0.7)

    distances, nearest = tree.query(np.indices((_SIDE, _SIDE)).reshape(2, -1).T + 0.5, k=min(4, len(paint)))
    distances, nearest = distances.reshape(_SIDE, _SIDE, -1), nearest.reshape(_SIDE, _SIDE, -1)
    weights = (distances + 0.3 * pitch) ** -3
    canvas = (paint[nearest] * weights[..., None]).sum(axis=2) / weights.sum(axis=2, keepdims=True)
    gap, reach = distances[..., 0], _HOLES * _SIDE / _MARGIN + pitch
    seen = gap < 0.8 * pitch
    canvas = np.where(seen[..., None], canvas, ndimage.gaussian_filter(canvas, (2 * pitch, 2 * pitch, 0)))
    inside = ndimage.binary_fill_holes(ndimage.distance_transform_edt(gap < reach) > reach - pitch / 2) | seen
    cover = (ndimage.gaussian_filter(inside.astype(float), pitch) * 2.2 - 0.6).clip(0, 1)
    cover = np.maximum(cover, 0.75 * seen)[..., None]
    return Image.fromarray((canvas * cover + np.array(_BACKDROP) * (1 - cover)).astype(np.uint8))


def _projected(points: Floats, up: Floats | None, viewpoint: Floats | None) -> tuple[Floats, Floats]:
    """Each point's row and column, at any scale, and its depth."""
    centre = np.median(points, axis=0)
    offsets = points - centre
    size = max(float(np.quantile(np.abs(offsets), 0.99)), 1e-9)
    # A cloud that lies well away from its origin is most likely in its camera's frame.
    if viewpoint is None and 3 * size < centre[2] < 100 * size:
        viewpoint = np.zeros(3)
    up = np.array([0.0, -1, 0]) if up is None else up / np.sqrt(up @ up)
    if viewpoint is None or np.linalg.norm(viewpoint - centre) < size:
        thinnest = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
        viewpoint = centre + 8 * size * (np.copysign(1, thinnest @ up) * thinnest + 0.5 * up)
    forward = (centre - viewpoint) / np.linalg.norm(centre - viewpoint)
    right = cross(forward, up if abs(forward @ up) < 0.999 else np.roll(up, 1) * (1, -1, 1))
    right /= np.linalg.norm(right)
    seen = (points - viewpoint) @ np.array([cross(forward, right), right, forward]).T
    return seen[:, :2] / seen[:, 2:].clip(size / 10), seen[:, 2] / size


def _in_front(place: Floats, depth: Floats) -> Ints:
    """A fused scan has a far side, which must not show through."""
    cell = max(2.0, 2.5 * _SIDE / np.sqrt(len(place)))
    cells = (place.clip(0, _SIDE) // cell).astype(int) @ (_SIDE + 1, 1)
    nearest = np.full(cells.max() + 1, np.inf)
    np.minimum.at(nearest, cells, depth)
    front = depth < nearest[cells] + 0.5
    return np.flatnonzero(front | (front.mean() > _ONE_VIEW))
