"""Invented classes: trees of named parts, drawn from the grammar, each with instances without end.

They stop the network from naming a part by the class around it, and they are the new classes on which the
score learns to read a description.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dcc_perception.arrays import Floats
from training.shapes import BUILDERS
from training.shapes.grammar import PULL, Builder, Rule, draw_builder, draw_rule
from training.shapes.mesh import Mesh, rotation
from training.shapes.resting import resting_turn, squared_up
from training.shapes.shape import Dice, Shape

_COUSINS = 0.14  # the share that start from a whole shipped object
_ASTRAY = 0.07  # how often a piece sits where its rule would not put it
_DEEPEST = 3
_SUNK = 0.4  # of a host's depth: a ray that goes so far has fallen into a hollow
_FLIP_X, _FLIP_Y, _FLIP_Z = (np.diag(np.where(np.arange(3) == axis, -1.0, 1.0)) for axis in range(3))
_COPIES = {
    "one": [np.eye(3)],
    "mirrored": [np.eye(3), _FLIP_X],
    "opposite": [np.eye(3), _FLIP_Z],
    "both": [np.eye(3), _FLIP_Z, _FLIP_Y, _FLIP_Y @ _FLIP_Z],
    "three": [rotation("z", angle) for angle in (0, 120, 240)],
    "four": [np.eye(3), _FLIP_X, _FLIP_Y, _FLIP_X @ _FLIP_Y],
}
# The reserved classes measure how well a user can add a class, so no invented one may happen to be one. Each
# has the parts that it needs, as groups of which one will do; those that it may have too; and its length.
_RESERVED = {
    "wine glass": ([{"container"}, {"stem"}], {"base", "foot"}, (0.11, 0.28)),
    "kettle": ([{"container", "body"}, {"spout"}, {"handle"}], {"lid", "cap", "base"}, (0.16, 0.32)),
    "trowel": ([{"blade", "scoop", "paddle"}, {"handle"}], {"shaft"}, (0.23, 0.4)),
    "drill": ([{"barrel", "housing"}, {"handle"}], {"shaft", "base"}, (0.16, 0.3)),
    "pillow": ([{"pillow"}], set(), (0.3, 0.9)),
}


@dataclass(frozen=True)
class Piece:
    build: Builder
    seed: int
    sides: Floats  # of its box
    joints: tuple["Joint", ...] = ()


@dataclass(frozen=True)
class Joint:
    piece: Piece
    frames: Sequence[Floats]  # one for each copy: its columns are the face's axes, and z points out of it
    spot: tuple[float, float]  # on that face, from -1 to 1
    turn: Floats
    flush: bool
    odds: float  # that an instance has it


@dataclass(frozen=True)
class InventedClass:
    core: Piece
    length: float  # the usual longest side, in metres
    variety: float  # how much its instances differ, in logs
    restyled: float  # how often a piece of an instance is made in another way
    down: Floats | None  # it lies on the face of its hull nearest this way; None stands as it was built
    tipped: float

    def instance(self, dice: Dice) -> Shape:
        """In its usual pose."""
        shape = self._built(self.core, dice)
        if self.down is not None:
            shape = squared_up(shape.transformed(resting_turn(shape.vertices, self.down)))
        factor = self.length * np.exp(dice.gauss(0, self.variety)) / np.ptp(shape.vertices, axis=0).max()
        return shape.transformed(np.eye(3) * factor).grounded()

    def _built(self, piece: Piece, dice: Dice) -> Shape:
        seed = dice.getrandbits(64) if dice.chance(self.restyled) else piece.seed
        own = piece.build(Dice(seed).drifting(dice, self.variety))
        shared = dice.gauss(0, self.variety / 2)
        # What is round stays round.
        stretch = np.exp([shared, shared, dice.gauss(0, self.variety)])
        own = own.transformed(np.diag(piece.sides * stretch / _sides(own)))
        whole, host = Shape(list(own.pieces)), own.labelled_mesh()[0]
        for joint in piece.joints:
            if dice.chance(joint.odds):
                whole.pieces += _attached(host, self._built(joint.piece, dice), joint)
        return whole


def invent(dice: Dice, classes: Sequence[str], longest: float = np.inf) -> InventedClass:
    """Only `classes` lend it their parts."""
    while True:
        invented = _drawn(dice, classes)
        if invented.length <= longest and not resembles_reserved(_parts(invented.core), invented.length):
            return invented


def resembles_reserved(parts: set[str], length: float) -> bool:
    return any(
        all(parts & group for group in needed) and parts <= extra.union(*needed) and low < length < high
        for needed, extra, (low, high) in _RESERVED.values()
    )


def _parts(piece: Piece) -> set[str]:
    return piece.build(Dice(piece.seed)).parts.union(*(_parts(joint.piece) for joint in piece.joints))


def _drawn(dice: Dice, classes: Sequence[str]) -> InventedClass:
    length = dice.log(0.11, 0.42) if dice.chance(0.8) else dice.log(0.35, 2)
    if dice.chance(_COUSINS):
        core, lies = _cousin(dice, classes), False
        length = core.sides.max() * dice.choice([1, 1, dice.log(0.4, 2.5)])
        core = replace(core, sides=core.sides / core.sides.max())
        joints = [_joint(dice, core, "on_solid", classes, 1) for _ in range(dice.choice([0, 1, 1, 2]))]
        core = replace(core, joints=tuple(joints))
    else:
        rule = draw_rule(dice, "core", classes)
        core = _grown(dice, rule, 1, classes, 0)
        slender = core.sides[2] > 2.5 * core.sides[:2].min() and length < 0.6
        lies = dice.chance(0.93 if rule.role != "solid" else 0.85 if slender else 0.1)
        # A camera would not show the parts of anything so small.
        if not core.joints and dice.chance(0.65 if rule.part == "lump" else 0.25):
            length = dice.log(0.04, 0.13)
    down = np.array([dice.gauss(0, 0.5), 1, 0]) if lies else None
    tipped = dice.choice([0.01, 0.03, 0.1, 0.2, 0.5]) * (length < 0.8)
    return InventedClass(core, length, dice.log(0.03, 0.2), dice.choice([0, 0.2, 0.6]), down, tipped)


def _cousin(dice: Dice, classes: Sequence[str]) -> Piece:
    """A shipped class, stretched, and perhaps without one of its parts."""
    build, seed = BUILDERS[dice.choice(classes)], dice.getrandbits(64)
    parts = sorted(build(Dice(seed)).parts)
    build = partial(_without, build, dice.choice(parts) if dice.chance(0.4) else "")
    most = dice.choice([1.15, 1.5, 2.2])
    across = dice.log(1 / most, most)
    stretch = (across, dice.choice([across, dice.log(1 / most, most)]), dice.log(1 / most, most))
    return Piece(build, seed, _sides(build(Dice(seed))) * stretch)


def _without(build: Builder, lost: str, dice: Dice) -> Shape:
    shape = build(dice)
    return Shape([piece for piece in shape.pieces if piece[0] != lost] or shape.pieces).grounded()


def _grown(dice: Dice, rule: Rule, size: float, classes: Sequence[str], depth: int) -> Piece:
    build, seed = draw_builder(dice, rule, classes), dice.getrandbits(64)
    sides = _sides(build(Dice(seed)))
    piece = Piece(build, seed, sides * size / sides.max())
    if depth >= _DEEPEST:
        return piece
    if rule.role == "hatch":
        places = ["pull"]
    elif rule.role == "rod":
        carries = dice.chance(1 if not depth else 0.15 if rule.part == "handle" else 0.7)
        places = ["on_tip"] * carries + ["on_solid"] * (not depth and dice.chance(0.2))
    elif depth:
        places = ["on_solid"] * (rule.role == "solid" and dice.chance(0.12))
    else:
        bare = {"lump": 9, "housing": 1.6}.get(rule.part, 0.6)
        places = ["on_solid"] * dice.choices(range(5), (bare, 2.8, 2.2, 0.9, 0.2))[0]
    return replace(piece, joints=tuple(_joint(dice, piece, place, classes, depth + 1) for place in places))


def _joint(dice: Dice, host: Piece, place: str, classes: Sequence[str], depth: int) -> Joint:
    rule = PULL if place == "pull" else draw_rule(dice, place, classes)
    site = dice.pick(
        **(dict.fromkeys(("top", "side", "bottom"), 1.0) if dice.chance(_ASTRAY) else rule.sites)
    )
    site, copies = "top" if place in ("on_tip", "pull") else site, dice.pick(**rule.copies)
    # On a side, the face's x points down.
    frame = {
        "top": rotation("z", dice.choice([0, 0, 90])),
        "bottom": rotation("x", 180),
        "side": rotation("z", dice.choice([0, 0, 0, 180, 180, 180, 90, 270])) @ rotation("y", 90),
    }[site]
    flush, face = rule.flush and place != "on_tip", np.abs(host.sides @ frame)[:2]
    size = dice.log(*rule.size) * (face.max() if flush else host.sides.max())
    if place == "on_tip":
        size = max(dice.log(0.22, 1.1) * host.sides.max(), 1.2 * face.max())
    piece = _grown(dice, rule, size, classes, depth)
    if flush:
        piece = replace(piece, sides=np.r_[face * size / face.max(), piece.sides[2]])
    spot = (dice.choice([0, dice(-0.7, 0.7)]), dice(-0.7, 0.7) * dice.chance(0.12))
    if copies in ("mirrored", "three", "four", "both"):
        spot = (dice(0.4, 0.85), dice(0.4, 0.85) * (copies in ("four", "both")))
    tilt = dice.choice([0, 0, dice(-25, 25), dice(-55, 15) if site == "side" else dice(0, 40)])
    if place == "on_tip" or flush:
        spot, tilt = (0, 0), 0 if flush else dice.choice([0, 0, tilt])
    turn = rotation("y", tilt) @ rotation("z", 0 if flush else dice.choice([0, 0, 0, 90]))
    if rule.role == "solid" and dice.chance(0.35):
        # Across its host, and not in line with it.
        piece = replace(piece, build=partial(_laid, piece.build), sides=piece.sides[::-1])
    frames = [frame @ copy for copy in _COPIES["one" if flush else copies]]
    odds = 1 if place == "on_tip" or dice.chance(0.75) else dice(0.2, 0.8)
    return Joint(piece, frames, spot, turn, flush, odds)


def _laid(build: Builder, dice: Dice) -> Shape:
    return build(dice).transformed(rotation("y", 90)).grounded()


def _attached(host: Mesh, piece: Shape, joint: Joint) -> list[tuple[str, Mesh]]:
    middle, pieces = (host.vertices.min(axis=0) + host.vertices.max(axis=0)) / 2, []
    for frame in joint.frames:
        root = _root(Mesh((host.vertices - middle) @ frame, host.faces), joint)
        pieces += piece.transformed(frame @ joint.turn, middle + frame @ root).pieces
    return pieces


def _root(host: Mesh, joint: Joint) -> Floats:
    """Where a ray down z meets the host; or else the nearest point of its top."""
    low, high = host.vertices.min(axis=0), host.vertices.max(axis=0)
    spot = (low + high + (high - low) * (*joint.spot, 0))[:2] / 2 + 1e-6
    corners = host.vertices[host.faces]
    x, y = (corners[..., :2] - spot).transpose(2, 0, 1)
    areas = np.roll(x, -1, 1) * np.roll(y, 1, 1) - np.roll(y, -1, 1) * np.roll(x, 1, 1)
    hit = (areas > 0).all(axis=1) | (areas < 0).all(axis=1)
    level = ((areas * corners[..., 2])[hit].sum(axis=1) / areas[hit].sum(axis=1)).max(initial=low[2])
    depth = high[2] - low[2]
    if level > high[2] - _SUNK * depth:
        return np.append(spot, level - 0.04 * min(depth, joint.piece.sides[2]))
    if joint.flush:
        return np.append(spot, high[2])
    rim = host.vertices[host.vertices[:, 2] >= high[2] - 0.15 * depth]
    return rim[np.square(rim[:, :2] - spot).sum(axis=1).argmin()]


def _sides(shape: Shape) -> Floats:
    sides = np.ptp(shape.vertices, axis=0)
    return sides.clip(min=1e-3 * sides.max())
