"""What a segmenter makes of an object's outline."""

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Mask
from training.camera.sight import Noise
from training.shapes.shape import Dice


def tight(outline: Mask, dice: Dice) -> Mask:
    style = dice.pick(exact=6, eroded=2, opened=1.2, ragged=2.8)
    if style == "exact":
        return outline
    trimmed = ndimage.binary_erosion(outline, iterations=dice.choice([1, 1, 2]))
    if style == "ragged":
        bites = Noise(outline.shape, dice)(dice(2, 4.5)) * dice.log(1, 6)
        trimmed = outline & (ndimage.distance_transform_cdt(outline) > bites + 1)
    if style == "opened":
        trimmed = ndimage.binary_dilation(trimmed, iterations=2) & outline
    return trimmed if trimmed.sum() > 0.55 * outline.sum() else outline


def loose(outline: Mask, detail: float, dice: Dice) -> Mask:
    """Drawn on the colour image: rounded, grown and shifted, so it spills onto what lies behind."""
    if dice.chance(0.3):
        outline = ndimage.binary_fill_holes(outline)
    outside = ndimage.distance_transform_edt(~outline)
    smooth = ndimage.gaussian_filter(outside, dice(0.4, 1.8), truncate=2)
    wobble = Noise(outline.shape, dice)(dice(3, 12)) * dice(0.1, 0.9)
    grown = smooth + wobble < 0.5 + dice.triangular(-0.1, 3, 0.3) * detail**0.5
    shift = [round(dice.gauss(0, 1.1 * detail**0.5)) for _ in range(2)]
    return np.roll(grown, shift, axis=(0, 1))


def hidden(outline: Mask, most: float, dice: Dice) -> Mask:
    """Up to the share `most` of the object, behind something else or beyond the image's edge."""
    rows, columns = np.indices(outline.shape)
    style = dice.pick(edge=4, neighbour=4, any=2)
    if style == "neighbour":
        across, down = dice(0, 1) * outline.shape[1], dice(0.7, 1.3) * outline.shape[0]
        power = dice.choice([2, 8, 8])
        field = -(np.abs((columns - across) * dice.log(0.5, 3)) ** power) - np.abs(rows - down) ** power
    else:
        angle = np.radians(
            dice.choice([0, 90, 180, 270, 270]) + dice.gauss(0, 10) if style == "edge" else dice(0, 360)
        )
        field = np.cos(angle) * columns + np.sin(angle) * rows
        field += Noise(outline.shape, dice)(6) * dice(0, 8) * (style == "any")
    return field > np.quantile(field[outline], 1 - dice.triangular(0.03, most, most / 5))


def window(outline: Mask, share: float, dice: Dice) -> Mask:
    """A square, a disc or a blot over about that share of the outline."""
    rows, columns = np.indices(outline.shape)
    middle = np.argwhere(outline)
    down, across = (middle[dice.randrange(len(middle))] + middle.mean(axis=0) * (share > 0.3)) / (
        1 + (share > 0.3)
    )
    angle, stretch = (
        dice.choice([0, 0, dice(0, np.pi)]),
        dice.choice([1, dice.log(0.5, 2), dice.log(0.2, 5), dice.log(0.12, 8)]),
    )
    x = (columns - across) * np.cos(angle) + (rows - down) * np.sin(angle)
    y = (rows - down) * np.cos(angle) - (columns - across) * np.sin(angle)
    x, y = np.abs(x) * stretch, np.abs(y)
    field = np.maximum(x, y) if dice.chance(0.5) else np.hypot(x, y)
    if dice.chance(0.35):
        field = field * np.exp(Noise(outline.shape, dice)(dice(4, 12)) * dice(0.05, 0.4))
    return outline & (field <= np.quantile(field[outline], share))
