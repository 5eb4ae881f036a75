"""Parts that many classes share."""

import numpy as np
from numpy.typing import ArrayLike

from dcc_perception.arrays import Floats
from training.shapes.mesh import Mesh, arc, box, corners, cushion, cylinder, lathe, merge, tube
from training.shapes.mesh import smooth as rounded
from training.shapes.shape import Dice


def side_handle(dice: Dice, reach: float, span: float, lean: float = 0) -> Mesh:
    """A loop towards +x, from z = 0 up to `span`, whose top end starts `lean` further out."""
    if dice.chance(0.6):
        path = arc(reach, span / 2, -90, 90, power=dice(1.9, 3.6)) + (0, 0, span / 2)
    else:
        ear = [(0, 0), (reach * dice(0.3, 1), span * dice(0, 0.3))]
        ear += [(reach * 1.1, span * dice(0.6, 0.9)), (reach * dice(0.5, 1), span * 1.1), (0, span)]
        path = rounded([(x, 0, z) for x, z in ear])
    path[:, 0] += lean * path[:, 2] / span
    return tube(path, span * dice(0.04, 0.1), wide=dice(1, 2.2), power=dice.choice([2, 2, 4]))


def arch(dice: Dice, span: float, rise: float, radius: float) -> Mesh:
    """A carrying handle over the x axis."""
    return tube(arc(span / 2, rise, 0, 180, power=dice(1.8, 4)), radius, wide=dice(1, 2.5))


def ring(x_radius: float, z_radius: float, thickness: float) -> Mesh:
    return tube(arc(x_radius, z_radius, 0, 360), thickness)


def pull(dice: Dice, length: float, *, upright: bool) -> Mesh:
    """A door or drawer handle on the plane y = 0, standing out towards -y."""
    reach, radius = dice(0.025, 0.055), dice(0.005, 0.014)
    style = dice.pick(bar=4, bow=3, lip=2)
    if style == "bar":
        posts = [tube([(x * length, 0, 0), (x * length, -reach, 0)], radius) for x in (-0.4, 0.4)]
        handle = merge([tube([(-length / 2, -reach, 0), (length / 2, -reach, 0)], radius), *posts])
    elif style == "bow":
        handle = arch(dice, length, reach, radius).turned("x", 90)
    else:
        handle = box(length, reach * 0.7, radius * 2.5).at(y=-reach * 0.35)
    return handle.turned("y", 90) if upright else handle


def knob(radius: float) -> Mesh:
    profile = [(0.4, 0), (0.4, 1), (1, 1.3), (0.9, 2), (0, 2.2)]
    return lathe(np.array(profile) * radius, sides=8).turned("x", 90)


def pedestal(dice: Dice, radius: float, height: float) -> Mesh:
    """A flat, domed or stepped base, round or square."""
    shoulder = dice.choice([1, dice(0.2, 0.9)])
    profile = [(0, 0), (1, 0), (1, dice(0.2, 0.6)), (shoulder, dice(0.6, 1)), (0, 1)]
    return lathe(profile, dice.choice([2, 2, 2, 12])).scaled(radius, radius, height)


def turned_post(dice: Dice, radius: float, height: float, power: float = 2) -> Mesh:
    """A baluster: a post whose radius swells and narrows."""
    knots = [(dice(0.3, 1.2), z) for z in np.linspace(0, 1, dice.randint(3, 7))]
    return lathe(rounded(knots, 1), power, sides=12).scaled(radius, radius, height)


def four_legs(dice: Dice, width: float, depth: float, height: float, thick: float) -> list[Mesh]:
    style = dice.pick(square=5, round=3, turned=1, curved=1)
    splay = dice(0, 0.25) * height if dice.chance(0.35) else 0
    radii = np.array([dice.choice([1, dice(0.5, 1)]), 1]) * thick / 2
    if style == "turned":
        post = turned_post(dice, thick * 0.7, height)
        return [post.at(x, y) for x, y in corners(width, depth)]
    legs = []
    for x, y in corners(width, depth):
        foot = (x + np.sign(x) * splay * 0.6, y + np.sign(y) * splay * 0.6, 0)
        if style == "curved":
            knees = [(x * 0.85, y * 0.85, height * 0.3), (x * 1.15, y * 1.15, height * 0.8)]
            legs.append(tube(rounded([foot, *knees, (x, y, height)], 1), thick / 2))
        else:
            legs.append(tube([foot, (x, y, height)], radii, power=12 if style == "square" else 2))
    return legs


def spokes(count: int, reach: float, hub: float, tip: float, radius: float) -> list[Mesh]:
    """Feet that spread from height `hub` on the z axis to height `tip`."""
    spoke = tube([(0, 0, hub), (reach, 0, tip)], radius)
    return [spoke.turned("z", 360 * index / count) for index in range(count)]


def stubs(width: float, depth: float, radius: float, height: float) -> list[Mesh]:
    """Four small feet hanging below z = 0."""
    return [cylinder(radius, height).at(x, y, -height) for x, y in corners(width, depth)]


def board(dice: Dice, width: float, depth: float, height: float) -> Mesh:
    """A sharp or softened block."""
    if dice.chance(0.6):
        return box(width, depth, height)
    return cushion(width, depth, height, power=dice(5, 14))


def open_shell(width: float, depth: float, height: float, wall: float, back: bool = True) -> Mesh:
    """Sides, top and bottom of a cupboard that opens towards -y."""
    walls = [box(wall, depth, height).at(x=side * (width - wall) / 2) for side in (-1, 1)]
    walls += [box(width, depth, wall).at(z=z) for z in (0, height - wall)]
    return merge(walls + [box(width, wall, height).at(y=(depth - wall) / 2)] * back)


def hollow(outside: ArrayLike, wall: float, power: float = 2, floor: bool = True) -> Mesh:
    """An open vessel with an outer `(radius, z)` profile, and a lining `wall` inside it."""
    outer = np.asarray(outside, dtype=float)
    inner = outer[::-1] - (wall, 0)
    inner[:, 0] = inner[:, 0].clip(min=1e-4)
    inner[:, 1] = inner[:, 1].clip(min=outer[0, 1] + wall)
    bottom, lining = [(0, outer[0, 1])] * floor, [(0, inner[-1, 1])] * floor
    return lathe([*bottom, *outer, *inner, *lining], power)


def _radius_at(profile: Floats, z: float) -> float:
    return float(np.interp(z, profile[:, 1], profile[:, 0]))


def handle_on(dice: Dice, profile: Floats, low: float, high: float, reach: float) -> Mesh:
    lower, upper = _radius_at(profile, low), _radius_at(profile, high)
    bulge = max(0, _radius_at(profile, (low + high) / 2) - (lower + upper) / 2)
    return side_handle(dice, reach + bulge, high - low, upper - lower).at(x=lower, z=low)


def lid(dice: Dice, radius: float, power: float = 2) -> Mesh:
    rim, dome = radius * dice(0.05, 0.25), radius * dice.choice([0.02, dice(0.1, 0.7)])
    profile = [(radius, 0), (radius, rim), (radius * 0.7, rim + dome * 0.7), (0, rim + dome)]
    cover = lathe(profile, power)
    if dice.chance(0.5):
        cover += knob(radius * dice(0.1, 0.18)).turned("x", -90).at(z=rim + dome)
    return cover


def straight_handle(dice: Dice, length: float, radius: float) -> Mesh:
    """A tool's grip, from the origin towards -x."""
    swell = [dice(0.6, 1), *(dice(0.85, 1.12) for _ in range(4)), dice(0.7, 1.1)]
    path = [(-length * t, 0, 0) for t in (0, 0.15, 0.4, 0.65, 0.92, 1)]
    return tube(path, radius * np.array(swell), power=dice.choice([2, 2, dice(2, 5)]))
