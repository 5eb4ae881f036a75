"""Cups, plates, pans, pots, pitchers and buckets."""

import numpy as np

from training.shapes.fittings import arch, handle_on, hollow, lid, side_handle, straight_handle
from training.shapes.mesh import Mesh, box, lathe, smooth
from training.shapes.shape import Dice, Shape


def cup(dice: Dice) -> Shape:
    """A tumbler, a beaker or a paper cup: it has no handle."""
    radius = dice(0.029, 0.052)
    height = float(np.clip(radius * dice.triangular(1.4, 3.8, 2.5), 0.055, 0.165))
    bottom = dice(0.58, 0.85) if dice.chance(0.7) else dice(0.85, 1)
    belly = (1 + bottom) / 2 + dice.choice([0, 0, dice(-0.06, 0.2)])
    profile = smooth(np.array([(bottom, 0), (belly, dice(0.3, 0.5)), (1, 0.93)]) * (radius, height), 1)
    lip = radius * dice.choice([1.01, dice(1.02, 1.12)])
    vessel = hollow([*profile, (lip, height * 0.94), (lip, height)], dice(0.001, 0.005))
    return Shape().add("container", vessel)


def plate(dice: Dice) -> Shape:
    radius = dice(0.07, 0.155)
    height, well = radius * dice(0.1, 0.3), dice(0.55, 0.85)
    ledge = (
        (well + dice(0.05, 0.14), dice(0.6, 0.85)) if dice.chance(0.5) else ((1 + well) / 2, dice(0.25, 0.5))
    )
    profile = np.array([(0, 0), (well, 0), ledge, (1, 1)]) * (radius, height)
    dish = lathe([*profile, *(profile[::-1] + (0, dice(0.002, 0.007)))], dice.choice([2] * 5 + [dice(4, 14)]))
    return Shape().add("dish", dish.scaled(y=dice(0.68, 1) if dice.chance(0.1) else 1))


def long_handle(dice: Dice, length: float) -> Mesh:
    """A pan's, from the origin towards +x."""
    grip = straight_handle(dice, length, length * dice(0.05, 0.09)).scaled(x=-1, z=dice(0.35, 0.9))
    along = grip.vertices[:, 0] / length
    grip.vertices[:, 2] += length * along * (dice(0, 0.45) - dice(0, 0.2) * along)
    return grip


def _cooking_vessel(dice: Dice, radius: float, height: float, bottom: float) -> Shape:
    knots = [(bottom * 0.9, 0), (bottom + (1 - bottom) * dice(0.3, 1), dice(0.1, 0.4)), (1, 0.95)]
    profile = [*smooth(np.array(knots) * (radius, height), 1), (radius * dice(1, 1.07), height)]
    return Shape().add("container", hollow(profile, dice(0.002, 0.006)))


def pan(dice: Dice) -> Shape:
    frying = dice.chance(0.55)
    radius = dice(0.08, 0.16) if frying else dice(0.06, 0.11)
    height = radius * (dice(0.25, 0.55) if frying else dice(0.7, 1.25))
    shape = _cooking_vessel(dice, radius, height, dice(0.65, 0.95) if frying else dice(0.85, 1))
    shape.add("handle", long_handle(dice, dice(0.1, 0.2)).at(radius * 0.98, 0, height * dice(0.7, 0.92)))
    return shape.add("lid", *[lid(dice, radius).at(z=height)] * dice.chance(0.15))


def pot(dice: Dice) -> Shape:
    radius = dice(0.08, 0.16)
    height = radius * dice(0.7, 1.7)
    shape = _cooking_vessel(dice, radius, height, dice(0.8, 1))
    span = radius * dice(0.5, 0.85)
    ear = side_handle(dice, dice(0.025, 0.055), span).at(z=-span / 2).turned("x", 90)
    if dice.chance(0.25):
        ear = box(dice(0.05, 0.08), span, dice(0.008, 0.018))
    ear = ear.turned("y", -dice.choice([0, dice(0, 40)])).at(radius * 0.95, 0, height * dice(0.72, 0.92))
    shape.add("handle", ear, ear.scaled(x=-1))
    return shape.add("lid", *[lid(dice, radius * 1.02).at(z=height)] * dice.chance(0.55))


def pitcher(dice: Dice) -> Shape:
    height = dice(0.155, 0.3)
    radius = height / 2 / dice(1.25, 2.2)
    radii = {
        "straight": (dice(0.75, 1), 0.95, 0.97, 1, 1),
        "bellied": (dice(0.55, 0.8), 1.1, dice(0.8, 1.05), dice(0.45, 0.7), dice(0.65, 0.85)),
        "conical": tuple(np.linspace(1, dice(0.6, 0.9), 5)),
    }[dice.pick(straight=4, bellied=4, conical=2)]
    profile = smooth(np.c_[radii, (0, 0.2, 0.5, 0.8, 1)] * (radius, height), 1)
    mouth, out = profile[-1, 0], radius * dice(0.15, 0.55)
    beak = lathe([(0.1, -out * dice(1, 2.5)), (0.6, -out * 0.5), (1, out * dice(0, 0.4))], sides=10)
    beak = beak.scaled(out + mouth * 0.1, mouth * dice(0.3, 0.5)).at(-mouth * 0.9, 0, height)
    shape = Shape().add("container", hollow(profile, dice(0.002, 0.006)))
    shape.add("spout", *[beak] * dice.chance(0.92))
    low, high = height * dice(0.15, 0.45), height * dice(0.8, 0.94)
    shape.add("handle", handle_on(dice, profile, low, high, dice(0.035, 0.065)))
    return shape.add("lid", *[lid(dice, mouth).at(z=height)] * dice.chance(0.2))


def bucket(dice: Dice) -> Shape:
    radius = dice(0.085, 0.18)
    height, lip = radius * dice(1.45, 2.4), radius * dice(1.01, 1.08)
    profile = [(radius * dice(0.65, 0.95), 0), (radius, height * 0.94), (lip, height * 0.945), (lip, height)]
    bail = arch(dice, 2.08 * lip, radius * dice(0.9, 1.35), dice.log(0.002, 0.008))
    bail = bail.turned("x", dice.choice([dice(-25, 25), dice(-25, 25), dice(80, 125)]))
    shape = Shape().add("container", hollow(profile, dice(0.002, 0.005)))
    shape.add("handle", bail.at(z=height * dice(0.86, 0.97)))
    return shape.add("lid", *[lid(dice, lip).scaled(z=0.4).at(z=height)] * dice.chance(0.08))
