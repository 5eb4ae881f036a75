"""Trains a model that the node can load."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dcc_perception.model.consensus.score import Batch
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.networks.weights import save_model
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.recognition.prior.tables import tabulate
from training.batches import Truth, draw_batch
from training.generate import Clouds
from training.loop import Machine, Schedule, Task, fit
from training.losses import compute_losses
from training.memory import remember
from training.muon import Muon
from training.recipe import Recipe

MODEL = "model.safetensors"


class PartTask(Task):
    def __init__(
        self, model: PartModel, prior: PartPrior, clouds: Clouds, recipe: Recipe, shares: Sequence[float] = ()
    ) -> None:
        """`shares` is each cloud's chance of being drawn; by default all are alike."""
        super().__init__()
        self.model = model
        if not clouds["metric"].any():
            model.ignore_size()
        self.tables = PriorTables(tabulate(prior, model.architecture.part_names))
        self._classes, self._clouds, self._recipe = prior.names, clouds, recipe
        self._shares = np.asarray(shares) if len(shares) else None

    def run(self, out: Path, machine: Machine, **notes: object) -> None:
        """`notes` say what else, beside the recipe, makes this run what it is."""
        recipe = self._recipe
        self._provenance = {"recipe": asdict(recipe), "classes": self._classes, **notes}
        fit(self, Schedule(recipe.steps, recipe.learning_rate), out, self._provenance, recipe.seed, machine)

    def draw(self, rng: np.random.Generator) -> Sequence[Tensor]:
        rows = rng.choice(len(self._clouds["name"]), self._recipe.batch_size, p=self._shares).tolist()
        batch, truth = draw_batch(self._clouds, rows, self._classes, rng)
        return *batch, *truth

    def forward(self, *items: Tensor) -> dict[str, Tensor]:
        batch = Batch(*items[: len(Batch._fields)])
        truth = Truth(*items[len(Batch._fields) :])
        losses, accuracy = compute_losses(self.model, self.model(*batch), batch, truth, self.tables)
        weighted = [getattr(self._recipe.losses, name) * loss for name, loss in losses.items()]
        return {"loss": torch.stack(weighted).sum(), **losses, "accuracy": accuracy}

    def optimisers(self) -> list[torch.optim.Optimizer]:
        """Muon for the hidden matrices, and AdamW for the rest."""
        named = dict(self.model.named_parameters())
        hidden = [name for name, value in named.items() if name.startswith("backbone") and value.ndim == 2]
        matrices = [named.pop(name) for name in hidden]
        return [
            Muon(matrices, weight_decay=0.05),
            torch.optim.AdamW(named.values(), weight_decay=0, fused=True),
        ]

    def after_step(self) -> None:
        # Evidence for a class must never count against it.
        for weight in self.model.score_weights.values():
            weight.data.clamp_(min=0.05)

    def export(self, folder: Path, step: int) -> None:
        memory = remember(self.model, self._clouds) if step == self._recipe.steps else None
        save_model(self.model, folder / MODEL, self._provenance | {"step": step}, memory)
