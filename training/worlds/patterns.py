"""Patterns to paint with. One gives each texel's shares of four inks, and the painter picks the inks."""

import string
from collections.abc import Callable
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dcc_perception.arrays import Floats
from training.camera.sight import Noise
from training.shapes.shape import Dice

SIDE, INKS = 128, 4
_VARIANTS = 300


@cache
def pattern(style: str, variant: int) -> Floats:
    """`[SIDE * SIDE, INKS]`. Ink 0 is the ground."""
    return _STYLES[style](Dice(f"{style}/{variant}")).reshape(-1, INKS).astype(np.float16)


def draw_pattern(dice: Dice, style: str) -> Floats:
    return pattern(style, dice.randrange(_VARIANTS))


def _two_inks(share: Floats) -> Floats:
    share = share.clip(0, 1)
    return np.stack([1 - share, share, 0 * share, 0 * share], axis=-1)


def _mottled(dice: Dice) -> Floats:
    noise = Noise((SIDE, SIDE), dice)
    return _two_inks(
        0.4 + noise(dice.log(3, 20)) * dice(0, 0.2) + noise(dice.log(0.3, 1.5)) * dice.log(0.02, 0.5)
    )


def _grained(dice: Dice) -> Floats:
    """Wood, perhaps in planks."""
    rng, (rows, _) = dice.numpy(), np.indices((SIDE, SIDE))
    bent = (rows + Noise((SIDE, SIDE), dice)(dice(10, 25)) * dice(0, 2)).astype(int) % SIDE
    share = 0.4 + rng.normal(size=SIDE)[bent] * dice(0.05, 0.25) + rng.normal(size=SIDE)[bent // 5] * 0.1
    if dice.chance(0.5):
        plank = dice.choice([16, 32, 64])
        share += rng.normal(size=SIDE)[rows // plank] * dice(0, 0.25) + (rows % plank == 0)
    return _two_inks(share)


def _ruled(dice: Dice) -> Floats:
    """Tiles, stripes or checks."""
    pitch = dice.choice([8, 16, 32, 64, 128])
    rows, columns = np.indices((SIDE, SIDE)) % pitch < dice.choice([1, 1, 2, pitch / 2])
    return _two_inks(dice.choice([rows | columns, rows | columns, rows ^ columns, rows]) * dice(0.5, 1))


def _banded(dice: Dice) -> Floats:
    inks = np.zeros((SIDE, SIDE), int)
    for _ in range(dice.randint(1, 3)):
        start = dice.randrange(SIDE)
        inks[start : start + int(dice.log(4, 70))] = dice.randint(1, 3)
    return np.eye(INKS)[inks if dice.chance(0.6) else inks.T]


def _marked(dice: Dice) -> Floats:
    """A few scuffs, stains or marks on a plain ground."""
    return _drawn(dice, dice.randint(1, 6), (1.5, 9))


def _printed(dice: Dice) -> Floats:
    """Packaging: panels, emblems, lettering, and perhaps a picture."""
    shares = _drawn(dice, dice.randint(3, 16), (6, 75))
    if dice.chance(0.5):
        noise, scale = Noise((SIDE, SIDE), dice), dice.log(2, 9)
        picture = np.exp(2.5 * np.stack([noise(scale) for _ in range(INKS)], axis=-1))
        rows, columns = np.indices((SIDE, SIDE))
        inside = np.hypot(rows - dice(0, SIDE), columns - dice(0, SIDE)) < dice(25, 70)
        shares[inside] = (picture / picture.sum(axis=-1, keepdims=True))[inside]
    return shares


def _drawn(dice: Dice, count: int, sizes: tuple[float, float]) -> Floats:
    image = Image.new("L", (SIDE, SIDE))
    pen = ImageDraw.Draw(image)
    for size in sorted((dice.log(*sizes) for _ in range(count)), reverse=True):
        x, y, ink, high = dice(0, SIDE), dice(0, SIDE), dice.randrange(INKS), size * dice.log(0.2, 1)
        style = dice.pick(panel=2, band=size / 30, oval=2, words=4)
        if style == "words":
            lines = [
                "".join(dice.choices(string.ascii_letters, k=dice.randint(3, 10)))
                for _ in range(dice.randint(1, 3))
            ]
            pen.fontmode = "1"
            font = ImageFont.load_default(max(6, size * 0.55))
            pen.text(
                (x - size, y - size / 2), "\n".join(lines), ink, font, spacing=1, stroke_width=int(size / 30)
            )
        else:
            wide = SIDE if style == "band" else size * 0.7
            (pen.ellipse if style == "oval" else pen.rectangle)(
                (x - wide, y - high / 2, x + wide, y + high / 2), ink
            )
    return np.eye(INKS)[np.rot90(np.asarray(image).clip(0, INKS - 1), dice.choice([0, 2, 2, 1]))]


_STYLES: dict[str, Callable[[Dice], Floats]] = {
    "mottled": _mottled,
    "grained": _grained,
    "ruled": _ruled,
    "banded": _banded,
    "marked": _marked,
    "printed": _printed,
}
