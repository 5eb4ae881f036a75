"""Makes the training clouds: an object, a pose, a scan, and the sample the network sees."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.progress import track

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError, suggestion
from dcc_perception.files import whole_or_nothing
from dcc_perception.model.networks.part_model import Architecture
from dcc_perception.recognition.preprocessing.sampling import sample_object
from dcc_perception.recognition.prior import PartPrior, load_prior
from training.camera import BACKGROUND, Camera, Scan, sample_surface
from training.command import digest
from training.recipe import SEEN, UNSEEN, DataRecipe
from training.shapes import BUILDERS
from training.shapes.chimeras import chimera
from training.shapes.clutter import clutter
from training.shapes.mesh import Mesh
from training.shapes.shape import PARTS, Dice, Shape

Clouds = dict[str, NDArray[Any]]
CHIMERA, CLUTTER = "chimera", "clutter"
SHARD_SIZE = 2000
_MIN_POINTS = 90
# What robots pick up, and what has many constructions, is drawn more often.
_FREQUENCY = {"mug": 3, "bottle": 3, "can": 3.5, "box": 4, "bowl": 2, "vase": 1.5}
_FREQUENCY |= {"chair": 2, "table": 2, "lamp": 2.5, "knife": 1.3, "clock": 0.6}
_OFTEN_SCANNED = {"mug", "bottle", "can", "box", "bowl", CLUTTER}
_AGAINST_A_WALL = {"dishwasher", "microwave", "refrigerator", "storage_furniture", "clock"}


def training_parts(recipe: DataRecipe) -> tuple[str, ...]:
    for part in recipe.without_parts:
        if part not in PARTS[1:]:
            raise DccError(f"no part {part!r} to leave out; {suggestion(part, PARTS[1:])}")
    return tuple(part for part in PARTS if part not in recipe.without_parts)


def training_prior(recipe: DataRecipe) -> PartPrior:
    prior = load_prior(None, PARTS).only(set(SEEN if recipe.seen_only else BUILDERS))
    return without_parts(prior, recipe.without_parts)


def without_parts(prior: PartPrior, parts: Collection[str]) -> PartPrior:
    def kept(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in names if name not in parts)

    classes = [
        replace(
            entry,
            parts=kept(entry.parts),
            optional_parts=kept(entry.optional_parts),
            rare_parts=kept(entry.rare_parts),
            counts={part: entry.counts[part] for part in kept(entry.counts)},
            relations=tuple(r for r in entry.relations if len(kept([r.part, r.other])) == 2),
        )
        for entry in prior.classes
    ]
    return PartPrior(tuple(entry for entry in classes if entry.all_parts), prior.affordances)


def resembles_unseen(shape: Shape, prior: PartPrior) -> bool:
    """Whether the parts fit an unseen class. A bare vase's do: it passes unless squat as a bowl."""
    parts, size = shape.parts, np.ptp(shape.vertices, axis=0)
    if parts <= {"container", "foot"} and "container" in parts:
        return bool(size[2] < 0.7 * size[:2].max())
    return any(
        set(entry.parts) <= parts <= set(entry.all_parts) for entry in prior.classes if entry.name in UNSEEN
    )


def posed_objects(recipe: DataRecipe, dice: Dice, classes: Sequence[str]) -> Iterator[tuple[str, Shape]]:
    prior = load_prior(None, PARTS)
    tipped = {entry.name: entry.tipped for entry in prior.classes}
    frequencies = [_FREQUENCY.get(name, 1) for name in classes]
    while True:
        draw = dice.random()
        if draw < recipe.chimeras:
            name, shape = CHIMERA, chimera(dice, classes)
        elif draw < recipe.chimeras + recipe.clutter:
            name, shape = CLUTTER, clutter(dice)
        else:
            name = dice.choices(classes, frequencies)[0]
            shape = BUILDERS[name](dice)
        if dice.chance(0.35):
            shape = warped(shape, dice)
        shape = Shape([piece for piece in shape.pieces if piece[0] not in recipe.without_parts])
        if not shape.pieces or (recipe.seen_only and resembles_unseen(shape, prior)):
            continue
        if dice.chance(tipped.get(name, 0.1)):
            axis, angle = dice.choice("xy"), dice.choice([-90, 90])
            shape = Shape([(part, mesh.turned(axis, angle)) for part, mesh in shape.pieces])
        yield name, shape.grounded()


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


def scans_of(name: str, shape: Shape, dice: Dice) -> Iterator[Scan]:
    if dice.chance(0.22 if name in _OFTEN_SCANNED else 0.55):
        yield sample_surface(shape, dice, dice.choice([1024, 1024, 2048]))
        return
    camera = Camera(shape, dice)
    if dice.chance(0.08):
        yield camera.fused(dice.randint(2, 4))
        return
    from_front = name in _AGAINST_A_WALL and dice.chance(0.85)
    yield camera.scan(camera.random_viewpoint(from_front=from_front), bleed=dice.chance(0.25))


def generate_shard(recipe: DataRecipe, index: int, size: int, classes: Sequence[str] = ()) -> Clouds:
    dice = Dice(f"{recipe.seed}/{index}")
    rows: list[dict[str, Any]] = []
    for name, shape in posed_objects(recipe, dice, classes or training_prior(recipe).names):
        x, y, z = np.ptp(shape.vertices, axis=0).clip(min=1e-3)
        for scan in scans_of(name, shape, dice):
            on_object = scan.labels != BACKGROUND
            if on_object.sum() < _MIN_POINTS or on_object.mean() < 0.65:
                continue
            kept = dice.numpy().permutation(len(scan.points))[: int(dice.log(300, 12_000))]
            if row := sampled_row(scan.points[kept], scan.labels[kept], scan.viewpoint):
                whole = {"extents": (max(x, y), min(x, y), z), "counts": shape.part_counts().astype(np.uint8)}
                rows.append(row | whole | {"name": name, "metric": True})
        if len(rows) >= size:
            break
    clouds = stacked(rows)
    taught = np.isin(PARTS, training_parts(recipe))
    numbers = (taught.cumsum() - 1).astype(np.uint8)
    return clouds | {"labels": numbers[clouds["labels"]], "counts": clouds["counts"][:, taught]}


def sampled_row(points: Floats, labels: Ints, viewpoint: Floats | None) -> dict[str, Any] | None:
    sample = sample_object(points, Architecture.points)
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


def load_clouds(recipe: DataRecipe, cache: Path, workers: int) -> Clouds:
    """The recipe's clouds, generating the shards that the cache lacks."""
    size = min(SHARD_SIZE, recipe.clouds)
    folder = cache / _fingerprint(replace(recipe, clouds=size))
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{index}.npz" for index in range(-(-recipe.clouds // size))]
    missing = [(recipe, index, size, path) for index, path in enumerate(paths) if not path.exists()]
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        for _ in track(pool.map(_write_shard, missing), "generating", total=len(missing)):
            pass
    shards = [dict(np.load(path)) for path in paths]
    return {key: np.concatenate([shard[key] for shard in shards]) for key in shards[0]}


def _write_shard(job: tuple[DataRecipe, int, int, Path]) -> None:
    recipe, index, size, path = job
    with whole_or_nothing(path) as draft:
        np.savez(draft, allow_pickle=False, **generate_shard(recipe, index, size))


def _fingerprint(recipe: DataRecipe) -> str:
    """Changes with the recipe and the generator's source, so a stale shard is never used."""
    here = Path(__file__)
    sources = [here, here.with_name("camera.py"), *sorted(here.with_name("shapes").glob("*.py"))]
    return digest(repr(recipe).encode(), *(path.read_bytes() for path in sources))
