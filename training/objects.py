"""Draws the objects to scan, a family at a time, and keeps out those that a model must never see."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.recognition.prior import ObjectClass, PartPrior, load_prior
from training.recipe import UNSEEN, DataRecipe
from training.shapes import BUILDERS
from training.shapes.clutter import clutter
from training.shapes.invented import invent
from training.shapes.mesh import Mesh, box, rotation, slab
from training.shapes.resting import resting_turn
from training.shapes.shape import PARTS, Dice, Shape

# Beside the shipped classes: an invented one that could pass for one of them, another invented one, a thing
# of no class, bare table or wall, and a scrap of an object or a cut-out of several.
LOOKALIKE, INVENTED, CLUTTER, SURFACE, FRAGMENT = "lookalike", "invented", "clutter", "surface", "fragment"
_INSTANCES = 4  # of an invented class
# What robots pick up, and what has many constructions, is drawn more often.
_FREQUENCY = {"mug": 2.2, "bottle": 2.2, "can": 2.5, "box": 3, "bowl": 1.7, "cup": 1.8, "book": 1.4}
_FREQUENCY |= {"chair": 2, "table": 2, "lamp": 2.2, "storage_furniture": 4, "bed": 1.1, "trash_can": 1.3}
_FREQUENCY |= {"knife": 1.8, "spoon": 1.8, "pen": 1.3, "fork": 1.2, "scissors": 1.4, "hammer": 1.3}
_FREQUENCY |= {"laptop": 1.3, "display": 1.3, "vase": 1.1, "door": 1.4, "dishwasher": 0.55}
_FREQUENCY |= dict.fromkeys(("clock", "bucket", "faucet", "microwave", "pitcher", "refrigerator"), 0.7)
_PORTABLE, _UPTURNED, _PROPPED = 0.45, 0.05, 0.08  # metres; and shares of such things


class Family(NamedTuple):
    """Instances of an invented class, or objects of one construction. Each is in its usual pose."""

    name: str
    shapes: list[Shape]
    tipped: float


def resembles_unseen(shape: Shape, prior: PartPrior) -> bool:
    """Whether the parts fit an unseen class. A bare vase's do: it passes unless squat as a bowl."""
    parts, size = shape.parts, np.ptp(shape.vertices, axis=0)
    if parts <= {"container", "foot"} and "container" in parts:
        return bool(size[2] < 0.7 * size[:2].max())
    return any(_has_parts_of(parts, entry) for entry in prior.classes if entry.name in UNSEEN)


def _has_parts_of(parts: set[str], entry: ObjectClass) -> bool:
    return set(entry.parts) <= parts <= set(entry.all_parts)


def invented_name(shape: Shape, classes: Sequence[ObjectClass]) -> str:
    x, y, height = np.ptp(shape.vertices, axis=0).clip(min=1e-3)
    width, parts = max(x, y), shape.parts
    measures = (width, height, height / width, min(x, y) / width)
    could_pass = any(
        all(
            low / 1.2 < value < high * 1.2 for value, (low, high) in zip(measures, each.ranges(), strict=True)
        )
        for each in classes
        if parts & {*each.parts} and parts <= {*each.all_parts}
    )
    return LOOKALIKE if could_pass else INVENTED


def families(recipe: DataRecipe, dice: Dice, classes: Sequence[str]) -> Iterator[Family]:
    prior = load_prior(None, PARTS)
    described = [entry for entry in prior.classes if entry.name in classes]
    tipped = {entry.name: entry.tipped for entry in described} | {SURFACE: 0}
    frequencies = [_FREQUENCY.get(name, 1) for name in classes]
    odds = {INVENTED: recipe.chimeras / _INSTANCES, "shipped": (1 - recipe.chimeras - recipe.clutter) / 2}
    odds |= {SURFACE: recipe.clutter * 0.3, FRAGMENT: recipe.clutter * 0.05, CLUTTER: recipe.clutter * 0.15}
    while True:
        kind, name = dice.pick(**odds), dice.choices(classes, frequencies)[0]
        if kind == INVENTED:
            invented = invent(dice, classes)
            shapes = [invented.instance(dice) for _ in range(_INSTANCES)]
            family = Family(invented_name(shapes[0], described), shapes, invented.tipped)
        else:
            build = {SURFACE: _surface, CLUTTER: clutter}.get(kind, BUILDERS[name])
            name = name if kind == "shipped" else kind
            shapes = [build(each) for each in dice.siblings()]
            shapes = [
                warped(each, dice) if name != SURFACE and dice.chance(0.35) else each for each in shapes
            ]
            family = Family(name, shapes, tipped.get(name, 0.1))
        if not (recipe.seen_only and any(resembles_unseen(shape, prior) for shape in shapes)):
            yield family


def posed_objects(recipe: DataRecipe, dice: Dice, classes: Sequence[str]) -> Iterator[tuple[str, Shape]]:
    """One of each family, as it lies by itself."""
    for family in families(recipe, dice, classes):
        yield family.name, family.shapes[0].transformed(tipping(family.tipped, dice)).grounded()


def draw_turn(shape: Shape, tipped: float, dice: Dice) -> Floats:
    """From its usual pose to the one in which a camera finds it."""
    if not tipped or np.ptp(shape.vertices, axis=0).max() > _PORTABLE:
        return tipping(tipped, dice)
    turn = rotation("x", 180) if dice.chance(_UPTURNED) else tipping(tipped, dice)
    if turn[2, 2] < 0.5 and dice.chance(0.6):
        turn = resting_turn(shape.vertices, -turn[2])
    if dice.chance(_PROPPED):
        turn = rotation("x", dice(8, 50)) @ rotation("z", dice.choice([0, 90, dice(0, 360)])) @ turn
    return turn


def tipping(tipped: float, dice: Dice) -> Floats:
    """A quarter turn onto a side with that chance, and else none."""
    return rotation(dice.choice("xy"), dice.choice([-90, 90]) * dice.chance(tipped))


def _surface(dice: Dice) -> Shape:
    """More table, floor or wall than the mask will take."""
    if dice.chance(0.35):
        # A strip is most easily taken for a knife or a keyboard.
        length = dice.log(0.14, 0.6)
        return Shape().add(
            "surface", slab(length, length * dice.log(0.12, 0.45), 0.0005, dice.choice([2, 3, 30]))
        )
    if dice.chance(0.75):
        side = dice.log(0.08, 1) if dice.chance(0.9) else dice(1, 3)
        return Shape().add("surface", box(side, side * dice(0.7, 1.4), 0.0005))
    side = dice.log(0.2, 2.2)
    return Shape().add("surface", box(side, 0.0005, side * dice(0.6, 1.2)))


def warped(shape: Shape, dice: Dice) -> Shape:
    """Slightly stretched and tapered: no real object is as regular as its recipe."""
    vertices = shape.vertices
    middle, height = vertices.mean(axis=0), np.ptp(vertices[:, 2])
    stretch = np.exp(dice.numpy().normal(0, (0.03, 0.03, 0.08)))
    taper = dice.gauss(0, 0.09)

    def warp(mesh: Mesh) -> Mesh:
        offsets = mesh.vertices - middle
        return Mesh(offsets * stretch * (1 + offsets[:, 2:] / height * (taper, taper, 0)), mesh.faces)

    return shape.mapped(warp)
