"""Trains a model from generated shapes, or from a data set: `python -m training.train --out runs/default`.

Run the same command again to resume. Curves are in the run's folder, for TensorBoard.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import torch

from dcc_perception.networks.part_model import Architecture, PartModel
from training import command, processes
from training.command import Flat
from training.datasets.labelled import open_dataset
from training.datasets.priors import derive_prior, write_prior
from training.datasets.samples import training_clouds
from training.generate import load_clouds, training_parts, training_prior
from training.loop import Machine
from training.part_task import PartTask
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
    with processes.first_goes_first():
        if dataset:
            labelled = open_dataset(dataset)
            clouds, part_names = (
                training_clouds(labelled.read("train"), labelled.metric, len(labelled.part_names)),
                labelled.part_names,
            )
            prior = derive_prior(clouds, labelled)
            write_prior(prior, out / "prior.yaml")
        else:
            clouds, part_names = load_clouds(recipe.data, cache, machine.threads), training_parts(recipe.data)
            prior = training_prior(recipe.data)
    trained = prior.only(set(clouds["name"].tolist())) if dataset else prior
    task = PartTask(new_model(recipe, part_names), trained, clouds, recipe)
    task.run(out, machine, **{"dataset": dataset.resolve().name} if dataset else {})
    return task.model


if __name__ == "__main__":
    command.run(train, __doc__)
