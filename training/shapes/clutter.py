"""What a robot meets that is no object to describe: cables, hands and people."""

import numpy as np

from training.shapes.mesh import Mesh, cushion, merge, smooth, tube
from training.shapes.shape import Dice, Shape


def clutter(dice: Dice) -> Shape:
    return dice.choices([_cable, hand, person], (1.3, 1.5, 1.5))[0](dice)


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
