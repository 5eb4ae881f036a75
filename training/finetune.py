"""Fine-tunes a model on your own part-labelled clouds: `python -m training.finetune CLOUDS --out runs/mine`.

CLOUDS holds CLASS/OBJECT/PART.ply, in metres. New parts and classes are welcome. The run's folder gets
model.safetensors and a prior.yaml with your classes added. Run the same command again to resume.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import torch

from dcc_perception.model.networks.weights import load_model
from dcc_perception.recognition.prior import ObjectClass, PartPrior, load_prior
from dcc_perception.resources import DEFAULT_MODEL, shipped
from training import command, processes
from training.calibrate import named_as_seen
from training.command import Flat
from training.datasets.own import open_own
from training.datasets.priors import derive_prior, write_prior
from training.datasets.samples import fingerprint, in_vocabulary, training_clouds
from training.datasets.shapes import LabelledSet
from training.export import exporting
from training.loop import Machine
from training.part_task import MODEL, PartTask
from training.recipe import DataRecipe, Recipe
from training.shapes.shape import PARTS
from training.supply import Supply, load_clouds

# Of each batch. More than this, and the shipped classes begin to be forgotten.
_SHARE_A_CLASS, _MAX_SHARE = 0.12, 0.3


def finetune(
    clouds: Path,
    /,
    out: Path,
    model: Path | None = None,
    up: tuple[float, float, float] = (0, 0, 1),
    steps: int = 400,
    batch_size: int = 32,
    generated: int = 8000,
    machine: Annotated[Machine, Flat] = Machine(save_every=100),
    cache: Path = Path("runs/cache"),
) -> None:
    """
    Args:
        out: The run's folder. Other clouds, or another model, need another.
        model: The weights to start from; by default the shipped ones.
        up: The direction against gravity, in the clouds' frame.
        generated: How many generated clouds are mixed in, so that the default classes are not forgotten.
    """
    processes.join(machine.device)
    labelled = open_own(clouds, np.array(up, float))
    start = model or shipped(DEFAULT_MODEL)
    own = training_clouds(labelled.read("train"), labelled)
    before = load_model(start)
    weights = command.digest(start.read_bytes())
    command.claim(out, {"clouds": fingerprint(own, labelled.part_names), "model": weights})
    _introduce(labelled, before.architecture.part_names)

    torch.manual_seed(0)
    network = before.with_parts([*PARTS, *labelled.part_names]).requires_grad_(True)
    # A few hundred steps on a few objects would undo the calibration.
    for weight in network.score_parameters():
        weight.requires_grad = False
    part_names = network.architecture.part_names
    default = load_prior(None, part_names)
    added = PartPrior(tuple(_beside(entry, default) for entry in derive_prior(own, labelled).classes))
    recipe = Recipe(DataRecipe(clouds=generated), steps=steps, batch_size=batch_size, learning_rate=6e-4)
    with processes.first_goes_first():
        write_prior(added, out / "prior.yaml", extends=True)
        general = named_as_seen(load_clouds(recipe.data, cache, machine.workers))

    sources = in_vocabulary(own, labelled.part_names, part_names), in_vocabulary(general, PARTS, part_names)
    mixed = {key: np.concatenate([source[key] for source in sources]) for key in own}
    sizes = [len(source["name"]) for source in sources]
    own_share = min(_SHARE_A_CLASS * len(labelled.listed), _MAX_SHARE)
    shares = np.repeat(np.array([own_share, 1 - own_share]) / sizes, sizes)
    prior = PartPrior(tuple({entry.name: entry for entry in default.classes + added.classes}.values()))
    task = PartTask(network, prior, Supply(mixed), recipe, shares.tolist())
    task.run(out, machine, started_from=start.name, own=sizes[0])
    print(f"Use --model {out / MODEL} --prior {out / 'prior.yaml'}")


def _introduce(labelled: LabelledSet, known: Sequence[str]) -> None:
    """A mistyped file name would otherwise become a new part unnoticed."""
    for name, parts in labelled.listed.items():
        print(f"{name}: {', '.join(part if part in known else f'{part} (new)' for part in parts)}")


def _beside(entry: ObjectClass, default: PartPrior) -> ObjectClass:
    """A default class keeps its description, and gains the parts that the user's objects add."""
    known = next((other for other in default.classes if other.name == entry.name), None)
    if known is None:
        return entry
    more = tuple(part for part in entry.all_parts if part not in known.all_parts)
    return replace(known, optional_parts=known.optional_parts + more)


if __name__ == "__main__":
    command.run(exporting(finetune), __doc__)
