"""Trains a model from generated shapes, or from a data set: `python -m training.train --out runs/default`.

Run the same command again to resume. Curves are in the run's folder, for TensorBoard.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import torch

from dcc_perception.errors import DccError
from dcc_perception.model.networks.part_model import READING_WIDTH, PartModel
from dcc_perception.model.networks.weights import load_model
from dcc_perception.model.weights import Architecture, read_provenance
from training import command, processes
from training.calibrate import calibrate_on
from training.command import Flat
from training.datasets.labelled import open_dataset
from training.datasets.priors import derive_prior, write_prior
from training.datasets.samples import fingerprint, training_clouds
from training.export import exporting
from training.generate import training_prior
from training.loop import Machine
from training.part_task import MODEL, PartTask
from training.recipe import NARROW, PUBLISHED, Recipe
from training.shapes.shape import PARTS
from training.supply import Supply, generated, load_clouds


def new_model(recipe: Recipe, part_names: Sequence[str], *, reads: bool = False) -> PartModel:
    """Only a model that meets invented classes can learn how to read a description."""
    torch.manual_seed(recipe.seed)
    widths = (PUBLISHED if recipe.published_widths else NARROW)[recipe.backbone]
    return PartModel(
        Architecture(
            tuple(part_names),
            recipe.backbone,
            widths=widths,
            whole_layers=2,
            reading_width=READING_WIDTH * reads,
        )
    )


def train(
    out: Path,
    recipe: Annotated[Recipe, Flat] = Recipe(),
    machine: Annotated[Machine, Flat] = Machine(),
    dataset: Path | None = None,
    cache: Path = Path("runs/cache"),
    start: Path | None = None,
) -> PartModel:
    """
    Args:
        out: The run's folder: checkpoint, curves and model.safetensors.
        dataset: Train on this alone, and write its prior.yaml: C-PartNet, PartNet or your own clouds.
        cache: Where generated clouds are kept.
        start: Begin with these weights, such as the shipped ones, in place of random ones.
    """
    processes.join(machine.device)
    if dataset and start:
        raise DccError("--dataset trains from nothing; to start from other weights, use training.finetune")
    if dataset:
        return _train_on_dataset(dataset, out, recipe, machine)
    if processes.count() > 1:
        with processes.first_goes_first():
            load_clouds(recipe.data, cache, machine.workers)
    prior = training_prior(recipe.data)
    model = new_model(recipe, PARTS, reads=True)
    if start:
        _inherit(model, start)
    notes = {"started_from": read_provenance(start)} if start else {}
    PartTask(model, prior, generated(recipe.data, cache, machine.workers), recipe).run(out, machine, **notes)
    return model


def _inherit(model: PartModel, path: Path) -> None:
    """Takes every tensor that the earlier model has, with rows added for the parts that it lacked."""
    earlier = load_model(path).with_parts(PARTS)
    if earlier.architecture.part_names != PARTS:
        raise DccError(f"{path}: has other parts than this recipe; use training.finetune")
    old, new = earlier.architecture, model.architecture
    if (old.backbone, old.widths) != (new.backbone, new.widths):
        raise DccError(f"{path}: has another backbone than this recipe")
    model.load_state_dict(earlier.state_dict(), strict=False)


def _train_on_dataset(dataset: Path, out: Path, recipe: Recipe, machine: Machine) -> PartModel:
    labelled = open_dataset(dataset)
    clouds = training_clouds(labelled.read("train"), labelled)
    command.claim(out, {"clouds": fingerprint(clouds, labelled.part_names)})
    prior = derive_prior(clouds, labelled)
    with processes.first_goes_first():
        write_prior(prior, out / "prior.yaml")
    model = new_model(recipe, labelled.part_names)
    trained = prior.only(set(clouds["name"].tolist()))
    PartTask(model, trained, Supply(clouds), recipe).run(out, machine, dataset=dataset.resolve().name)
    calibrate_on(clouds, trained, out / MODEL, machine)
    return model


if __name__ == "__main__":
    command.run(exporting(train), __doc__)
