"""Draws the objects that a scene holds: the classes that fit on a table, and things of no class."""

from collections.abc import Callable
from functools import partial

import numpy as np

from training.objects import CLUTTER, INVENTED, warped
from training.shapes import BUILDERS
from training.shapes.fittings import ring
from training.shapes.invented import invent
from training.shapes.mesh import Mesh, box, cushion, cylinder, slab
from training.shapes.shape import Dice, Shape
from training.worlds.world import Body, Kind

BLANK = "blank"  # a primitive, which has no true class or parts: a block may as well be a box
_PACKET, _LINKED = "packet", "linked"
_FLAT: dict[str, float] = {"fork": 2, "knife": 2, "spoon": 2, "pen": 4, "scissors": 3, "screwdriver": 1}
_FLAT |= {"spatula": 0.5, "hammer": 0.5}
_STOCK: dict[str, float] = {"box": 12, "can": 3, "bottle": 3.5, "book": 2, BLANK: 4, _PACKET: 1.5}
_VESSELS: dict[str, float] = {"mug": 6, "cup": 1.5, "bowl": 2.5, "plate": 1, "pot": 0.8, "pan": 0.7}
_BULKY: dict[str, float] = {"keyboard": 1.2, "laptop": 2, "display": 1.2, "lamp": 0.3, "pitcher": 1.2}
_BULKY |= dict.fromkeys(("bag", "bucket", "clock", "earphone", "hat", "vase"), 0.3)
_PORTABLE = (*_FLAT, *_VESSELS, "box", "can", "bottle", "book", "pitcher", "vase", "earphone", "faucet")
_LONGEST_NAMELESS = 0.3

# The odds of each name.
ASSORTMENTS = {
    "household": {name: odds / 3 for name, odds in (_FLAT | _BULKY).items()}
    | _STOCK
    | _VESSELS
    | {INVENTED: 20},
    "desk": {name: odds / 3 for name, odds in (_STOCK | _VESSELS).items()} | _FLAT | _BULKY | {INVENTED: 14},
    "office": _FLAT
    | {"keyboard": 2.5, "laptop": 2.5, "display": 2.5, "book": 3, "mug": 2, INVENTED: 5, BLANK: 1},
    # Each has a handle, a neck or a foot that could pass for an object of its own.
    "jointed": {_LINKED: 6, "pan": 2, "pot": 1, "pitcher": 2, "mug": 3, "bottle": 1, "laptop": 1.5}
    | {"display": 1, "lamp": 2, "screwdriver": 2, "hammer": 1, "spatula": 1, "bucket": 0.3, INVENTED: 6},
    "utensils": _FLAT,
    "stock": _STOCK,
    "vessels": _VESSELS,
    "parts": {INVENTED: 10, _LINKED: 1, BLANK: 3, "screwdriver": 1, "scissors": 0.5, "pen": 0.5},
}


def draw_object(dice: Dice, assortment: str, longest: float) -> Body:
    """Upright at the origin, with no side over `longest`. Only what has no true size is shrunk to fit."""
    while True:
        name = dice.pick(**ASSORTMENTS[assortment])
        shape = (BUILDERS | _OWN_BUILDERS)[name](dice)
        size = np.ptp(shape.vertices, axis=0).max()
        if name not in (*BUILDERS, INVENTED) and size > min(longest, _LONGEST_NAMELESS):
            scale = min(longest, _LONGEST_NAMELESS) * dice(0.5, 1) / size
            shape = shape.mapped(partial(Mesh.scaled, x=scale, y=scale, z=scale))
        elif size > longest:
            continue
        shape = warped(shape, dice) if dice.chance(0.15) else shape
        return Body({_PACKET: CLUTTER, _LINKED: BLANK}.get(name, name), Kind.OBJECT, shape.grounded())


def _invented(dice: Dice) -> Shape:
    return invent(dice, _PORTABLE, _LONGEST_NAMELESS).instance(dice)


def _laptop(dice: Dice) -> Shape:
    """The hinge may hold the halves apart."""
    (_, deck), (_, screen) = BUILDERS["laptop"](dice).pieces
    gap = dice.choice([0, dice(0, 0.015)])
    return Shape().add("keyboard", deck).add("screen", screen.at(y=gap, z=gap))


def _primitive(dice: Dice, size: float) -> Mesh:
    depth, height = size * dice.log(0.25, 1), size * dice.log(0.1, 1)
    style = dice.pick(block=4, drum=2, rod=1.5, prism=1, soft=2, ring=0.4)
    if style == "block":
        return box(size, depth, height)
    if style in ("drum", "rod"):
        radius, height = (size * 0.4, height) if style == "drum" else (depth * 0.3, size)
        return cylinder(radius, height, radius * dice.choice([1, 1, dice(0.5, 1.2)]))
    if style == "ring":
        return ring(size / 2, size / 2, size * dice(0.05, 0.18))
    return (
        slab(size, depth, height, dice(2, 8))
        if style == "prism"
        else cushion(size, depth, height, dice(3, 9))
    )


def _solid(dice: Dice) -> Shape:
    return Shape().add("lump", _primitive(dice, dice.log(0.05, 0.28)))


def _packet(dice: Dice) -> Shape:
    """Goods in a crumpled bag, or under a blister on a card."""
    length = dice.log(0.08, 0.26)
    width, height = length * dice(0.4, 0.9), dice.log(0.01, 0.05)
    if dice.chance(0.4):
        blister = cushion(length * dice(0.4, 0.8), width * dice(0.4, 0.9), height, dice(3, 10))
        return Shape().add("pouch", box(length, width, 0.002) + blister.at(length * 0.08, 0, 0.001))
    bag = cushion(length, width, height, dice(4, 12))
    folds = np.sin(bag.vertices[:, :2] @ dice.numpy().normal(0, 35, (2, 4)) + dice(0, 7)).sum(axis=1)
    bag.vertices[:, 2] += folds * dice(0, 0.003)
    return Shape().add("pouch", bag)


def _linked(dice: Dice) -> Shape:
    """Two solids that a thin rod holds apart, so thin that the depth may miss it."""
    ends = (_primitive(dice, dice.log(0.04, 0.12)) for _ in range(2))
    foot, head = (end.at(z=-end.vertices[:, 2].min()) for end in ends)
    top = foot.vertices[:, 2].max() + dice(0.03, 0.13)
    return Shape().add("lump", foot + cylinder(dice.log(0.003, 0.01), top + 0.002) + head.at(z=top))


_OWN_BUILDERS: dict[str, Callable[[Dice], Shape]] = {
    "laptop": _laptop,
    INVENTED: _invented,
    BLANK: _solid,
    _PACKET: _packet,
    _LINKED: _linked,
}
