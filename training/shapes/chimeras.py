"""Chimeras: parts out of their usual company, scale, count and orientation.

They stop the network from naming a part by the class around it, which is what lets a
prior combine parts in a way that training never showed.
"""

from collections.abc import Mapping, Sequence
from functools import cache, partial

import numpy as np

from training.shapes import BUILDERS
from training.shapes.fittings import arch, lid, pedestal, ring, side_handle, straight_handle
from training.shapes.kitchenware import long_handle, spout
from training.shapes.mesh import Mesh, lathe, tube
from training.shapes.shape import Dice, Shape
from training.shapes.tools import lying

# Parts that users put on new classes most often are grafted most often.
_FAVOURITES = {"case": 6} | dict.fromkeys(
    ("container", "body", "blade", "screen", "keyboard", "head", "barrel"), 3
)
_WORKING_ENDS = dict.fromkeys(("head", "paddle", "scoop", "tines", "blade", "barrel", "ring", "housing"), 15)
_HOLDERS = {"container": 60, "body": 150, "case": 40, "shade": 30}


def chimera(dice: Dice, classes: Sequence[str]) -> Shape:
    """An object made of the parts of `classes` only."""
    style = dice.pick(host=4, piece=3, implement=2, vessel=2.5)
    if style == "implement":
        return _implement(dice, classes)
    if style == "vessel":
        return _fitted_vessel(dice, classes)
    if style == "host":
        host = BUILDERS[dice.choice(classes)](dice)
        if len(host.parts) > 1 and dice.chance(0.4):
            lost = dice.choice(sorted(host.parts))
            host = Shape([piece for piece in host.pieces if piece[0] != lost])
    else:
        host = Shape().add(*_donated_piece(dice, classes))
    most = dice.choice([1.3, 1.3, 2.2])
    stretch = [dice.log(1 / most, most) for _ in range(3)]
    shape = host.mapped(lambda mesh: mesh.scaled(*stretch)).grounded()
    for _ in range(dice.choice([0, 1, 1, 1, 2, 2])):
        if dice.chance(0.4):
            _graft_handle(dice, shape)
        elif len(shape.parts) > 1 and dice.chance(0.4):
            _swap_part(dice, shape, *_donated_piece(dice, classes))
        else:
            _graft_piece(dice, shape, *_donated_piece(dice, classes))
    return shape.grounded()


def _implement(dice: Dice, classes: Sequence[str]) -> Shape:
    """A straight handle with any piece at its end, in line or across."""
    length = dice.log(0.07, 0.25) if dice.chance(0.9) else dice(0.4, 1.2)
    shape = Shape().add("handle", straight_handle(dice, length, dice.log(0.007, 0.024)))
    reach = dice.choice([0, dice(0.02, 0.1)])
    step = reach * dice.choice([0, dice(-0.6, 0.6)])
    if reach:
        shape.add("shaft", tube([(0, 0, 0), (reach, 0, step)], dice(0.003, 0.007)))
    part, piece = _donated_piece(dice, classes, _WORKING_ENDS)
    factor = dice.log(0.05, 0.2) / np.ptp(piece.vertices, axis=0).max()
    piece = piece.scaled(*(factor * dice.log(1 / 1.7, 1.7) for _ in range(3)))
    piece = piece.turned("z", dice.choice([0, 0, 90, dice(0, 90)]))
    low, high = piece.vertices.min(axis=0), piece.vertices.max(axis=0)
    middle = (low + high) / 2
    shape.add(part, piece.at(reach - low[0] - 0.005, -middle[1], step - middle[2]))
    if dice.chance(0.3):
        _graft_piece(dice, shape, *_donated_piece(dice, classes))
    elif dice.chance(0.3):
        second = shape.mapped(partial(Mesh.turned, axis="z", degrees=dice(10, 35)))
        shape = Shape(second.pieces + second.mapped(partial(Mesh.scaled, y=-1)).pieces)
    return lying(dice, shape).grounded()


def _fitted_vessel(dice: Dice, classes: Sequence[str]) -> Shape:
    """Any hollow or solid piece, with a spout, a stem, a lid or handles."""
    part, piece = _donated_piece(dice, classes, _HOLDERS)
    sides = np.ptp(piece.vertices, axis=0).clip(min=1e-3)
    width = dice.log(0.06, 0.28)
    height = width * dice.log(0.5, 1.7)
    shape = Shape().add(
        part, piece.scaled(width / sides[:2].max(), width / sides[:2].max(), height / sides[2])
    )
    for fitting in dice.sample(["spout", "stem", "lid", "handle", "long"], dice.randint(1, 3)):
        if fitting == "spout":
            shape.add(
                "spout",
                spout(dice, width * dice.log(0.3, 1.3))
                .at(width * 0.42, 0, height * dice(0.2, 0.7))
                .scaled(x=-1),
            )
        elif fitting == "stem":
            rise, thin = height * dice(0.4, 1.3), width * dice.log(0.04, 0.16)
            flared = [
                (thin * dice(1, 2.5), -rise),
                (thin, -rise * 0.8),
                (thin, -rise * 0.2),
                (thin * dice(1, 3), 0),
            ]
            shape.add("stem", lathe(flared, sides=10))
            shape.add(
                "base",
                *[pedestal(dice, width * dice(0.3, 0.55), rise * 0.08).at(z=-rise * 1.05)] * dice.chance(0.8),
            )
        elif fitting == "lid":
            shape.add("lid", lid(dice, width * dice(0.25, 0.5)).at(z=height))
        elif fitting == "long":
            shape.add(
                "handle",
                long_handle(dice, width * dice.log(0.7, 3)).at(width * 0.48, 0, height * dice(0.5, 1)),
            )
        else:
            grips = Shape(shape.pieces[:1])
            _graft_handle(dice, grips)
            shape.pieces += grips.pieces[1:]
    return shape.grounded()


def _donated_piece(
    dice: Dice, classes: Sequence[str], odds: Mapping[str, float] = _FAVOURITES
) -> tuple[str, Mesh]:
    """A part that `odds` leaves out has odds of 1."""
    offers = [(name, part) for name in classes for part in _usual_parts(name)]
    while True:
        [(name, part)] = dice.choices(offers, [odds.get(part, 1) for _, part in offers])
        if pieces := [piece for piece in BUILDERS[name](dice).pieces if piece[0] == part]:
            return Shape([dice.choice(pieces)]).grounded().pieces[0]


@cache
def _usual_parts(name: str) -> list[str]:
    return sorted({part for seed in range(6) for part in BUILDERS[name](Dice(seed)).parts})


def _graft_handle(dice: Dice, shape: Shape) -> None:
    """One or two handles or rings, touching the host's side or top."""
    vertices = shape.vertices
    size = np.ptp(vertices, axis=0)
    style = dice.pick(side=5, top=3, ear=2, ring=1.5)
    if style == "top":
        span = size[0] * dice.choice([1, dice(0.25, 0.8)])
        grip = arch(dice, span, span * dice(0.25, 0.8), span * dice(0.015, 0.05))
        shape.add("handle", grip.turned("x", dice.choice([0, dice(-80, 80)])).at(z=size[2]))
        return
    span = max(size[2], size.max() * 0.3) * dice(0.3, 0.75)
    level = max(0, size[2] - span) * dice(0.2, 0.9)
    grip = side_handle(dice, span * dice(0.35, 0.75), span)
    if style == "ear":
        grip, level = grip.at(z=-span / 2).turned("x", 90), size[2] * dice(0.6, 0.95)
    elif style == "ring":
        radius, level = size.max() * dice(0.12, 0.35), size[2] * dice(0.3, 0.9)
        grip = ring(radius, radius * dice(0.55, 1), radius * dice(0.1, 0.25)).at(x=radius)
        grip = grip.turned("x", dice.choice([0, 90]))
    near = np.abs(vertices[:, 2] - level - span / 4) <= max(span / 2, size[2] / 2 * (style != "side"))
    grip = grip.at(x=(vertices[near] if near.any() else vertices)[:, 0].max() * 0.96, z=level)
    grips = [grip, grip.scaled(x=-1)][: dice.choice([1, 1, 2])]
    shape.add("ring" if style == "ring" else "handle", *grips)


def _swap_part(dice: Dice, shape: Shape, part: str, piece: Mesh) -> None:
    """The piece, in its own proportions, where one of the host's parts was."""
    lost = dice.choice(sorted(shape.parts))
    gone = Shape([item for item in shape.pieces if item[0] == lost]).vertices
    factor = np.ptp(gone, axis=0).max() / np.ptp(piece.vertices, axis=0).max()
    piece = piece.scaled(factor, factor, factor)
    shape.pieces = [item for item in shape.pieces if item[0] != lost]
    x, y, _ = (gone.min(axis=0) + gone.max(axis=0)) / 2
    shape.add(part, piece.at(x, y, gone[:, 2].min()))


def _graft_piece(dice: Dice, shape: Shape, part: str, piece: Mesh) -> None:
    """The piece on, under, beside or along an edge of the host."""
    low, high = shape.vertices.min(axis=0), shape.vertices.max(axis=0)
    factor = (high - low).max() * dice.log(0.4, 1.15) / np.ptp(piece.vertices, axis=0).max()
    piece = piece.scaled(factor, factor, factor)
    if dice.chance(0.3):
        piece = piece.turned(dice.choice("xy"), dice.choice([90, dice(-40, 40)]))
    piece = Shape().add(part, piece.turned("z", dice.choice([0, 0, 90]))).grounded().pieces[0][1]
    size = np.ptp(piece.vertices, axis=0)
    place = dice.pick(on=3, under=2, beside=2, edge=3, front=2)
    offset = {
        "on": (0, 0, high[2]),
        "under": (0, 0, low[2] - size[2]),
        "beside": (high[0] + size[0] * 0.45, 0, low[2] + max(0, high[2] - size[2]) * dice(0, 1)),
        "edge": (0, high[1], high[2]),
        "front": (0, low[1] - size[1] / 2, low[2]),
    }[place]
    piece = piece.at(*offset)
    shape.add(part, *[piece, piece.scaled(x=-1)][: 1 + (place == "beside" and dice.chance(0.4))])
