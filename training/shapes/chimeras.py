"""Chimeras: parts out of their usual company, scale, count and orientation.

They stop the network from naming a part by the class around it, which is what lets a
prior combine parts in a way that training never showed.
"""

from collections.abc import Sequence

import numpy as np

from training.shapes import BUILDERS
from training.shapes.fittings import arch, ring, side_handle
from training.shapes.mesh import Mesh
from training.shapes.shape import Dice, Shape

# Parts that users put on new classes most often are grafted most often.
_FAVOURITES = {"container": 5, "case": 5} | dict.fromkeys(
    ("lid", "door", "blade", "screen", "keyboard", "housing"), 3
)


def chimera(dice: Dice, classes: Sequence[str]) -> Shape:
    """An object made of the parts of `classes` only."""
    if dice.chance(0.5):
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


def _donated_piece(dice: Dice, classes: Sequence[str]) -> tuple[str, Mesh]:
    while True:
        donor = BUILDERS[dice.choice(classes)](dice)
        part = dice.choice(sorted(donor.parts))
        if dice.chance(_FAVOURITES.get(part, 1.5) / 5):
            piece = dice.choice([piece for piece in donor.pieces if piece[0] == part])
            return Shape([piece]).grounded().pieces[0]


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
