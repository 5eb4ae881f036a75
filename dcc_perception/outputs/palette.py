"""A fixed colour for every part name."""

from collections.abc import Sequence
from colorsys import hsv_to_rgb
from functools import cache
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

# Parts that share a colour never meet in a default class. What a robot grasps is warm.
_GROUPS = {
    "3b82f6": "container pouch cabinet housing tabletop seat mattress crown keyboard earcup",
    "14b8a6": "body dial pipe",
    "a16207": "case frame",
    "ef4444": "handle headband arm valve",
    "f97316": "ring neck brim headboard canopy",
    "facc15": "lid cap shade pillow guard control_panel apron",
    "22c55e": "door screen back plant blade",
    "a855f7": "leg seal cable wheel",
    "ec4899": "drawer pole stretcher",
    "06b6d4": "shelf",
    "6366f1": "base",
    "84cc16": "foot",
    "d6bfa0": "lump",
    "9ca3af": "background",
}
_FIXED = {part: tuple(bytes.fromhex(code)) for code, parts in _GROUPS.items() for part in parts.split()}


def part_colour(name: str) -> tuple[int, ...]:
    hue = crc32(name.encode()) / 2**32
    return _FIXED.get(name) or tuple(round(255 * value) for value in hsv_to_rgb(hue, 0.7, 0.9))


@cache
def _table(part_names: tuple[str, ...]) -> NDArray[np.uint8]:
    return np.array([part_colour(name) for name in (*part_names, "background")], dtype=np.uint8)


def colour_table(part_names: Sequence[str]) -> NDArray[np.uint8]:
    """RGB rows to index with `part_ids`. The last row, for -1, is grey."""
    return _table(tuple(part_names))


def packed(colours: NDArray[Any]) -> NDArray[np.float32]:
    """RGB rows as a cloud's `rgb` field."""
    rgb = colours.astype("<u4")
    return (rgb[:, 0] << 16 | rgb[:, 1] << 8 | rgb[:, 2]).view("<f4")


def distinct_colours(count: int) -> NDArray[np.uint8]:
    """For any list of names, whose own colours might clash."""
    shades = ((0.85, 0.95), (0.85, 0.55), (0.35, 0.95))
    colours = [hsv_to_rgb(row / count, *shades[row % len(shades)]) for row in range(count)]
    return (255 * np.array(colours)).round().astype(np.uint8)
