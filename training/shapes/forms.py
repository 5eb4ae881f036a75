"""The words of the grammar of invented classes: generic pieces, each of which grows from the origin along z.

None is a likeness of any object. Their sizes are arbitrary, since the grammar scales them.
"""

import numpy as np

from dcc_perception.arrays import Floats
from training.shapes import fittings
from training.shapes.mesh import Mesh, box, cushion, cylinder, lathe, merge, plate, slab, smooth, tube
from training.shapes.shape import Dice


def _profile(dice: Dice, narrowest: float, most_knots: int = 4) -> Floats:
    """`(radius, z)`, both up to 1."""
    count = dice.randint(2, most_knots)
    levels = [0, *sorted(dice(0.1, 0.9) for _ in range(count - 2)), 1]
    radii = np.array([dice(narrowest, 1) for _ in levels])
    return np.c_[radii / radii.max(), levels]


def _section(dice: Dice) -> tuple[float, float]:
    """A superellipse's power, and its depth for a width of 1."""
    return dice.choice([(2, 1), (2, 1), (2, 1), (dice(2, 3), dice(0.5, 1)), (dice.log(3, 12), dice(0.45, 1))])


def _moulded(dice: Dice, mesh: Mesh, strength: float) -> Mesh:
    """Tapered, bent and rippled."""
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    half = (high - low) / 2
    points = (mesh.vertices - low) / half - 1
    along = int(half.argmax())
    tapers = [dice.choice([0, dice(-0.45, 0.45)]) * strength * (axis != along) for axis in range(3)]
    # A taper may leave one side flat, as a wedge has.
    anchors = np.array([dice.choice([0, 0, 1]) for _ in range(3)])
    moved = (points + (points + anchors) * points[:, along, None] * tapers) * half
    bend = dice.choice([0, 0, dice(0, 0.25), dice(0, 0.6)]) * strength
    moved[:, (along + dice.choice([1, 2])) % 3] += bend * half[along] * points[:, along] ** 2
    waves = dice.numpy().normal(size=(3, 3)) * dice(1, 3)
    moved += np.sin(points @ waves + dice(0, 7)) * half.min() * dice.choice([0, dice(0, 0.2)]) * strength
    return Mesh(moved - (0, 0, moved[:, 2].min()), mesh.faces)


def _dented(dice: Dice, mesh: Mesh, count: int) -> Mesh:
    points = mesh.vertices.copy()
    for _ in range(count):
        spot, middle = points[dice.randrange(len(points))], points.mean(axis=0)
        reach = np.sort(np.ptp(points, axis=0))[1] * dice(0.2, 0.5)
        nearness = np.exp(-(np.square((points - spot) / reach).sum(axis=1, keepdims=True) ** 1.5))
        shortest = np.ptp(points, axis=0).min()
        points += nearness * (spot - middle) / np.linalg.norm(spot - middle) * shortest * dice(-0.7, 0.6)
    return Mesh(points, mesh.faces)


def lump(dice: Dice) -> Mesh:
    style = dice.pick(ball=4, turned=3.5, loaf=3.5, limbed=1.5)
    if style == "ball":
        ball = cushion(1, dice(0.85, 1), dice.log(0.75, 1.35), dice(1.9, 2.6))
        return _moulded(dice, ball, dice.choice([0, 0.2, 0.4]))
    if style == "limbed":
        return _limbed(dice)
    if style == "turned":
        ends = [(0, dice(-0.12, 0.08))], [(0, dice(0.92, 1.12))]
        outline = smooth([*ends[0], *_profile(dice, 0.35), *ends[1]]) * (1, dice.log(1.4, 12))
        solid = lathe(outline, dice(1.9, 2.8), 16).scaled(y=dice.choice([1, dice(0.6, 1)]))
    else:
        solid = cushion(1, dice.log(0.25, 1), dice.log(0.14, 0.8), dice.log(2, 3.8))
        if dice.chance(0.5):
            solid.vertices[:, 2] = solid.vertices[:, 2].clip(min=solid.vertices[:, 2].max() * dice(0.1, 0.5))
    return _dented(dice, _moulded(dice, solid, 1), dice.choice([0, 0, 1, 2, 4]))


def _limbed(dice: Dice) -> Mesh:
    trunk = (dice(0.7, 2), dice(0.6, 1), dice(0.5, 1.4))
    pieces = [cushion(*trunk, dice(2, 3)).at(z=-trunk[2] / 2)]
    for _ in range(dice.randint(1, 5)):
        girth, length = dice.log(0.2, 0.9), dice(0.5, 1.1)
        limb = cushion(girth, girth, length).at(z=dice(0, 0.35))
        limb = limb.turned("y", dice(0, 130)).turned("z", dice(0, 360)).at(trunk[0] * dice(-0.3, 0.3))
        pieces += [limb, limb.scaled(y=-1)][: dice.choice([1, 2])]
    return merge(pieces).at(z=trunk[2] / 2)


def housing(dice: Dice) -> Mesh:
    """A block that is no plain carton: it is rounded, sloped, stepped or studded."""
    sides = np.array([1, dice.log(0.2, 1), dice.log(0.08, 1.4)])
    style = dice.pick(rounded=5, extruded=3, stacked=3, slab=2)
    if style == "extruded":
        count = dice.randint(2, 4)
        roof = [(x, dice(0.35, 1)) for x in np.linspace(dice(0.3, 0.5), -dice(0.3, 0.5), count)]
        outline = np.array([(-0.5, 0), (0.5, 0), *smooth(roof, dice.choice([0, 2]))]) * sides[::2]
        shell = plate(outline, sides[1]).turned("x", 90).at(y=sides[1] / 2)
    elif style == "slab":
        shell = slab(1, sides[1], sides[2], dice.log(3, 9))
    else:
        shell = _moulded(dice, _block(sides, dice.log(4, 12)), dice(0, 0.6))
    if style == "stacked":
        upper = _block(sides * [dice(0.3, 1), dice(0.4, 1), dice(0.4, 1)], dice.log(3, 12))
        upper = upper.turned("y", dice.choice([0, 0, dice(-30, 30)]))
        shell += upper.at(
            dice(-0.3, 0.3), sides[1] * dice.choice([0, dice(-0.5, 0.5)]), sides[2] * dice(0.4, 1)
        )
    return merge([shell, *(_stud(dice, sides) for _ in range(dice.choice([0, 1, 2, 3, 5])))])


def _block(sides: Floats, power: float) -> Mesh:
    return cushion(1, 1, 1, power).scaled(*sides)


def _stud(dice: Dice, sides: Floats) -> Mesh:
    """A boss, a rib or a button that reaches from a block's middle out through one face."""
    axis = dice.choice([0, 1, 1, 2, 2, 2])
    size = sides * [dice.log(0.1, 0.8) for _ in range(3)]
    size[axis] = sides[axis] + 2 * np.median(sides) * dice.log(0.03, 0.2)
    place = (sides - size) * [dice(-0.4, 0.4) for _ in range(3)]
    place[axis] = dice.choice([1, 1 if axis == 2 else -1]) * size[axis] / 4
    size[axis] /= 2
    return _block(size, dice.choice([3, 12])).at(*place).at(z=(sides[2] - size[2]) / 2)


def body(dice: Dice) -> Mesh:
    power, depth = _section(dice)
    outline = smooth(_profile(dice, 0.45), dice.choice([0, 2, 2])) * (1, dice.log(0.8, 5))
    dome = outline[-1, 1] + outline[-1, 0] * dice.choice([0, dice(0, 0.6)])
    top = [(outline[-1, 0] * 0.65, (outline[-1, 1] + 3 * dome) / 4), (0, dome)]
    return lathe([(0, 0), *outline, *top], power).scaled(y=depth)


def barrel(dice: Dice) -> Mesh:
    knots = _profile(dice, 0.55, 5)
    if dice.chance(0.4):
        knots = np.c_[np.repeat(knots[:-1, 0], 2), np.repeat(knots[:, 1], 2)[1:-1]]
    outline = smooth(knots, dice.choice([0, 1])) * (1, dice.log(3, 12))
    return lathe([(0, 0), *outline, (0, outline[-1, 1])], dice.choice([2, 2, dice(2, 5)]), 14)


def container(dice: Dice) -> Mesh:
    power, depth = _section(dice)
    knots = _profile(dice, 0.5)
    knots[0, 0] *= dice.choice([1, dice(0.2, 1)])
    outline = smooth(knots, dice.choice([0, 2, 2])) * (1, dice.log(0.45, 3.6))
    return fittings.hollow(outline, dice.log(0.03, 0.15), power).scaled(y=depth)


def grip(dice: Dice) -> Mesh:
    bow = dice.choice([0, 0, dice(0, 0.25)])
    levels = np.array([0, 0.12, 0.35, 0.6, 0.88, 1])
    radii = np.array([dice(0.6, 1.15), *(dice(0.8, 1.15) for _ in range(4)), dice(0.65, 1.15)])
    path = np.c_[bow * levels**2, 0 * levels, levels]
    thick, wide = dice.log(0.035, 0.17), dice.choice([1, 1, dice.log(0.25, 1.5)])
    return tube(path, radii * thick, wide, dice.choice([2, 2, dice(2, 6)]))


def loop(dice: Dice) -> Mesh:
    """It spans x, and its ends reach a little into its host."""
    if dice.chance(0.45):
        bow = fittings.side_handle(dice, dice(0.35, 0.8), 1).at(z=-0.5).turned("y", -90)
    else:
        bow = fittings.arch(dice, 1, dice.log(0.22, 0.8), dice.log(0.02, 0.1))
    return bow.at(z=-0.06)


def ring(dice: Dice) -> Mesh:
    return fittings.ring(dice(0.55, 1), 1, dice.log(0.07, 0.35)).at(z=1)


def pull(dice: Dice) -> Mesh:
    small = fittings.knob(0.016) if dice.chance(0.3) else fittings.pull(dice, dice(0.09, 0.3), upright=False)
    return small.turned("x", -90)


def rod(dice: Dice) -> Mesh:
    kink = dice.choice([0, 0, 0, dice(0, 0.4)])
    path = smooth([(0, 0, 0), (0, 0, dice(0.3, 0.7)), (kink, 0, 1)], 1)
    return tube(path, dice.log(0.012, 0.042), power=dice.choice([2, 2, 8]))


def post(dice: Dice) -> Mesh:
    waist = dice(0.3, 1)
    knots = [(dice(waist, 1), 0), (waist, dice(0.1, 0.4)), (waist * dice(0.8, 1.3), dice(0.6, 0.9))]
    outline = smooth([*knots, (dice(waist, 1), 1)], 1) * (dice.log(0.05, 0.25), 1)
    return lathe([*outline, (0, 1)], sides=10)


def plug(dice: Dice) -> Mesh:
    return cylinder(1, dice.log(0.6, 2.6), dice.choice([1, dice(0.5, 1.3)]))


def nozzle(dice: Dice) -> Mesh:
    path = smooth(
        [(0, 0, -0.05), (0, 0, dice(0.2, 0.6)), (dice(-0.5, 0.1), 0, 0.8), (dice(-0.6, 0.2), 0, 1)], 1
    )
    root = dice.log(0.04, 0.25)
    return tube(path, np.linspace(root, root * dice(0.35, 1), len(path)))


def knob(dice: Dice) -> Mesh:
    """A working end: a block, a drum, a disc or a fork of two horns."""
    style = dice.pick(block=3, drum=3, horns=2, moulded=2)
    if style == "drum":
        return cylinder(1, dice.log(0.5, 3), dice(0.6, 1.4))
    if style == "horns":
        horn = tube(smooth([(0, 0, 0), (dice(0.3, 0.7), 0, 0.3), (dice(0.1, 0.6), 0, 1)], 1), dice(0.1, 0.25))
        return (horn + horn.scaled(x=-1)).scaled(y=dice(0.5, 1.5))
    block = cushion(1, dice.log(0.15, 1), dice.log(0.25, 1.3), dice.log(2.2, 12))
    return _moulded(dice, block, float(style == "moulded"))


def cover(dice: Dice) -> Mesh:
    return fittings.lid(dice, 1, _section(dice)[0])


def stand(dice: Dice) -> Mesh:
    """Its narrow side meets its host."""
    rise = dice.log(0.08, 0.9)
    return fittings.pedestal(dice, 1, rise).scaled(y=dice.choice([1, dice(0.5, 1)]), z=-1).at(z=rise)


def panel(dice: Dice) -> Mesh:
    return box(1, dice(0.35, 1), dice.log(0.015, 0.07))


def buttons(dice: Dice) -> Mesh:
    across, down, rise = dice.randint(2, 5), dice.randint(1, 4), dice(0.1, 0.4)
    keys = [box(0.7, 0.7, 0.1 + rise).at(x + 0.5, y + 0.5) for x in range(across) for y in range(down)]
    return merge([box(across, down, 0.1), merge(keys).at(-across / 2, -down / 2)])


def disc(dice: Dice) -> Mesh:
    return cylinder(1, dice.log(0.2, 0.9))


def cord(dice: Dice) -> Mesh:
    steps = [(dice(-1, 1), dice(-1, 1), dice(0, 1)) for _ in range(3)]
    return tube(smooth(np.cumsum([(0, 0, 0), (0, 0, 0.6), *steps], axis=0), 1), dice(0.03, 0.07))
