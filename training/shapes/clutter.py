"""What a robot meets that has no class: lumps, gadgets, cables, hands and people."""

from collections.abc import Callable

import numpy as np

from training.shapes.fittings import ring, turned_post
from training.shapes.mesh import Mesh, cushion, cylinder, lathe, merge, smooth, tube
from training.shapes.shape import Dice, Shape


def clutter(dice: Dice) -> Shape:
    return {"lump": _lump, "cable": _cable, "hand": hand, "person": person}[
        dice.pick(lump=15, cable=1.3, hand=1.5, person=1.5)
    ](dice)


def _lump(dice: Dice) -> Shape:
    builders = {_round: 6, _lobed: 3, _pear: 1.5, _stick: 2, _bundle: 4, _gadget: 5, _toy: 2.5, _loop: 0.4}
    return _dented(dice, dice.choices(list(builders), list(builders.values()))[0])


def plain_lump(dice: Dice) -> Shape:
    """Without the gadgets and bent sticks, which come close to classes that are kept for measuring."""
    return _dented(dice, dice.choices([_round, _lobed, _pear, _bundle, _toy, _loop], [4, 2, 1, 4, 3, 1])[0])


def _dented(dice: Dice, build: Callable[[Dice], Mesh]) -> Shape:
    lump = build(dice)
    waves = dice.numpy().normal(size=(3, 3)) * 4
    dents = np.sin(lump.vertices @ waves) * dice.choice([0.01, dice(0, 0.07)])
    size = dice.log(0.035, 0.12) if dice.chance(0.75) else dice.log(0.1, 0.22)
    if build in (_bundle, _toy) and dice.chance(0.5):
        size = dice.log(0.12, 0.5)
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


def _bundle(dice: Dice) -> Mesh:
    """Anything soft or moulded, often higher at one end."""
    lump = cushion(2, dice.log(0.6, 2), dice(0.25, 1), dice(2, 3.6))
    x = lump.vertices[:, :1]
    return Mesh(lump.vertices * (1 + x * (0, dice(-0.25, 0.25), dice.choice([0, dice(0, 0.6)]))), lump.faces)


def _gadget(dice: Dice) -> Mesh:
    """A block with barrels, bosses or bars."""
    height = dice(0.4, 0.9)
    pieces = [cushion(dice(1.1, 2.2), dice(0.35, 0.8), height, dice(2.5, 8))]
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


def _cable(dice: Dice) -> Shape:
    rng, steps = dice.numpy(), dice.randint(6, 16)
    headings = np.cumsum(rng.normal(dice.choice([0, dice(0.5, 1.4)]), dice(0.4, 1), steps))
    path = np.cumsum(np.c_[np.cos(headings), np.sin(headings)], axis=0) * dice.log(0.025, 0.08)
    heights = rng.random(steps) * dice.log(0.002, 0.04)
    return Shape().add("cable", tube(smooth(np.c_[path, heights], 1), dice.log(0.002, 0.009)))


def hand(dice: Dice) -> Shape:
    """Open or closing, about along x, on some of its forearm. The last vertex is the forearm's end."""
    curl, spread = dice(0, 75), dice(0, 14)
    limbs = [cushion(0.1, 0.085, 0.03, 3).at(0.05, 0, -0.015)]
    for place, length in zip((-1.5, -0.5, 0.5, 1.5, 2.4), (0.07, 0.09, 0.095, 0.085, 0.075), strict=True):
        bends = np.radians(np.arange(3) * (curl + dice(-15, 15)))
        joints = np.cumsum([(0, 0, 0), *np.c_[np.cos(bends), 0 * bends, -np.sin(bends)] * length / 3], axis=0)
        thumb = place > 2
        finger = tube(joints, 0.01).turned("z", dice(30, 70) if thumb else place * spread)
        limbs.append(finger.at(0.03 if thumb else 0.09, place * 0.018))
    forearm = tube([(0.01, 0, 0), (-dice.log(0.02, 0.35), 0, 0)], (0.024, dice(0.028, 0.042)), wide=1.2)
    whole = merge([*limbs, forearm.turned("y", dice(-25, 25))])
    return Shape().add("limb", whole.turned("x", dice.gauss(0, 60)).turned("y", dice.gauss(10, 30)))


def person(dice: Dice) -> Shape:
    """Standing or sitting, or only what shows above a desk."""
    girth, lap = dice(0.85, 1.3), dice.choice([dice(0, 15), dice(0, 15), dice(70, 95)])
    upper = [cushion(0.38 * girth, 0.23 * girth, 0.62, 3), cushion(0.16, 0.2, 0.25).at(y=-0.02, z=0.62)]
    legs = []
    for side in (-1, 1):
        arm = _jointed((0.3, 0.4), (dice(-20, 70), dice(0, 110)), (0.055, 0.042, 0.03))
        upper.append(arm.turned("y", -side * dice(0, 30)).at(side * 0.21 * girth, 0, 0.55))
        leg = _jointed((0.44, 0.46), (lap + dice(-15, 15), dice(-20, 10)), (0.09 * girth, 0.06, 0.045))
        legs.append(leg.at(side * 0.1, 0, 0.06))
    body, size = merge([merge(upper).turned("x", dice(-8, 30)), *legs * dice.chance(0.65)]), dice(0.7, 1.08)
    return Shape().add("limb", body.scaled(size, size, size))


def _jointed(lengths: tuple[float, ...], swings: tuple[float, ...], radii: tuple[float, ...]) -> Mesh:
    """Segments that hang from the origin, each swung forward by its angle."""
    angles = np.radians(swings)
    steps = np.c_[0 * angles, -np.sin(angles), -np.cos(angles)] * np.array(lengths)[:, None]
    return tube(np.cumsum([(0, 0, 0), *steps], axis=0), radii)
