"""Produce, balls, toys, rags and gadgets: what a robot meets that has no class."""

import numpy as np

from training.shapes.fittings import ring, turned_post
from training.shapes.mesh import Mesh, cushion, cylinder, lathe, merge, smooth, tube
from training.shapes.shape import Dice, Shape


def clutter(dice: Dice) -> Shape:
    builders = {_round: 7, _lobed: 3, _pear: 1.5, _stick: 2, _rag: 1.2, _gadget: 2.5, _toy: 2.5, _loop: 0.4}
    build = dice.choices(list(builders), list(builders.values()))[0]
    lump = build(dice)
    waves = dice.numpy().normal(size=(3, 3)) * 4
    dents = np.sin(lump.vertices @ waves) * dice.choice([0.01, dice(0, 0.07)])
    size = dice.log(0.035, 0.13) if dice.chance(0.75) else dice.log(0.1, 0.25)
    return Shape().add("lump", Mesh((lump.vertices + dents) * size, lump.faces))


def _with_stalk(dice: Dice, fruit: Mesh, top: float) -> Mesh:
    if dice.chance(0.6):
        return fruit
    return fruit + tube([(0, 0, top * 0.8), (dice(-0.2, 0.2), 0, top + dice(0.1, 0.35))], dice(0.02, 0.09))


def _round(dice: Dice) -> Mesh:
    height = dice(0.75, 1.1)
    fruit = cushion(dice.choice([dice(1, 1.1), dice(1, 1.9)]), 1, height, dice(1.9, 2.6))
    return _with_stalk(dice, fruit, height)


def _lobed(dice: Dice) -> Mesh:
    """Apples, peppers and squashes: shoulders around a sunken top."""
    height, sunk, foot = dice(0.7, 1.4), dice(0.04, 0.22), dice(0.2, 0.45)
    knots = [(0, sunk / 2), (foot, -0.05), (dice(0.45, 0.56), 0.45), (0.54, 0.9), (0.25, 1.06), (0, 1 - sunk)]
    body = lathe(smooth(np.array(knots) * (1, height)))
    x, y, _ = body.vertices.T
    swell = 1 + dice(0, 0.12) * np.cos(dice.randint(3, 6) * np.arctan2(y, x))
    body.vertices[:, :2] *= swell[:, None]
    return _with_stalk(dice, body, height).turned("x", dice.choice([0, 0, dice(0, 180)]))


def _pear(dice: Dice) -> Mesh:
    tall = dice(1.1, 1.8)
    knots = [(0, 0), (0.55, 0), (0.55, 0.7), (dice(0.15, 0.35), 1), (dice(0.1, 0.25), tall), (0, tall)]
    return lathe(smooth(knots)).turned("x", dice.choice([0, 90, dice(80, 110)]))


def _stick(dice: Dice) -> Mesh:
    path = smooth([(-1, 0, 0), (0, dice(0, 0.9), 0), (1, 0, 0)])
    radii = np.interp(np.linspace(0, 1, len(path)), (0, 0.25, 0.75, 1), (dice(0.3, 1), 1, dice(0.6, 1), 0.4))
    return tube(path, radii * dice.log(0.08, 0.32))


def _rag(dice: Dice) -> Mesh:
    return cushion(2, dice(1, 2), dice(0.2, 0.7), dice(2.2, 4))


def _gadget(dice: Dice) -> Mesh:
    """A block with a barrel, a grip or a boss: a camera, a drill, a stapler."""
    height = dice(0.4, 0.9)
    pieces = [cushion(dice(1.1, 1.8), dice(0.35, 0.8), height, dice(3, 10))]
    barrel = turned_post(dice, dice(0.22, 0.42), dice(0.5, 1.2)).turned("x", 90)
    fittings = [
        barrel.at(x=dice(-0.3, 0.3), z=height / 2),
        cylinder(dice(0.12, 0.25), height + dice(0.1, 1)).at(x=dice(-0.5, 0.5)),
        cushion(dice(1, 1.8), 0.4, 0.3, 4).turned("y", dice(-35, 35)).at(z=height * dice(0.9, 1.6)),
    ]
    return merge(pieces + dice.sample(fittings, dice.randint(1, 3))).turned("x", dice.choice([0, 0, 90]))


def _toy(dice: Dice) -> Mesh:
    """A trunk with a head and limbs, or a bunch."""
    trunk = (dice(0.7, 1.6), dice(0.6, 1), dice(0.6, 1.4))
    pieces = [cushion(*trunk, dice(2, 3)).at(z=-trunk[2] / 2)]
    for _ in range(dice.randint(1, 6)):
        girth, length = dice.log(0.2, 0.8), dice(0.5, 1)
        limb = cushion(girth, girth, length).at(z=dice(0.15, 0.45))
        pieces.append(limb.turned("y", dice(0, 150)).turned("z", dice(0, 360)))
    return merge(pieces)


def _loop(dice: Dice) -> Mesh:
    return ring(0.6, 0.6, dice(0.1, 0.3)).turned("x", 90).scaled(z=dice(1, 1.8))
