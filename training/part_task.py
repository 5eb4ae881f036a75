"""Trains a model that the node can load."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.networks.weights import save_model
from dcc_perception.recognition.prior import PartPrior
from training.batches import Truth, draw_batch, unpacked, with_siblings
from training.lineups import Lineups
from training.loop import Machine, Schedule, Task, fit
from training.losses import decomposition_loss, shape_losses
from training.muon import Muon
from training.recipe import Recipe
from training.supply import Supply

MODEL = "model.safetensors"
_FIRST_CLOUDS, _ALL_CLOUDS_BY = 8000, 0.3  # the second is a share of the steps


class PartTask(Task):
    def __init__(
        self, model: PartModel, prior: PartPrior, supply: Supply, recipe: Recipe, shares: Sequence[float] = ()
    ) -> None:
        """`shares` is each cloud's chance of being drawn; by default all are alike."""
        super().__init__()
        self.model = model
        if not supply.clouds["metric"].any():
            model.ignore_size()
        self.lineups = Lineups(prior, model.architecture)
        self._classes, self._supply, self._recipe = prior.names, supply, recipe
        self._shares = np.asarray(shares) if len(shares) else None

    def run(self, out: Path, machine: Machine, **notes: object) -> None:
        """`notes` say what else, beside the recipe, makes this run what it is."""
        recipe = self._recipe
        self._provenance = {"recipe": asdict(recipe), "classes": self._classes, **notes}
        fit(self, Schedule(recipe.steps, recipe.learning_rate), out, self._provenance, recipe.seed, machine)

    def draw(self, rng: np.random.Generator) -> Sequence[Tensor]:
        supply, size = self._supply, self._recipe.batch_size
        # The first steps draw from the first clouds, so that training need not wait for them all.
        share = self.step / (_ALL_CLOUDS_BY * self._recipe.steps) if self._shares is None else 2
        count = min(supply.total, max(_FIRST_CLOUDS, 2 * int(share * supply.total / 2)))
        supply.wait_for(count)
        rows = with_siblings(supply.clouds, rng.choice(count, -(-size // 2), p=self._shares), rng)[:size]
        batch, truth = draw_batch(supply.clouds, rows, self._classes, rng, self.model.unknown_score.device)
        return *batch, *truth, *self.lineups.draw(supply.clouds, rows, count, rng)

    def forward(self, *items: Tensor) -> dict[str, Tensor]:
        batch, truth, rest = unpacked(items, Truth)
        evidence = self.model(*batch)
        losses = shape_losses(self.model, evidence, truth)
        losses["decomposition"], accuracy = decomposition_loss(
            self.model, evidence, batch, *self.lineups(*rest)
        )
        weighted = [getattr(self._recipe.losses, name) * loss for name, loss in losses.items()]
        return {"loss": torch.stack(weighted).sum(), **losses, "accuracy": accuracy}

    def optimisers(self) -> list[torch.optim.Optimizer]:
        """Muon for the hidden matrices, and AdamW for the rest."""
        named = dict(self.model.named_parameters())
        hidden = [
            name
            for name, value in named.items()
            if name.startswith(("backbone", "deliberation")) and value.ndim == 2
        ]
        matrices = [named.pop(name) for name in hidden]
        return [
            Muon(matrices, weight_decay=0.05, dtype=torch.bfloat16 if self.mixed else torch.float32),
            torch.optim.AdamW(named.values(), weight_decay=0, fused=True),
        ]

    def after_step(self) -> None:
        self.model.keep_evidence_positive()

    def export(self, folder: Path, step: int) -> None:
        save_model(self.model, folder / MODEL, self._provenance | {"step": step})
