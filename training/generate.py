"""Makes a shard of training clouds: objects cut out of scenes, objects by themselves, and fronts."""

from collections.abc import Iterator, Sequence

import numpy as np

from dcc_perception.recognition.prior import PartPrior, load_prior
from training.camera import BACKGROUND, Camera, Scan, sample_surface
from training.clouds import Clouds, Row, facts_of, related, sampled_row, stacked
from training.cutouts import cut_out_families
from training.fronts import front_families
from training.objects import CLUTTER, FRAGMENT, SURFACE, Family, draw_turn, families
from training.recipe import SEEN, DataRecipe
from training.shapes import BUILDERS
from training.shapes.shape import PARTS, Dice, Shape

_MIN_POINTS, _MIN_OBJECT_SHARE, _TRIES = 48, 0.2, 4
# The CAD data sets hold these, and robots scan them less often than what they pick up.
_OFTEN_WHOLE = {"bag", "chair", "clock", "earphone", "faucet", "hat", "lamp", "table", "vase"}
AGAINST_A_WALL = {"dishwasher", "microwave", "refrigerator", "storage_furniture", "clock", "display"}
AGAINST_A_WALL |= {"bed", "sofa", "laptop", "door", SURFACE}
_RAISED = {"clock", "lamp", "display", "storage_furniture", "microwave", "vase"}


def training_prior(recipe: DataRecipe) -> PartPrior:
    return load_prior(None, PARTS).only(set(SEEN if recipe.seen_only else BUILDERS))


def generate_shard(recipe: DataRecipe, index: int, size: int, classes: Sequence[str] = ()) -> Clouds:
    dice, names = Dice(f"{recipe.seed}/{index}"), classes or training_prior(recipe).names
    lone = (
        [row for shape in family.shapes if (row := _row(family, shape, dice))]
        for family in families(recipe, dice, names)
    )
    # Scenes hold every class.
    from_scenes = 0 if recipe.seen_only or classes else round(size * recipe.scenes)
    fronts = 0 if classes else round(size * recipe.fronts)
    return stacked(
        _first(cut_out_families(dice), from_scenes)
        + _first(lone, size - from_scenes - fronts)
        + _first(front_families(Dice(f"{recipe.seed}/{index}/fronts"), names), fronts)
    )


def _first(groups: Iterator[list[Row]], count: int) -> list[Row]:
    rows: list[Row] = []
    while len(rows) < count:
        rows += related(next(groups)[: count - len(rows)])
    return rows


def _row(family: Family, shape: Shape, dice: Dice) -> Row | None:
    name = family.name
    style = dice.pick(view=7.2, cad=4.5 if name in _OFTEN_WHOLE else 1.3, mesh=0.7, fused=0.35)
    style = "view" if name in (SURFACE, FRAGMENT) else style
    turn = np.eye(3) if style == "cad" and dice.chance(0.6) else draw_turn(shape, family.tipped, dice)
    posed = shape.transformed(turn).grounded()
    for _ in range(_TRIES):
        scan = _scan(name, posed, style, dice)
        on_object = scan.labels != BACKGROUND
        if on_object.sum() < _MIN_POINTS or on_object.mean() < _MIN_OBJECT_SHARE:
            continue
        if row := sampled_row(scan.points, scan.labels, scan.viewpoint):
            return row | facts_of(name, shape, turn, family.tipped)
    return None


def _scan(name: str, shape: Shape, style: str, dice: Dice) -> Scan:
    if style == "cad":
        return _thinned(sample_surface(shape, dice, dice.choice([1024, 1024, 2048])), dice)
    camera = Camera(shape, dice)
    front = name in AGAINST_A_WALL and dice.chance(0.8)
    raised = name in _RAISED or (name == CLUTTER and camera.is_furniture) or dice.chance(0.04)
    fine = camera.is_furniture and dice.chance(0.7 if "handle" in shape.parts else 0.2)
    near = fine and dice.chance(0.5)
    viewpoint = camera.random_viewpoint(from_front=front, raised=raised and not near, near=near)
    if name in (SURFACE, FRAGMENT):
        share = dice.choice([1, dice.log(0.15, 1)]) if name == SURFACE else dice.log(0.03, 0.15)
        return _thinned(camera.scan(viewpoint, bleed=False, share=share), dice)
    if style == "mesh":
        return _thinned(camera.outer_surface(2048), dice)
    if style == "fused" or (camera.is_furniture and dice.chance(0.15)):
        return _thinned(camera.fused(dice.randint(2, 4), from_front=front), dice)
    bleed = dice.chance(0.2 if camera.is_furniture else 0.52)
    share = dice(0.25, 0.8) if near and dice.chance(0.3) else 1
    scan = camera.scan(viewpoint, bleed=bleed, share=share, fine=fine)
    scan = camera.with_strays(scan) if len(scan.points) and dice.chance(0.15) else scan
    return scan if fine else _thinned(scan, dice)


def _thinned(scan: Scan, dice: Dice) -> Scan:
    return scan[dice.numpy().permutation(len(scan.points))[: int(dice.log(140, 40_000))]]
