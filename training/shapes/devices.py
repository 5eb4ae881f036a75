"""Displays, keyboards, laptops, clocks and headphones."""

import numpy as np

from training.shapes.fittings import board, pedestal, ring, spokes, stubs
from training.shapes.mesh import Mesh, arc, box, cushion, cylinder, lathe, merge, slab, smooth, tube
from training.shapes.shape import Dice, Shape


def _keys(dice: Dice, width: float, depth: float, rise: float) -> Mesh:
    columns, rows = dice.randint(10, 18), dice.randint(5, 6)
    key = box(width / columns * dice(0.75, 0.9), depth / rows * 0.82, rise)
    row = merge([key.at(x=(index + 0.5 - columns / 2) * width / columns) for index in range(columns)])
    return merge([row.at(y=(index + 0.5 - rows / 2) * depth / rows) for index in range(rows)])


def keyboard(dice: Dice) -> Shape:
    width = dice(0.28, 0.5)
    depth, thick = width * dice(0.27, 0.48), dice.log(0.005, 0.028)
    deck = box(width, depth, thick) if dice.chance(0.6) else slab(width, depth, thick, dice(5, 14))
    if dice.chance(0.8):
        used = dice(0.65, 0.92)
        keys = _keys(dice, width * 0.95, depth * used, dice(0.002, 0.01))
        deck += keys.at(y=depth * (0.92 - used) / 2, z=thick)
    slope = dice.choice([0, dice(0, 0.12)])
    deck.vertices[:, 2] += (deck.vertices[:, 1] + depth / 2) * slope * (deck.vertices[:, 2] > 0)
    return Shape().add("keyboard", deck)


def laptop(dice: Dice) -> Shape:
    width = dice(0.26, 0.42)
    depth, thick = width * dice(0.6, 0.82), dice(0.007, 0.03)
    deck = board(dice, width, depth, thick)
    if dice.chance(0.4):
        deck += _keys(dice, width * 0.85, depth * 0.45, 0.002).at(y=depth * 0.15, z=thick)
    screen = board(dice, width, dice(0.004, 0.014), depth * dice(0.88, 1.05))
    screen = screen.turned("x", -dice.triangular(-25, 55, 15)).at(y=depth / 2, z=thick * dice(0.5, 1))
    return Shape().add("keyboard", deck).add("screen", screen)


def display(dice: Dice) -> Shape:
    width = dice.log(0.34, 1.3)
    height, thick = width * dice(0.52, 0.88), width * dice.log(0.02, 0.2)
    screen = board(dice, width, thick, height)
    if dice.chance(0.4):
        bulge = width * (dice(0.4, 0.8) if dice.chance(0.2) else dice(0.03, 0.12))
        back = lathe([(dice(0.6, 1), 0), (dice(0.4, 0.7), 1), (0, 1)], power=dice(4, 14))
        screen += back.scaled(width / 2, height / 2, bulge).turned("x", -90).at(z=height / 2)
    shape = Shape().add("screen", screen.turned("x", -dice.choice([0, dice(-4, 14)])))
    if dice.chance(0.15):
        return shape
    lift, behind = height * dice.log(0.04, 0.45), thick * dice(0, 1.2)
    pole = slab(width * dice.log(0.05, 0.3), width * dice(0.03, 0.08), lift + height * 0.3, dice(2, 9))
    shape.add("pole", pole.at(y=behind, z=-lift))
    broad, deep = width * dice(0.3, 0.85), width * dice(0.2, 0.55)
    base = slab(broad, deep, width * dice.log(0.012, 0.08), dice.choice([2, 2, 4, 14]))
    if dice.chance(0.12):
        base = merge(spokes(3, deep * 0.7, 0.01, 0, width * 0.015)).turned("z", 90)
    return shape.add("base", base.at(y=behind / 2, z=-lift - width * 0.01))


def clock(dice: Dice) -> Shape:
    style = dice.pick(wall=4, alarm=2, mantel=2, tall=1)
    radius = dice(0.04, 0.07) if style == "alarm" else dice(0.08, 0.22)
    thick = radius * (dice(0.6, 1) if style == "alarm" else dice(0.12, 0.4))
    face = [(0, 0), (1, 0), (1, 1), (0.9, 1), (0.88, 0.6), (0, 0.6)]
    dial = lathe(face, dice.choice([2, 2, 2, 2, 10])).scaled(radius, radius, thick)
    for length in (0.5, 0.75):
        hand = box(radius * length, radius * 0.06, thick * 0.1).at(x=radius * length / 2, z=thick * 0.75)
        dial += hand.turned("z", dice(0, 360))
    shape = Shape().add("dial", dial.turned("x", 90))
    if style == "alarm":
        bell = cushion(radius * 0.8, radius * 0.8, radius * 0.45).at(y=-thick / 2, z=radius)
        shape.add("cap", *[bell.turned("y", angle) for angle in (-32, 32)] * dice.chance(0.6))
        feet = stubs(radius * 1.1, thick * 0.6, radius * 0.08, radius * 0.4)
        shape.add("foot", *(foot.at(y=-thick / 2, z=-radius * 0.75) for foot in feet))
    elif style != "wall":
        height = radius * (dice(6, 10) if style == "tall" else dice(2.3, 3.5))
        width, depth = radius * dice(2.2, 2.9), radius * dice(0.8, 1.6)
        bottom = radius * 1.2 - height
        shape.add("housing", board(dice, width, depth, height).at(y=depth / 2, z=bottom))
        base = pedestal(dice, width * 0.65, radius * 0.4).scaled(y=depth / width)
        shape.add("base", base.at(y=depth / 2, z=bottom - radius * 0.3))
    if style != "tall" and dice.chance(0.35):
        size = radius * dice(0.25, 0.5)
        shape.add("ring", ring(size, size, size * dice(0.12, 0.25)).at(z=radius * 1.1 + size))
    return shape


def earphone(dice: Dice) -> Shape:
    half, rise, droop = dice(0.06, 0.095), dice(0.075, 0.11), dice(0, 35)
    path = arc(half, rise, -droop, 180 + droop, power=dice(1.9, 2.7))
    band = tube(path, dice(0.002, 0.009), wide=dice(1.5, 4.5), power=dice(2, 5))
    radius, thick = dice(0.024, 0.055), dice(0.015, 0.048)
    cup = cushion(2 * radius, 2 * radius * dice(0.75, 1), thick, dice(2.1, 3))
    if dice.chance(0.6):
        cup += cylinder(radius * 0.75, thick * dice(0.2, 0.5), radius * 0.55).at(z=thick * 0.85)
    x, _, z = path[0]
    cup = cup.at(z=-thick * 0.8).turned("y", 90 + dice(0, 30)).at(x=x - 0.004, z=z - radius * 0.6)
    shape = Shape().add("headband", band).add("earcup", cup, cup.scaled(x=-1))
    if dice.chance(0.45):
        steps = [(dice(-0.05, 0.03), dice(-0.04, 0.04), -dice(0, 0.05)) for _ in range(4)]
        wire = np.cumsum([(x - thick / 2, 0, z - radius * 1.5), (0, 0, -0.02), *steps], axis=0)
        shape.add("cable", tube(smooth(wire), dice(0.0015, 0.004)))
    return shape
