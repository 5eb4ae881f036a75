"""Draws coloured clouds, with no display and no GPU."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.points import subsample, valid_rows
from dcc_perception.outputs.palette import colour_table

SIZE = 360
_LINE = 20
_MAX_DRAWN = 30_000
_GENTLE, _STEEP = 0.43, 2.2
_INK = (30, 35, 45)


def view_axes(points: Floats, up: Floats | None, viewpoint: Floats | None, rise: float = _GENTLE) -> Floats:
    """Rows: right, up and towards the eye. The eye is near the sensor, or else at the broad side."""
    principal = np.linalg.eigh(np.cov(points.T))[1]
    z = principal[:, 2] * np.sign(-principal[1, 2] or 1) if up is None else up / np.linalg.norm(up)
    guesses = ([] if viewpoint is None else [viewpoint - points.mean(axis=0)]) + list(principal.T)
    level = [guess - z * (guess @ z) for guess in guesses]
    front = next(v for v, guess in zip(level, guesses, strict=True) if v @ v > 0.3 * (guess @ guess))
    front /= np.linalg.norm(front)
    eye = 0.88 * front + 0.2 * np.cross(z, front) + rise * z
    eye /= np.linalg.norm(eye)
    right = np.cross(z, eye) / np.linalg.norm(np.cross(z, eye))
    return np.array([right, np.cross(eye, right), eye])


def draw_points(
    points: Floats,
    colours: NDArray[np.uint8],
    up: Floats | None,
    viewpoint: Floats | None,
    rise: float = _GENTLE,
    grippers: Sequence[Floats] = (),
) -> Image.Image:
    fine = 2 * SIZE
    pixels = np.full((fine, fine, 3), 255, np.uint8)
    rows = np.flatnonzero(valid_rows(points))
    rows, ends = subsample(rows, _MAX_DRAWN), np.empty((0, 2))
    if len(rows) > 2:
        drawn = points[rows].astype(float).clip(-1e9, 1e9)
        axes = view_axes(drawn, up, viewpoint, rise)
        seen, ends = drawn @ axes.T, np.reshape(grippers, (-1, 3)) @ axes.T
        framed = np.concatenate([np.percentile(seen, (0.1, 99.9), axis=0), ends])
        low, high = framed.min(axis=0), framed.max(axis=0)
        place, ends = (
            (each - (low + high) / 2)[:, :2] / max((high - low)[:2].max(), 1e-9) * (0.86, -0.86) + 0.5
            for each in (seen, ends)
        )
        shade = 0.6 + 0.4 * ((seen[:, 2] - low[2]) / max(high[2] - low[2], 1e-9)).clip(0, 1)
        order = np.argsort(seen[:, 2])
        radius = int(np.clip(fine / np.sqrt(len(rows)) / 2.2, 2, 7))
        dy, dx = np.nonzero(np.hypot(*np.mgrid[-radius : radius + 1, -radius : radius + 1]) <= radius)
        x, y = (place[order].clip(-1, 2) * fine).astype(int).T[..., None] - radius
        paint = (colours[rows] * shade[:, None])[order, None]
        pixels[(y + dy).clip(0, fine - 1), (x + dx).clip(0, fine - 1)] = paint
    image = Image.fromarray(pixels)
    for line in (ends * fine).reshape(-1, 4).tolist():
        ImageDraw.Draw(image).line(line, _INK, width=6)
    return image.reduce(2)


def panel(
    points: Floats,
    part_ids: Ints,
    part_names: Sequence[str],
    lines: Sequence[str],
    up: Floats | None = None,
    viewpoint: Floats | None = None,
    *,
    from_above: bool = False,
    colours: NDArray[np.uint8] | None = None,
    grippers: Sequence[Floats] = (),
) -> Image.Image:
    """An object coloured by part, over a title, more lines of text, and a key. `grippers` are outlines."""
    shown = [part for part in np.unique(part_ids) if part >= 0]
    colours = colour_table(part_names) if colours is None else colours
    image = Image.new("RGB", (SIZE, SIZE + _LINE * (len(lines) + 1 + -(-len(shown) // 3))), "white")
    rise = _STEEP if from_above else _GENTLE
    image.paste(draw_points(points, colours[part_ids], up, viewpoint, rise, grippers))
    pen, small = ImageDraw.Draw(image), ImageFont.load_default(14)
    for row, line in enumerate(lines):
        pen.text(
            (16, SIZE + row * _LINE - 6 * (row == 0)),
            line,
            _INK,
            small if row else ImageFont.load_default(20),
        )
    for slot, part in enumerate(shown):
        x = 16 + slot % 3 * 112
        y = SIZE + (len(lines) + slot // 3) * _LINE + 4
        pen.ellipse((x, y + 3, x + 12, y + 15), tuple(colours[part].tolist()))
        pen.text((x + 18, y), part_names[part], _INK, small)
    return image


def sheet(panels: Sequence[Image.Image], columns: int = 4) -> Image.Image:
    columns = min(columns, len(panels))
    height = max(image.height for image in panels)
    whole = Image.new("RGB", (columns * SIZE, -(-len(panels) // columns) * height), "white")
    for index, image in enumerate(panels):
        whole.paste(image, (index % columns * SIZE, index // columns * height))
    return whole
