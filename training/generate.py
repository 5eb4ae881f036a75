"""Makes the training clouds: an object, a scan of it, and the sample that the network sees."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.model.weights import Architecture
from dcc_perception.recognition.preprocessing.sampling import sample_object
from dcc_perception.recognition.prior import PartPrior, load_prior
from training.camera import BACKGROUND, Camera, Scan, sample_surface
from training.objects import CLUTTER, FRAGMENT, SURFACE, object_pairs
from training.recipe import SEEN, DataRecipe
from training.shapes import BUILDERS
from training.shapes.shape import PARTS, Dice, Shape

Clouds = dict[str, Any]  # arrays by name, each with one row a cloud
_MIN_POINTS, _MIN_OBJECT_SHARE, _TRIES = 48, 0.2, 4
# The CAD data sets hold these, and robots scan them less often than what they pick up.
_OFTEN_WHOLE = {"bag", "chair", "clock", "earphone", "faucet", "hat", "lamp", "table", "vase"}
AGAINST_A_WALL = {"dishwasher", "microwave", "refrigerator", "storage_furniture", "clock", "display"}
AGAINST_A_WALL |= {"bed", "sofa", "laptop", "door", SURFACE}
_RAISED = {"clock", "lamp", "display", "storage_furniture", "microwave", "vase"}


def training_prior(recipe: DataRecipe) -> PartPrior:
    return load_prior(None, PARTS).only(set(SEEN if recipe.seen_only else BUILDERS))


def scan_of(name: str, shape: Shape, dice: Dice) -> Scan:
    style = dice.pick(view=7.2, cad=4.5 if name in _OFTEN_WHOLE else 1.3, mesh=0.7, fused=0.35)
    if style == "cad" and name not in (SURFACE, FRAGMENT):
        return sample_surface(shape, dice, dice.choice([1024, 1024, 2048]))
    camera = Camera(shape, dice)
    front = name in AGAINST_A_WALL and dice.chance(0.8)
    raised = name in _RAISED or (name == CLUTTER and camera.is_furniture) or dice.chance(0.04)
    viewpoint = camera.random_viewpoint(from_front=front, raised=raised)
    if name in (SURFACE, FRAGMENT):
        share = dice.choice([1, dice.log(0.15, 1)]) if name == SURFACE else dice.log(0.03, 0.15)
        return camera.scan(viewpoint, bleed=False, share=share)
    if style == "mesh":
        return camera.outer_surface(2048)
    if style == "fused" or (camera.is_furniture and dice.chance(0.2)):
        return camera.fused(dice.randint(2, 4), from_front=front)
    scan = camera.scan(viewpoint, bleed=dice.chance(0.2 if camera.is_furniture else 0.55))
    return camera.with_strays(scan) if len(scan.points) and dice.chance(0.15) else scan


def generate_shard(recipe: DataRecipe, index: int, size: int, classes: Sequence[str] = ()) -> Clouds:
    """An even number of clouds, `size` or one more, in which each two show objects of one kind."""
    dice = Dice(f"{recipe.seed}/{index}")
    rows: list[dict[str, Any]] = []
    for pair in object_pairs(recipe, dice, classes or training_prior(recipe).names):
        made = [row for name, shape in pair if (row := _row(name, shape, dice))]
        if len(made) == 2:
            rows += [made[0] | {"sibling": 1}, made[1] | {"sibling": -1}]
        if len(rows) >= size:
            break
    return stacked(rows)


def _row(name: str, shape: Shape, dice: Dice) -> dict[str, Any] | None:
    x, y, z = np.ptp(shape.vertices, axis=0).clip(min=1e-3)
    for _ in range(_TRIES):
        scan = scan_of(name, shape, dice)
        on_object = scan.labels != BACKGROUND
        if on_object.sum() < _MIN_POINTS or on_object.mean() < _MIN_OBJECT_SHARE:
            continue
        scan = scan[dice.numpy().permutation(len(scan.points))[: int(dice.log(140, 40_000))]]
        if row := sampled_row(scan.points, scan.labels, scan.viewpoint):
            return row | {
                "name": name,
                "metric": True,
                "extents": (max(x, y), min(x, y), z),
                "counts": shape.part_counts().astype(np.uint8),
                "part_extents": shape.part_extents().astype(np.float16),
            }
    return None


def sampled_row(points: Floats, labels: Ints, viewpoint: Floats | None) -> dict[str, Any] | None:
    sample = sample_object(points, Architecture.points, scanned=viewpoint is not None)
    if sample is None:
        return None
    return {
        "points": sample.points.astype(np.float16),
        "labels": labels[sample.rows].astype(np.uint8),
        "covariance": sample.covariance,
        "viewpoint": np.full(3, np.nan) if viewpoint is None else viewpoint - sample.centre,
    }


def stacked(rows: Sequence[dict[str, Any]]) -> Clouds:
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}
