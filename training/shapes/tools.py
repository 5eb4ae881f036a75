"""Cutlery and hand tools. The working end lies towards +x, and the handle towards -x."""

import numpy as np
from numpy.typing import ArrayLike

from training.shapes.fittings import ring, straight_handle
from training.shapes.mesh import Mesh, box, cushion, lathe, loft, merge, smooth, tube
from training.shapes.shape import Dice, Shape

_PITCHES = np.arange(-30, 31, 1.5)


def lying(dice: Dice, shape: Shape, flipped: float = 0.3) -> Shape:
    """At rest on a table, which is where its middle is lowest."""
    if dice.chance(flipped):
        shape = shape.mapped(lambda mesh: mesh.turned("x", 180))
    x, _, z = shape.vertices.T
    angles = np.radians(_PITCHES)[:, None]
    heights = (z - z.mean()) * np.cos(angles) - (x - (x.min() + x.max()) / 2) * np.sin(angles)
    pitch = float(_PITCHES[heights.min(axis=1).argmax()])
    return shape.mapped(lambda mesh: mesh.turned("y", pitch))


def _sheet(length: float, half_widths: ArrayLike, thick: float, bow: float = 0, dish: float = 0) -> Mesh:
    """Thin metal from x = 0. It sags by `bow` along its length, and by `dish` across."""
    half = np.asarray(half_widths, dtype=float)[:, None]
    along = np.linspace(0, 1, len(half))[:, None]
    across = np.array([-1, -0.6, 0, 0.6, 1, 1, 0.6, 0, -0.6, -1])
    z = -bow * 4 * along * (1 - along) - dish * (1 - across**2) * half / half.max()
    z = z + np.repeat([thick / 2, -thick / 2], 5)
    return loft(np.stack(np.broadcast_arrays(along * length, half * across, z), axis=-1))


def blade(dice: Dice, length: float, broad: float, thick: float, bluntest: float = 9) -> Mesh:
    """Flat in the xy plane, from x = 0 to its tip."""
    along = np.linspace(0, 1, 12) ** 0.75
    half = broad / 2 * (1 - along ** dice.log(1.5, bluntest))
    middle = (broad / 2 - half) * dice(0, 1) + along**2 * length * dice.choice([0, dice(-0.1, 0.1)])
    rings = np.zeros((len(along), 3, 3))
    rings[..., 0] = along[:, None] * length
    rings[..., 1] = middle[:, None] + half[:, None] * (-1, 1, 1)
    rings[..., 2] = np.array([0, -0.5, 0.5]) * thick
    return loft(rings)


def scoop(dice: Dice, length: float, broad: float, deep: float) -> Mesh:
    along = np.linspace(-1, 1, 11)
    half = broad / 2 * (1 - np.abs(along) ** dice(1.9, 2.8)) ** 0.5 * (1 - dice(-0.12, 0.25) * along)
    half[0] = broad * 0.08
    return _sheet(length, half, length * dice.log(0.02, 0.07), deep * dice(0, 0.25), deep)


def tines(dice: Dice, length: float, broad: float, count: int) -> Mesh:
    root, thick = length * dice(0.3, 0.45), length * dice(0.025, 0.06)
    palm = _sheet(root, np.array([0.25, 0.55, 0.9, 1, 1]) * broad / 2, thick)
    prong = _sheet(length - root, np.linspace(1, 0.3, 5) * broad / count * dice(0.25, 0.36), thick)
    places = np.linspace(-1, 1, count) * broad / 2 * (1 - 0.6 / count)
    fork = merge([palm, *(prong.at(root, y) for y in places)])
    along = fork.vertices[:, 0] / length
    fork.vertices[:, 2] -= length * dice(0.05, 0.2) * 4 * along * (1 - along)
    return fork


def paddle(dice: Dice, length: float, broad: float) -> Mesh:
    heel, thick = dice(0.45, 1), dice.log(0.0015, 0.008)
    half = np.array([dice(0.15, heel), *np.linspace(heel, 1, 6), dice(0.75, 1)]) * broad / 2
    if dice.chance(0.3):
        slats = dice.randint(3, 5)
        strip = _sheet(length, half / slats * dice(0.6, 0.8), thick)
        ends = [box(length * 0.2, broad * w, thick).at(x * length) for x, w in ((0.12, heel), (0.9, 1))]
        return merge([*ends, *(strip.at(y=y * broad) for y in np.linspace(-0.4, 0.4, slats) * heel**0.5)])
    flat = _sheet(length, half, thick, length * dice.choice([0, dice(0, 0.08)]), broad * dice(0, 0.04))
    flat.vertices[:, 0] += flat.vertices[:, :2].prod(axis=1) / length * dice.choice([0, dice(-0.4, 0.4)])
    return flat


def head(dice: Dice, length: float) -> Mesh:
    """A hammer's, along y and centred on the origin."""
    style, radius = dice.pick(claw=4, peen=2, mallet=3, block=1.5), length * dice(0.1, 0.15)
    if style == "mallet":
        fat, end = length * dice(0.2, 0.36), dice(0.8, 1)
        profile = [(0, -0.5), (end, -0.5), (1, -0.3), (1, 0.3), (end, 0.5), (0, 0.5)]
        return lathe(profile, dice.choice([2, 2, 6]), 12).scaled(fat, fat, length).turned("x", 90)
    if style == "block":
        side = length * dice(0.22, 0.45)
        return cushion(side, length, side, dice(4, 12)).at(z=-side / 2)
    face = tube(
        [(0, -y * length, 0) for y in (0, 0.15, 0.3, 0.35, 0.5)], radius * np.array([1, 1, 0.7, 1.1, 1.1])
    )
    curl = length * dice(0.12, 0.35) * (style == "claw")
    path = [(-curl * t**2, t * length / 2, 0) for t in np.linspace(0, 1, 5)]
    radii = np.linspace(1, 0.2, 5) if curl or dice.chance(0.5) else np.array([1, 1, 0.6, 1, 0.5])
    return face + tube(path, radii * radius, power=dice(2, 6))


def _flat_handle(dice: Dice, length: float, neck: float, broad: float, thick: float) -> Mesh:
    """Stamped or moulded: narrow at the neck, and wider where it is held."""
    swell = np.interp(
        np.linspace(0, 1, 9), (0, dice(0.1, 0.5), dice(0.6, 0.9), 1), (neck, neck, broad, broad)
    )
    half = swell / 2 * (1, 1, 1, 1, 1, 1, 1, 1, dice(0.5, 1))
    return _sheet(length, half, thick, -length * dice.choice([0, dice(0, 0.07)])).scaled(x=-1)


def _utensil_handle(dice: Dice, length: float, rise: float) -> Mesh:
    """A kitchen utensil's, which climbs from the working end by `rise` degrees."""
    style = dice.pick(flat=3, rod=2, stalk=3)
    if style == "flat":
        handle = _flat_handle(dice, length, dice(0.01, 0.02), dice(0.018, 0.034), dice.log(0.003, 0.012))
    elif style == "rod":
        handle = straight_handle(dice, length, dice(0.005, 0.011))
    else:
        stalk = length * dice(0.3, 0.6)
        handle = _sheet(stalk, [dice(0.003, 0.01)] * 2, 0.004).scaled(x=-1)
        grip = straight_handle(dice, length - stalk, dice(0.009, 0.016)).scaled(z=dice(0.5, 1))
        handle += grip.at(-stalk)
    along = -handle.vertices[:, 0] / length
    handle.vertices[:, 2] += length * np.tan(np.radians(rise)) * along * (1 - dice(0, 0.6) * along)
    return handle


def _cutlery(dice: Dice, part: str, end: Mesh, grip: float) -> Shape:
    if dice.chance(0.8):
        handle = _flat_handle(dice, grip, dice(0.005, 0.009), dice(0.01, 0.022), dice.log(0.002, 0.005))
    else:
        handle = straight_handle(dice, grip, dice(0.005, 0.009)).scaled(z=dice(0.5, 1))
    return lying(dice, Shape().add(part, end).add("handle", handle.turned("y", dice(-8, 12))), 0.2)


def spoon(dice: Dice) -> Shape:
    style = dice.pick(table=5, serving=4, ladle=0.7)
    length = dice(0.115, 0.215) if style == "table" else dice(0.23, 0.38)
    bowl = length * dice(0.24, 0.38)
    broad = bowl * dice(0.55, 0.85)
    if style == "table":
        return _cutlery(dice, "scoop", scoop(dice, bowl, broad, broad * dice(0.12, 0.28)), length - bowl)
    deep, rise = broad * dice(0.1, 0.33), dice(0, 25)
    if style == "ladle":
        bowl = broad = dice(0.065, 0.1)
        deep, rise = broad * dice(0.3, 0.5), dice(20, 50)
    shape = Shape().add("scoop", scoop(dice, bowl, broad, deep))
    return lying(dice, shape.add("handle", _utensil_handle(dice, length - bowl, rise)))


def fork(dice: Dice) -> Shape:
    length = dice(0.14, 0.22)
    prongs = length * dice(0.28, 0.4)
    end = tines(dice, prongs, length * dice(0.11, 0.15), dice.choice([3, 4, 4, 4]))
    return _cutlery(dice, "tines", end, length - prongs)


def spatula(dice: Dice) -> Shape:
    length = dice(0.23, 0.38)
    flat = length * dice(0.24, 0.42)
    shape = Shape().add("paddle", paddle(dice, flat, float(np.clip(flat * dice(0.55, 1.1), 0.045, 0.11))))
    rise = dice.choice([dice(0, 10), dice(10, 40), dice(10, 40)])
    return lying(dice, shape.add("handle", _utensil_handle(dice, length - flat, rise)), 0.35)


def knife(dice: Dice) -> Shape:
    if dice.chance(0.3):
        length = dice(0.18, 0.25)
        grip, broad = length * dice(0.45, 0.6), dice(0.015, 0.025)
        handle = _flat_handle(dice, grip, broad * dice(0.4, 0.7), broad * dice(0.7, 1), dice(0.003, 0.012))
        return Shape().add("blade", blade(dice, length - grip, broad, 0.002, 25)).add("handle", handle)
    length = dice(0.17, 0.42)
    grip, broad = length * dice(0.25, 0.54), length * dice.log(0.05, 0.19)
    edge = blade(dice, length - grip, broad, dice.log(0.0015, 0.009), 14)
    girth = min(max(broad * dice(0.3, 0.68), 0.007), length * 0.07)
    offset, bow = (broad / 2 - girth) * dice(0, 1), dice.choice([0, dice(-0.12, 0.05)]) * grip
    path = [(-grip * t, offset + bow * t**2, 0) for t in np.linspace(0, 1, 6)]
    handle = tube(path, [girth * dice(0.85, 1.2) for _ in path], power=dice(2, 5))
    shape = Shape().add("blade", edge).add("handle", handle.scaled(z=dice(0.3, 1)))
    if dice.chance(0.35):
        thick = girth * dice(0.8, 2.2)
        guard = cushion(length * dice(0.012, 0.045), broad * dice(1.2, 2.6), thick, dice(2, 10))
        shape.add("guard", guard.at(y=broad * dice.choice([0, dice(-0.3, 0)]), z=-thick / 2))
    return lying(dice, shape) if dice.chance(0.6) else shape


def scissors(dice: Dice) -> Shape:
    length = dice(0.12, 0.26)
    cut, opening = length * dice(0.38, 0.6), dice.choice([0, 0, dice(0, 8), dice(5, 30)])
    shape, thick = Shape(), length * dice(0.012, 0.032)
    broad, bent = length * dice(0.04, 0.09), dice.choice([0, 0, dice(-18, 18)])
    for side in (1, -1):
        long, short = (length - cut) * dice(0.2, 0.4), length * dice(0.055, 0.1)
        centre = (cut - length + long, short + thick, 0)
        loop = ring(long, short, thick).turned("x", 90).at(*centre).turned("z", bent * side)
        shank = tube([(-cut * 0.1, 0, 0), (centre[0] + long * 0.8, short * 0.6, 0)], thick)
        half = Shape().add("blade", blade(dice, cut * 1.1, broad, 0.003).at(x=-cut * 0.1))
        for part, mesh in half.add("ring", loop).add("handle", shank.turned("z", bent * side)).pieces:
            shape.add(part, mesh.turned("z", -opening).scaled(y=side))
    return shape


def hammer(dice: Dice) -> Shape:
    length = dice.triangular(0.15, 0.4, 0.32)
    across, girth = length * dice(0.27, 0.48), min(length * dice(0.04, 0.06), 0.02)
    handle = straight_handle(dice, length, girth)
    if dice.chance(0.5):
        neck = length * dice(0.2, 0.5)
        handle = straight_handle(dice, length - neck, girth).at(-neck)
        handle += tube([(0, 0, 0), (-neck, 0, 0)], girth * dice(0.5, 0.8), power=dice(2, 5))
    return lying(dice, Shape().add("head", head(dice, across)).add("handle", handle.scaled(z=dice(0.7, 1))))


def screwdriver(dice: Dice) -> Shape:
    grip = dice(0.065, 0.125)
    reach, radius = grip * dice.log(0.6, 1.6), grip * dice(0.022, 0.042)
    shaft = tube([(x * reach, 0, 0) for x in (0, 0.9, 1)], radius * np.array([1, 1, 0.4]))
    girth = grip * dice(0.1, 0.18)
    knots = [(0, 0), (dice(0.5, 1), 0), (dice(0.7, 1), 0.12), (dice(0.5, 0.95), 0.28), (1.05, 0.6), (1, 0.95)]
    handle = lathe(smooth([*knots, (0, 1)], 1), dice(2, 3.5), 12).scaled(girth, girth, grip).turned("y", -90)
    return lying(dice, Shape().add("shaft", shaft).add("handle", handle))


def pen(dice: Dice) -> Shape:
    """A ballpoint, a pencil or a marker."""
    marker = dice.chance(0.45)
    length, radius = (
        (dice(0.115, 0.15), dice(0.007, 0.0115)) if marker else (dice(0.125, 0.18), dice(0.0038, 0.007))
    )
    capped = dice.chance(0.85 if marker else 0.35)
    cap, point = length * dice(0.22, 0.36) * capped, 1 if capped else 0.15
    body = length - cap
    profile = [(0, 0), (radius * dice(0.7, 1), 0), (radius, body * 0.1), (radius, body * dice(0.8, 0.92))]
    barrel = lathe([*profile, (radius * point, body), (0, body)], sides=10)
    if not marker and dice.chance(0.4):
        barrel += box(0.003, 0.004, 0.04).at(y=radius + 0.002, z=0.008)
    shape = Shape().add("barrel", barrel)
    if capped:
        wide = radius * dice(1, 1.2)
        shape.add("cap", lathe([(wide, 0), (wide * dice(0.6, 1), cap), (0, cap)], sides=10).at(z=body))
    return shape.mapped(lambda mesh: mesh.turned("y", 90))
