"""Things that hold things. An open vessel is a `container`; a closed one is a `body`."""

import numpy as np

from training.shapes.fittings import arch, handle_on, hollow, lid, ring, side_handle, stubs
from training.shapes.mesh import Mesh, box, cushion, cylinder, lathe, merge, plate, smooth, tube
from training.shapes.shape import Dice, Shape


def mug(dice: Dice) -> Shape:
    radius = dice(0.034, 0.06)
    height = float(np.clip(radius * dice.triangular(1.4, 3.4, 2.3), 0.06, 0.15))
    radii = {
        "straight": (dice(0.85, 1), 1, 1, 1, 1),
        "tapered": tuple(np.linspace(dice(0.6, 0.9), 1, 5)),
        "barrel": (dice(0.6, 0.85), 1.02, 1.08, 1, dice(0.85, 1)),
        "cup": (dice(0.4, 0.65), dice(0.8, 1), 0.97, 1, dice(1, 1.08)),
        "waisted": (dice(0.9, 1.12), 0.98, dice(0.85, 0.95), 0.92, 1),
    }[dice.pick(straight=5, tapered=3, barrel=1.3, cup=2, waisted=1)]
    profile = smooth(np.c_[radii, (0, dice(0.04, 0.2), 0.5, 0.8, 1)] * (radius, height), 1)
    shape = Shape().add("container", hollow(profile, dice(0.002, 0.007)))
    low, high = height * dice(0.12, 0.38), height * dice(0.74, 0.92)
    shape.add("handle", handle_on(dice, profile, low, high, dice(0.02, 0.046)))
    if dice.chance(0.02):
        shape.add("lid", lid(dice, profile[-1, 0]).at(z=height))
    return shape


def bowl(dice: Dice) -> Shape:
    radius = dice.log(0.055, 0.16)
    height, bottom = radius * dice(0.42, 1.22), dice(0.25, 0.7)
    belly = dice(0.3, 1)
    knots = [(bottom, 0), (bottom + (1 - bottom) * belly, dice(0.1, 0.45)), (dice(0.92, 1), 0.88)]
    knots += [(dice(1.03, 1.15), 1)] if dice.chance(0.25) else [(dice(0.96, 1.02), 1)]
    profile = smooth(np.array(knots) * (radius, height))
    power = dice(3, 6) if dice.chance(0.07) else 2
    vessel = hollow(profile, radius * dice(0.02, 0.09), power)
    shape = Shape().add("container", vessel.scaled(y=dice(0.75, 1) if dice.chance(0.08) else 1))
    if dice.chance(0.25):
        rise = height * dice(0.05, 0.16)
        shape.add("foot", cylinder(bottom * radius, rise).at(z=-rise))
    return shape


def vase(dice: Dice) -> Shape:
    height = dice.log(0.13, 0.6)
    style = dice.pick(necked=7, urn=2, flared=1.5, pot=1.2, wavy=2)
    radius = height / 2 / (dice(0.75, 1.3) if style == "pot" else dice.log(0.95, 3.6))
    power = dice(4, 12) if dice.chance(0.1) else 2
    shoulder, throat = dice(0.45, 0.88), dice(0.2, 0.75)
    foot = dice(0.3, 0.75)
    knots = {
        "necked": [(foot, 0), (1.15, shoulder * dice(0.2, 0.7)), (dice(0.6, 1.1), shoulder * 0.85)],
        "urn": [(foot, 0), (dice(0.7, 1.1), 0.25), (1.1, dice(0.5, 0.8)), (dice(0.45, 1), 1)],
        "flared": [(dice(0.45, 0.9), 0), (dice(0.4, 0.9), 0.3), (dice(0.4, 0.8), 0.7), (1, 1)],
        "pot": [(foot, 0), (dice(0.9, 1.2), 0.4), (dice(0.8, 1.1), 0.85), (dice(0.6, 1), 1)],
        "wavy": [(dice(0.35, 1.15), z) for z in np.linspace(0, 1, dice.randint(5, 8))],
    }[style] + [(throat, shoulder)] * (style == "necked")
    profile = smooth(np.array(knots) * (radius, height), dice.choice([0, 1, 2, 2, 2]))
    wall = radius * dice(0.02, 0.09)
    shape = Shape().add("container", hollow(profile, wall, power))
    mouth = profile[-1, 0]
    if style == "necked":
        mouth = radius * min(1, throat * dice(0.9, 2.4))
        waist = (throat * radius * dice(0.7, 1), height * (1 + shoulder) / 2)
        neck = smooth([profile[-1], waist, (mouth, height)])
        shape.add("neck", hollow(neck, wall, power, floor=False))
        profile = np.concatenate([profile, neck])
        if dice.chance(0.12):
            handle = handle_on(dice, profile, height * 0.5, height * 0.88, radius * dice(0.3, 0.6))
            shape.add("handle", handle, handle.turned("z", 180))
    if dice.chance(0.35):
        rise, stem = height * dice.log(0.05, 0.5), profile[0, 0]
        flare = [(radius * dice(0.5, 1), -rise), (stem * dice(0.3, 0.9), -rise / 2), (stem, 0)]
        shape.add("foot", lathe([(0, -rise), *smooth(flare, 1)], power))
    if dice.chance(0.1):
        shape.add("plant", _plant(dice, height * dice(0.4, 1.1)).at(z=height * 0.9))
    elif dice.chance(0.06):
        shape.add("lid", lid(dice, mouth * 1.05, power).at(z=height))
    return shape


def _plant(dice: Dice, height: float) -> Mesh:
    leaves = []
    for _ in range(dice.randint(4, 10)):
        reach, rise = height * dice(0.1, 0.6), height * dice(0.5, 1)
        path = smooth([(0, 0, 0), (reach * 0.3, 0, rise * 0.8), (reach, 0, rise)], 1)
        radii = height * np.array([0.006, 0.012, 0.018, 0.003])
        leaves.append(tube(path, radii, wide=dice(1, 5)).turned("z", dice(0, 360)))
    return merge(leaves)


def _bin_liner(dice: Dice, lip: float, height: float, power: float) -> Mesh:
    """A bag, folded over the rim in rumples."""
    drop, flare = height * dice(0.1, 0.4), dice(1.02, 1.25)
    knots = [
        (lip * 0.8, height * 0.6),
        (lip * 0.95, height),
        (lip * 1.05, height),
        (lip * flare, height - drop),
    ]
    bag = lathe(smooth(knots, 1), power)
    rumples = np.sin(bag.vertices @ dice.numpy().normal(size=(3, 3)) * 4 / lip)
    return Mesh(bag.vertices + rumples * lip * dice(0.02, 0.1), bag.faces)


def trash_can(dice: Dice) -> Shape:
    height = dice.log(0.26, 1.1)
    radius, power = height / 2 / dice(1, 2.2), dice.choice([2, 2, dice(4, 14), dice(4, 14)])
    profile = [(radius * dice.choice([1, dice(0.68, 0.95)]), 0), (radius, height * 0.94)]
    lip = radius * dice(1, 1.08)
    profile += [(lip, height * 0.945), (lip, height)]
    shape = Shape().add("container", hollow(profile, radius * dice(0.01, 0.06), power))
    if dice.chance(0.25):
        shape.add("container", _bin_liner(dice, lip, height, power))
    elif dice.chance(0.6):
        cover = lid(dice, lip * 1.02, power)
        if dice.chance(0.25):
            cover = cover.turned("x", -dice(20, 100), about=(0, lip, 0))
        shape.add("lid", cover.at(z=height))
    if power > 2 and dice.chance(0.3):
        wheel = cylinder(height * 0.1, radius * 0.15).turned("y", 90).at(y=radius * 0.8)
        shape.add("wheel", *(wheel.at(x=x * radius, z=height * 0.08) for x in (-1, 0.85)))
    elif dice.chance(0.15):
        shape.add("foot", box(radius * 0.5, radius * 0.4, height * 0.03).at(y=-radius))
    if dice.chance(0.12):
        grip = arch(dice, radius * 0.6, radius * 0.2, 0.008).turned("x", 90)
        grip = grip.at(y=-radius, z=height * dice(0.75, 0.92))
        shape.add("handle", grip, grip.turned("z", 180))
    depth = dice(0.65, 1) if power > 2 else 1
    return shape.mapped(lambda mesh: mesh.scaled(y=depth))


def bottle(dice: Dice) -> Shape:
    style = dice.pick(drink=5, wine=3, flat=3.5, jar=1.2, tube=0.7, jug=1.2)
    height = dice(0.22, 0.34) if style == "wine" else dice(0.12, 0.32)
    slim, shoulder, slope, throat = {
        "drink": (dice(2.5, 4.2), dice(0.58, 0.82), dice(0.08, 0.28), dice(0.33, 0.6)),
        "wine": (dice(3.2, 4.6), dice(0.48, 0.68), dice(0.06, 0.25), dice(0.3, 0.42)),
        "flat": (dice(1.7, 3.4), dice(0.55, 0.82), dice(0.05, 0.25), dice(0.25, 0.5)),
        "tube": (dice(2.6, 4.6), dice(0.72, 0.86), dice(0.02, 0.08), dice(0.6, 0.85)),
        "jar": (dice(1.6, 3), dice(0.7, 0.84), dice(0.03, 0.1), dice(0.5, 0.75)),
        "jug": (dice(1.4, 2.3), dice(0.45, 0.7), dice(0.15, 0.3), dice(0.22, 0.4)),
    }[style]
    radius, collar = height / slim / 2, min(shoulder + slope, 0.92)
    waist = dice(0.78, 1.06) if dice.chance(0.35) else 1
    knots = [(dice(0.75, 1), 0), (1, 0.02), (1, 0.15), (waist, shoulder * dice(0.5, 0.7))]
    knots += [(1, shoulder * 0.9), (1, shoulder), (dice(throat, 0.9), (shoulder + collar * 2) / 3)]
    profile = smooth(np.array([*knots, (throat, collar)]) * (radius, height), 1)
    flat = style == "flat" or (style == "jug" and dice.chance(0.5))
    body = lathe([(0, 0), *profile], dice(2, 7) if flat else 2)
    if flat:
        narrow = np.interp(body.vertices[:, 2] / height, (shoulder, collar), (dice(0.45, 0.8), 1))
        body.vertices[:, 1] *= narrow
    tip = throat * radius * dice(0.8, 1)
    cap = min(height * dice(0.05, 0.14), height * (0.98 - collar)) if dice.chance(0.85) else 0
    shape = Shape().add("body", body).add("neck", lathe([profile[-1], (tip, height - cap)]))
    if cap:
        wide = tip * dice(1.02, 1.25)
        closure = cylinder(wide, cap, wide * dice.choice([1, 1, dice(0.3, 1)]))
        if style == "flat" and dice.chance(0.2):
            closure += box(radius * 1.3, tip * 1.4, cap * 0.8).at(x=-radius * 0.3, z=cap)
        shape.add("cap", closure.at(z=height - cap))
    if style == "jug":
        low, high = height * dice(0.25, 0.5), height * min(0.88, collar)
        shape.add("handle", handle_on(dice, profile, low, high, radius * dice(0.3, 0.7)))
    return shape


def can(dice: Dice) -> Shape:
    style = dice.pick(drink=4, food=4, tube=2, slim=1.3, flat=1, tin=0.6)
    radius, height = {
        "drink": (dice(0.026, 0.035), dice.triangular(0.085, 0.175, 0.115)),
        "food": (wide := dice(0.03, 0.07), wide * dice(1.9, 3.4)),
        "tube": (dice(0.032, 0.05), dice(0.15, 0.26)),
        "slim": (dice(0.024, 0.033), dice(0.125, 0.21)),
        "flat": (dice(0.035, 0.055), dice(0.03, 0.07)),
        "tin": (dice(0.04, 0.06), dice(0.05, 0.1)),
    }[style]
    end = radius * (dice(0.78, 0.92) if style in ("drink", "slim") else dice(0.98, 1.04))
    power, depth = (dice(4, 6), dice(0.55, 0.7)) if style == "tin" else (2, 1)
    chime, sunk = dice(0.004, 0.014), dice(0, 0.006)
    wall = [(end, 0), (radius, chime * 0.7), (radius, height - chime), (end, height)]
    # A camera sees through a tube's clear lid, down to what it holds.
    level = height - (dice(0.01, 0.06) if style == "tube" and dice.chance(0.4) else sunk)
    top = lathe([(end, height), (end * 0.93, level), (0, level)], power)
    bottom = lathe([(end, 0), (end * 0.9, sunk), (0, sunk)], power)
    shape = Shape().add("body", lathe(wall, power)).add("seal", top, bottom)
    return shape.mapped(lambda mesh: mesh.scaled(y=depth))


def _packet(dice: Dice, width: float, depth: float, height: float) -> Mesh:
    """Crisp, soft-edged, or bulging with its contents."""
    style = dice.pick(crisp=6, soft=2, bulging=2)
    if style == "crisp":
        return box(width, depth, height)
    if style == "soft":
        return cushion(width, depth, height, dice(10, 30))
    profile = [(0, 0), (1, 0), (dice(1, 1.08), dice(0.3, 0.6)), (1, 1), (0, 1)]
    return lathe(profile, dice(10, 30)).scaled(width / 2, depth / 2, height)


def _drink_carton(dice: Dice) -> Mesh:
    """A brick or a gable top, perhaps with its cap."""
    width = dice(0.045, 0.1)
    depth, height = width * dice(0.58, 1), min(width * dice(1.3, 3.6), 0.26)
    carton = _packet(dice, width, depth, height)
    if dice.chance(0.4):
        gable = plate([(-depth / 2, 0), (depth / 2, 0), (0, depth * dice(0.25, 0.6))], width)
        carton += gable.turned("x", 90).turned("z", 90).at(-width / 2, 0, height)
    return (
        carton + cylinder(0.014, 0.015).at(width * 0.2, -depth * 0.15, height) if dice.chance(0.4) else carton
    )


def book(dice: Dice) -> Shape:
    """Closed, in soft or hard covers, or lying open."""
    length = dice(0.17, 0.31)
    broad, thick = length * dice(0.6, 0.83), dice.log(0.009, 0.055)
    style = dice.pick(soft=5, hard=4, open=0.5)
    if style == "open":
        half = cushion(broad, length, thick / 2 + 0.004, 6).at(broad / 2).turned("y", -dice(0, 8))
        return Shape().add("pages", half + half.scaled(x=-1))
    block = box(length, broad, thick)
    if style == "hard":
        covers = [box(length + 0.008, broad + 0.005, 0.003).at(z=z) for z in (-0.002, thick - 0.001)]
        block = merge([block, *covers, cushion(length, thick * 0.6, thick, 4).at(y=broad / 2)])
    lifted = (block.vertices[:, 2] > thick / 2) * (block.vertices[:, 1] < 0)
    block.vertices[:, 2] += lifted * thick * dice.choice([0, dice(-0.2, 0.3)])
    return Shape().add("pages", block)


def carton(dice: Dice) -> Shape:
    if dice.chance(0.24):
        return Shape().add("case", _drink_carton(dice))
    if dice.chance(0.28):
        # Flat goods, which shape alone can hardly tell from a book.
        long = dice(0.12, 0.33)
        sides = [long, long * dice(0.5, 0.9)][:: dice.choice([1, -1])]
        return Shape().add("case", _packet(dice, sides[0], dice(0.027, 0.085), sides[1]))
    width = dice.log(0.06, 0.55)
    height = float(np.clip(width * dice.log(0.25, 2.3), 0.03, 0.45))
    depth = max(0.02, width * dice.log(0.17, 1))
    style = dice.pick(closed=18, lidded=2, flaps=1.5, hinged=1.5)
    if style == "closed":
        return Shape().add("case", _packet(dice, width, depth, height))
    tub = hollow([(1, 0), (1, height)], 0.01, power=30).scaled(width / 2, depth / 2)
    shape = Shape().add("case", tub)
    if style == "flaps":
        for turn, (long, short) in enumerate([(width, depth), (depth, width)] * 2):
            flap = box(long, depth / 2, 0.003).at(y=-depth / 4).turned("x", -dice(20, 220))
            shape.add("lid", flap.at(y=short / 2, z=height).turned("z", 90 * turn))
        return shape
    cover = box(width * 1.03, depth * 1.03, height * dice(0.03, 0.25))
    opening = dice(20, 130) if style == "hinged" else 0
    return shape.add("lid", cover.turned("x", -opening, (0, depth / 2, 0)).at(z=height * 0.95))


def bag(dice: Dice) -> Shape:
    width = dice(0.22, 0.55)
    height, depth = width * dice(0.35, 1.4), width * dice(0.15, 0.6)
    if dice.chance(0.3):
        pouch = hollow([(dice(0.8, 1), 0), (1, height)], 0.01, dice(3, 12))
        pouch = pouch.scaled(width / 2, depth / 2)
    else:
        pouch = cushion(width, depth, height, dice.log(2.8, 20))
    taper = pouch.vertices[:, 2:] / height * (dice(-0.1, 0.25), dice(0, 0.7), 0) * dice.chance(0.6)
    shape = Shape().add("pouch", Mesh(pouch.vertices * (1 - taper), pouch.faces))
    style = dice.pick(pair=4, single=3, strap=2, backpack=1)
    span, rise = width * dice(0.22, 0.65), width * dice.log(0.06, 0.65)
    if style == "strap":
        span, rise = width * 0.85, width * dice(0.4, 1.2)
    grip = arch(dice, span, rise, dice(0.004, 0.014)).at(z=height * 0.96)
    if style == "pair":
        shape.add("handle", grip.at(y=-depth * 0.25), grip.at(y=depth * 0.25))
    elif style == "backpack":
        strap = side_handle(dice, depth * 0.6, height * 0.75).turned("z", 90)
        shape.add("handle", *(strap.at(x * width, depth * 0.35, height * 0.1) for x in (-0.2, 0.2)))
    else:
        shape.add("handle", grip)
    if dice.chance(0.1):
        loop = ring(0.025, 0.025, 0.004)
        shape.add("ring", *(loop.at(x=side * width / 2, z=height) for side in (-1, 1)))
    if dice.chance(0.05):
        shape.add("wheel", *stubs(width * 0.8, depth * 0.6, 0.025, 0.045))
    return shape
