"""Trains a model from generated shapes, or from a data set: `python -m training.train --out runs/default`.

Run the same command again to resume. Curves are in the run's folder, for TensorBoard.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import torch

from dcc_perception.model.networks.part_model import Architecture, PartModel
from training import command, processes
from training.calibrate import calibrate_on
from training.command import Flat
from training.datasets.labelled import open_dataset
from training.datasets.priors import derive_prior, write_prior
from training.datasets.samples import fingerprint, training_clouds
from training.generate import load_clouds, training_parts, training_prior
from training.loop import Machine
from training.part_task import MODEL, PartTask
from training.recipe import NARROW, PUBLISHED, Recipe


def new_model(recipe: Recipe, part_names: Sequence[str]) -> PartModel:
    torch.manual_seed(recipe.seed)
    widths = (PUBLISHED if recipe.published_widths else NARROW)[recipe.backbone]
    return PartModel(Architecture(tuple(part_names), recipe.backbone, widths=widths))


def train(
    out: Path,
    recipe: Annotated[Recipe, Flat] = Recipe(),
    machine: Annotated[Machine, Flat] = Machine(),
    dataset: Path | None = None,
    cache: Path = Path("runs/cache"),
) -> PartModel:
    """
    Args:
        out: The run's folder: checkpoint, curves and model.safetensors.
        dataset: Train on this alone, and write its prior.yaml: C-PartNet, PartNet or your own clouds.
        cache: Where generated clouds are kept.
    """
    processes.join(machine.device)
    if dataset:
        return _train_on_dataset(dataset, out, recipe, machine)
    with processes.first_goes_first():
        clouds = load_clouds(recipe.data, cache, machine.threads)
    model = new_model(recipe, training_parts(recipe.data))
    PartTask(model, training_prior(recipe.data), clouds, recipe).run(out, machine)
    return model


def _train_on_dataset(dataset: Path, out: Path, recipe: Recipe, machine: Machine) -> PartModel:
    labelled = open_dataset(dataset)
    clouds = training_clouds(labelled.read("train"), labelled)
    command.claim(out, {"clouds": fingerprint(clouds, labelled.part_names)})
    prior = derive_prior(clouds, labelled)
    with processes.first_goes_first():
        write_prior(prior, out / "prior.yaml")
    model = new_model(recipe, labelled.part_names)
    trained = prior.only(set(clouds["name"].tolist()))
    PartTask(model, trained, clouds, recipe).run(out, machine, dataset=dataset.resolve().name)
    if not processes.rank():
        calibrate_on(clouds, trained, out / MODEL)
    return model


if __name__ == "__main__":
    command.run(train, __doc__)
