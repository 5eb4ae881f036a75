"""Draws the objects to scan, in pairs of one kind, and keeps out those that a model must never see."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from dcc_perception.recognition.prior import ObjectClass, PartPrior, load_prior
from training.recipe import UNSEEN, DataRecipe
from training.shapes import BUILDERS
from training.shapes.chimeras import chimera
from training.shapes.clutter import clutter
from training.shapes.mesh import Mesh, box, slab
from training.shapes.shape import PARTS, Dice, Shape

# Beside the classes: a chimera that could pass for one, another chimera, a thing of no class, bare table
# or wall, and a scrap of an object.
LOOKALIKE, CHIMERA, CLUTTER, SURFACE, FRAGMENT = "lookalike", "chimera", "clutter", "surface", "fragment"
_SURFACES, _FRAGMENTS = 0.4, 0.06  # of the clutter
# What robots pick up, and what has many constructions, is drawn more often.
_FREQUENCY = {"mug": 2.2, "bottle": 2.2, "can": 3, "box": 3.5, "bowl": 1.7, "cup": 1.8, "book": 1.6}
_FREQUENCY |= {"chair": 2, "table": 2, "lamp": 2.2, "storage_furniture": 4, "bed": 1.1, "trash_can": 1.3}
_FREQUENCY |= {"knife": 1.6, "spoon": 1.8, "pen": 1.5, "fork": 1.2, "scissors": 1.4, "hammer": 1.2}
_FREQUENCY |= {"laptop": 1.3, "display": 1.3, "vase": 1.1, "dishwasher": 0.55}
_FREQUENCY |= dict.fromkeys(("clock", "bucket", "faucet", "microwave", "pitcher", "refrigerator"), 0.7)
# These measure how well a user can add a class, so no chimera may happen to be one. Each is the
# parts that it needs, as groups of which one will do, and the parts that it may have too.
_RESERVED = {
    "wine glass": ([{"container"}, {"stem"}], {"base", "foot"}),
    "kettle": ([{"container", "body"}, {"spout"}, {"handle"}], {"lid", "cap", "base"}),
    "trowel": ([{"blade", "scoop", "paddle"}, {"handle"}], {"shaft"}),
    "drill": ([{"barrel", "housing"}, {"handle"}], {"shaft", "base"}),
    "pillow": ([{"pillow"}], set()),
}


def resembles_reserved(parts: set[str]) -> bool:
    return any(
        all(parts & group for group in needed) and parts <= extra.union(*needed)
        for needed, extra in _RESERVED.values()
    )


def resembles_unseen(shape: Shape, prior: PartPrior) -> bool:
    """Whether the parts fit an unseen class. A bare vase's do: it passes unless squat as a bowl."""
    parts, size = shape.parts, np.ptp(shape.vertices, axis=0)
    if parts <= {"container", "foot"} and "container" in parts:
        return bool(size[2] < 0.7 * size[:2].max())
    return any(_has_parts_of(parts, entry) for entry in prior.classes if entry.name in UNSEEN)


def _has_parts_of(parts: set[str], entry: ObjectClass) -> bool:
    return set(entry.parts) <= parts <= set(entry.all_parts)


def _could_pass(shape: Shape, classes: Sequence[ObjectClass]) -> bool:
    """A lone piece always could: a carton, a book and a cupboard's shell are all blocks."""
    x, y, height = np.ptp(shape.vertices, axis=0).clip(min=1e-3)
    width, parts = max(x, y), shape.parts
    measures = (width, height, height / width, min(x, y) / width)
    return len(parts) == 1 or any(
        all(
            low / 1.3 < value < high * 1.3
            for value, (low, high) in zip(measures, entry.ranges(), strict=True)
        )
        for entry in classes
        if parts & {*entry.parts} and parts <= {*entry.all_parts}
    )


def object_pairs(recipe: DataRecipe, dice: Dice, classes: Sequence[str]) -> Iterator[list[tuple[str, Shape]]]:
    """Two objects of one construction, with other measures, each posed and named."""
    prior = load_prior(None, PARTS)
    described = [entry for entry in prior.classes if entry.name in classes]
    tipped = {entry.name: entry.tipped for entry in described} | {SURFACE: 0}
    frequencies = [_FREQUENCY.get(name, 1) for name in classes]
    while True:
        draw, name = dice.random(), dice.choices(classes, frequencies)[0]
        build = BUILDERS[name]
        if draw < recipe.chimeras:
            name, build = CHIMERA, partial(chimera, classes=classes)
        elif draw < recipe.chimeras + recipe.clutter:
            name = dice.pick(
                **{SURFACE: _SURFACES, FRAGMENT: _FRAGMENTS, CLUTTER: 1 - _SURFACES - _FRAGMENTS}
            )
            build = {SURFACE: _surface, CLUTTER: clutter}.get(name, build)
        shapes = [build(each) for each in dice.siblings()]
        shapes = [warped(shape, dice) if name != SURFACE and dice.chance(0.35) else shape for shape in shapes]
        if shapes[0].parts != shapes[1].parts:
            shapes[1] = shapes[0]
        if name == CHIMERA and resembles_reserved(shapes[0].parts):
            continue
        if recipe.seen_only and any(resembles_unseen(shape, prior) for shape in shapes):
            continue
        if name == CHIMERA and any(_could_pass(shape, described) for shape in shapes):
            name = LOOKALIKE
        yield [(name, _posed(shape, tipped.get(name, 0.1), dice)) for shape in shapes]


def posed_objects(recipe: DataRecipe, dice: Dice, classes: Sequence[str]) -> Iterator[tuple[str, Shape]]:
    return (pair[0] for pair in object_pairs(recipe, dice, classes))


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


def _posed(shape: Shape, tipped: float, dice: Dice) -> Shape:
    if dice.chance(tipped):
        axis, angle = dice.choice("xy"), dice.choice([-90, 90])
        shape = shape.mapped(partial(Mesh.turned, axis=axis, degrees=angle))
    return shape.grounded()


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
