"""Knives, scissors and hats."""

import numpy as np
from numpy.typing import ArrayLike

from training.shapes.fittings import ring
from training.shapes.mesh import Mesh, cushion, lathe, loft, smooth, tube
from training.shapes.shape import Dice, Shape


def _blade(dice: Dice, length: float, broad: float, thick: float) -> Mesh:
    """Flat in the xy plane, from x = 0 to its tip."""
    along = np.linspace(0, 1, 9)
    half = broad / 2 * (1 - along ** dice.log(1.5, 9))
    middle = (broad / 2 - half) * dice(0, 1) + along**2 * length * dice.choice([0, dice(-0.1, 0.1)])
    rings = np.zeros((len(along), 3, 3))
    rings[..., 0] = along[:, None] * length
    rings[..., 1] = middle[:, None] + half[:, None] * (-1, 1, 1)
    rings[..., 2] = np.array([0, -0.5, 0.5]) * thick
    return loft(rings)


def knife(dice: Dice) -> Shape:
    length = dice(0.17, 0.42)
    grip, broad = length * dice(0.22, 0.52), length * dice.log(0.05, 0.19)
    blade = _blade(dice, length - grip, broad, dice.log(0.0015, 0.009))
    girth = min(broad * dice(0.3, 0.68), length * 0.07)
    offset, bow = (broad / 2 - girth) * dice(0, 1), dice.choice([0, dice(-0.12, 0.05)]) * grip
    path = [(-grip * t, offset + bow * t**2, 0) for t in np.linspace(0, 1, 6)]
    handle = tube(path, [girth * dice(0.85, 1.2) for _ in path], power=dice(2, 5))
    shape = Shape().add("blade", blade).add("handle", handle.scaled(z=dice(0.25, 1)))
    if dice.chance(0.45):
        thick = girth * dice(0.8, 2.2)
        guard = cushion(length * dice(0.012, 0.045), broad * dice(1.2, 2.6), thick, dice(2, 10))
        shape.add("guard", guard.at(y=broad * dice.choice([0, dice(-0.3, 0)]), z=-thick / 2))
    return shape


def scissors(dice: Dice) -> Shape:
    length = dice(0.12, 0.26)
    cut, opening = length * dice(0.4, 0.6), dice.choice([0, dice(0, 8), dice(5, 30)])
    shape, thick = Shape(), length * dice(0.012, 0.03)
    broad = length * dice(0.04, 0.09)
    for side in (1, -1):
        long, short = (length - cut) * dice(0.22, 0.4), length * dice(0.06, 0.1)
        centre = (cut - length + long, short + thick, 0)
        half = Shape().add("blade", _blade(dice, cut * 1.1, broad, 0.003).at(x=-cut * 0.1))
        half.add("ring", ring(long, short, thick).turned("x", 90).at(*centre))
        half.add("handle", tube([(-cut * 0.1, 0, 0), (centre[0] + long * 0.8, short * 0.6, 0)], thick))
        for part, mesh in half.pieces:
            shape.add(part, mesh.turned("z", -opening).scaled(y=side))
    return shape


def hat(dice: Dice) -> Shape:
    style = dice.pick(cap=6, brimmed=3, top=1, peaked=1, beanie=0.6)
    radius = dice(0.08, 0.105)
    height = radius * (dice(1.3, 2) if style in ("top", "beanie") else dice(0.85, 1.4))
    profiles: dict[str, ArrayLike] = {
        "top": [(1, 0), (dice(0.95, 1.15), 1), (0, 1)],
        "peaked": [(1, 0), (1, 0.35), (dice(1, 1.3), 0.65), (0, 0.8)],
        "brimmed": smooth([(1, 0), (dice(0.8, 1), 0.9), (0.5, 1), (0, dice(0.85, 1))]),
    }
    profile = profiles.get(style, smooth([(1, 0), (1, dice(0.4, 0.75)), (dice(0.45, 0.7), 1), (0, 1)]))
    shape = Shape().add("crown", lathe(profile).scaled(radius, radius, height))
    if style in ("cap", "peaked"):
        angles = np.linspace(-1, 1, 13) * dice(1, 1.35)
        inner = np.stack([np.sin(angles), -np.cos(angles), 0 * angles], axis=1) * radius
        reach = radius * dice(0.5, 1) * (1 - (angles / angles[-1]) ** 4)
        outer = inner - np.outer(reach, (0, 1, dice(-0.05, 0.4)))
        outer[:, 2] -= outer[:, 0] ** 2 / radius * dice(0, 0.4)
        shape.add("brim", loft(np.stack([inner, outer, outer - (0, 0, 0.004)], axis=1)))
    elif style != "beanie":
        brim = lathe([(1, 0), (dice(1.2, 2.1), dice(-0.35, 0.15))]).scaled(radius, radius, radius)
        brim += brim.at(z=dice.log(0.002, 0.02))
        brim.vertices[:, 2] += brim.vertices[:, 0] ** 2 / radius * dice.choice([0, dice(0, 0.15)])
        shape.add("brim", brim)
    oval = dice(1, 1.18)
    tilt = dice.choice([0, 0, dice(-18, 18)])
    return shape.mapped(lambda mesh: mesh.scaled(y=oval).turned("x", tilt))
