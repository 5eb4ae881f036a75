"""Hats."""

import numpy as np
from numpy.typing import ArrayLike

from training.shapes.mesh import lathe, loft, smooth
from training.shapes.shape import Dice, Shape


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
