"""Lamps and faucets."""

import numpy as np
from numpy.typing import ArrayLike

from training.shapes.fittings import pedestal, spokes, turned_post
from training.shapes.mesh import Mesh, arc, box, cushion, cylinder, lathe, merge, slab, smooth, tube
from training.shapes.shape import Dice, Shape


def _shade(dice: Dice, radius: float) -> Mesh:
    """Centred on the origin, with its bulb."""
    height = radius * dice.log(0.6, 2.8)
    style = dice.pick(cone=4, drum=3, dome=2.5, globe=1.3, bell=1, flat=1, lantern=1.5, turned=1.5)
    if style == "globe":
        return cushion(2 * radius, 2 * radius, height + radius).at(z=-(height + radius) / 2)
    if style == "flat":
        return slab(2 * radius, radius * dice(0.5, 2), radius * dice(0.1, 0.4), dice(2, 12))
    if style == "lantern":
        return cylinder(radius, height, radius * dice(0.7, 1.2), dice.choice([2, 14, 14])).at(z=-height / 2)
    profiles: dict[str, ArrayLike] = {
        "turned": smooth([(dice(0.25, 1), z) for z in np.linspace(0, 1, dice.randint(3, 5))], 1),
        "cone": [(1, 0), (dice(0.35, 0.85), 1)],
        "drum": [(1, 0), (1, 1)],
        "dome": smooth([(1, 0), (0.95, 0.45), (0.5, 0.8), (0.12, 0.85), (0.1, 1)], 1),
        "bell": smooth([(1, 0), (0.55, 0.4), (dice(0.2, 0.5), 1)]),
    }
    shade = lathe(profiles[style], dice.choice([2, 2, 2, 2, 14])).scaled(radius, radius, height)
    if dice.chance(0.5):
        shade += shade.scaled(0.95, 0.95)
    if dice.chance(0.5):
        shade += cushion(radius * 0.45, radius * 0.45, height * 0.5).at(z=height * 0.15)
    return shade.at(z=-height / 2)


def lamp(dice: Dice) -> Shape:
    style = dice.pick(table=5, floor=3, desk=3, pendant=3.5, wall=1, flush=0.4)
    radius = dice(0.04, 0.11) if style == "desk" else dice.triangular(0.045, 0.25, 0.16)
    shade, thin, shape = _shade(dice, radius), dice.log(0.004, 0.022), Shape()
    bottom, top = shade.vertices[:, 2].min(), shade.vertices[:, 2].max()
    if style == "flush":
        return shape.add("shade", shade.scaled(z=dice(-1, -0.4)))
    if style == "pendant":
        drop, arms = top + dice.log(0.12, 1.3), dice.choice([0, 0, 0, 0, 3, 5])
        hanger = tube([(0, 0, top * (not arms)), (0, 0, drop)], thin * 0.6)
        small = shade.scaled(0.45, 0.45, 0.55).at(x=radius * 1.5)
        shades = [small.turned("z", 360 * index / arms) for index in range(arms)] or [shade]
        shape.add("pole", merge([hanger, *spokes(arms, radius * 1.5, 0, 0, thin)]))
        canopy = pedestal(dice, dice(0.035, 0.08), dice(0.015, 0.05)).scaled(z=-1)
        return shape.add("shade", *shades).add("canopy", *[canopy.at(z=drop + 0.01)] * dice.chance(0.8))
    if style == "wall":
        reach = radius + dice(0.03, 0.2)
        path = smooth([(0, 0, bottom), (0, 0, bottom - 0.1), (0, reach, bottom - dice(0, 0.1))])
        mount = pedestal(dice, dice(0.04, 0.1), dice(0.015, 0.05)).turned("x", 90).at(*path[-1])
        return shape.add("shade", shade).add("pole", tube(path, thin)).add("base", mount)
    height = dice(1, 1.7) if style == "floor" else dice.triangular(0.06, 0.55, 0.3)
    base = pedestal(dice, dice(0.1, 0.2) if style == "floor" else dice(0.055, 0.12), dice.log(0.01, 0.06))
    if style == "desk" or (style == "floor" and dice.chance(0.25)):
        reach = height * dice(0.2, 0.9 if style == "desk" else 0.6)
        elbow = (height * dice(-0.35, 0.05), 0, height * dice(0.5, 0.9))
        path = np.array([(0, 0, 0), elbow, (reach * 0.6, 0, height * dice(0.95, 1.2)), (reach, 0, height)])
        pole = tube(smooth(path, dice.choice([0, 2])), thin)
        head = shade.at(z=-top).turned("y", -dice(0, 70)).at(reach, 0, height)
        return shape.add("shade", head).add("pole", pole).add("base", base)
    if style == "floor" and dice.chance(0.2):
        shade, bottom = shade.scaled(z=-1), -top
    shape.add("shade", shade.at(z=height - bottom))
    stem = dice.pick(rod=4, turned=3, urn=3 * (style == "table"), tripod=0.8)
    if stem == "tripod":
        return shape.add("leg", *spokes(3, radius * dice(0.8, 1.6), height, 0, thin))
    pole = cylinder(thin, height - bottom * 0.5)
    if stem != "rod":
        girth = radius * (dice(0.35, 0.9) if stem == "urn" else dice(0.12, 0.3))
        pole += turned_post(dice, girth, height * dice(0.7, 0.95), dice.choice([2, 2, 2, 10]))
    return shape.add("pole", pole).add("base", *[base] * (stem != "urn" or dice.chance(0.6)))


def _valve(dice: Dice, radius: float) -> Mesh:
    stem = radius * dice(1, 3)
    style = dice.pick(lever=4, cross=2, knob=2)
    if style == "lever":
        length = dice(0.05, 0.12)
        grip = box(radius * dice(0.5, 1.8), length, radius * dice(0.3, 0.6)).at(y=-length * 0.4)
        grip = grip.turned("x", -dice(0, 40))
    elif style == "cross":
        grip = merge(spokes(4, radius * 2.2, 0, 0, radius * 0.4))
    else:
        grip = cushion(radius * 2.6, radius * 2.6, radius * 1.8, 3)
    return cylinder(radius, stem, radius * dice(0.5, 1)) + grip.at(z=stem)


def faucet(dice: Dice) -> Shape:
    style = dice.pick(goose=4, mixer=4, low=2, wall=1)
    radius, reach, power = dice(0.008, 0.018), dice(0.09, 0.24), dice.choice([2, 2, 10])
    height = dice(0.14, 0.36) if style == "goose" else dice(0.06, 0.2)
    shape, trunk = Shape(), radius * dice(1.2, 2)
    if style == "mixer":
        start = height * dice(0.55, 0.9)
        path = np.array([(0, 0, start), (reach * 0.7, 0, start + reach * dice(-0.05, 0.35))])
        shape.add("pipe", tube(path, radius * 0.8, dice(1, 2), power).turned("z", -90))
        shape.add("pole", cylinder(trunk, height, power=power))
        shape.add("valve", _valve(dice, trunk * 0.8).turned("z", dice.choice([0, 0, 180])).at(z=height))
    else:
        bend = arc(reach / 2, reach * dice(0.15, 0.55), 180, dice(-20, 50), dice(2, 4))
        path = np.concatenate([[(0, 0, 0)], bend + (reach / 2, 0, height * 0.75)])
        if style == "wall":
            path = smooth([(0, 0, 0), (reach, 0, dice(0, 0.04)), (reach, 0, -0.04)])
        shape.add("pipe", tube(path, radius, power=power).turned("z", -90))
        valve, spread = _valve(dice, radius * 1.2), dice(0.05, 0.12)
        if style == "goose" and dice.chance(0.5):
            shape.add("pole", cylinder(trunk, height * 0.35))
            shape.add("valve", valve.turned("y", 90).at(z=height * 0.2))
        else:
            valve = valve.turned("x", 90) if style == "wall" else valve.turned("z", dice(0, 120))
            shape.add("valve", valve.at(x=spread), valve.at(x=spread).scaled(x=-1))
            if dice.chance(0.6):
                return shape.add("base", slab(spread * 2.6, 0.055, dice(0.006, 0.03), dice(3, 9)).at(z=-0.01))
    return shape.add("base", *[pedestal(dice, trunk * dice(1.2, 1.8), 0.012)] * dice.chance(0.6))
