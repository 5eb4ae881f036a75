"""Trains a model's score alone, on clouds that its network never saw: `python -m training.calibrate IN OUT`.

The network is surer of its own training clouds than of any others. Its findings are kept, so that a step is
quick and can weigh many more classes against each other. A model of 0.3.0 learns here to read descriptions.
"""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import torch
from rich.progress import track
from torch import Tensor

from dcc_perception.errors import DccError
from dcc_perception.files import check_output
from dcc_perception.model.networks.part_model import Evidence, PartModel
from dcc_perception.model.networks.weights import load_model, save_model
from dcc_perception.model.weights import read_provenance
from dcc_perception.recognition.prior import PartPrior
from training import command, processes
from training.batches import draw_batch, unpacked, with_siblings
from training.clouds import Clouds, stacked
from training.command import Flat
from training.cutouts import bare_patches
from training.export import exporting
from training.generate import training_prior
from training.lineups import Lineups
from training.loop import Machine, Schedule, Task, fit
from training.losses import decomposition_loss
from training.recipe import SEEN, DataRecipe
from training.shapes.shape import PARTS, Dice
from training.supply import load_clouds

_HELD_OUT_SEED = 1_000_003
_BATCH, _RATE, _BARE_SHARE = 96, 2e-3, 0.06
_SURER = 1.1  # at one confidence, the tune scans are named rightly more often than generated ones
_HANDLE_POINTS, _AS_CUPS = 4, 0.9
# A data set's model has only the terms' weights to fit.
_FEW_CLOUDS, _BRIEFLY = 4000, Schedule(150, 0.1)


class ScoreTask(Task):
    def __init__(self, model: PartModel, prior: PartPrior, clouds: Clouds, machine: Machine) -> None:
        super().__init__()
        self.model, self.lineups = model, Lineups(prior, model.architecture)
        self._clouds, self._findings = clouds, findings(model, clouds, machine)
        self._machine = machine
        model.requires_grad_(False)
        for weight in model.score_parameters():
            weight.requires_grad = True

    def run(self, schedule: Schedule) -> PartModel:
        with TemporaryDirectory() as scratch:
            fit(self, schedule, Path(scratch), None, 0, self._machine)
        return self.model.cpu()

    def draw(self, rng: np.random.Generator) -> Sequence[Tensor]:
        count = len(self._clouds["name"])
        rows = with_siblings(self._clouds, rng.choice(count, _BATCH // 2), rng)
        return *(each[rows].float() for each in self._findings), *self.lineups.draw(
            self._clouds, rows, count, rng
        )

    def forward(self, *items: Tensor) -> dict[str, Tensor]:
        batch, evidence, rest = unpacked(items, Evidence)
        loss, accuracy = decomposition_loss(self.model, evidence, batch, *self.lineups(*rest))
        return {"loss": loss, "accuracy": accuracy}

    def optimisers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adam(self.model.score_parameters(), fused=True)]

    def after_step(self) -> None:
        self.model.keep_evidence_positive()


def calibrate(
    model: Path,
    out: Path,
    /,
    clouds: int = 80_000,
    steps: int = 3000,
    machine: Annotated[Machine, Flat] = Machine(),
    cache: Path = Path("runs/cache"),
) -> None:
    check_output(out)
    network, provenance = load_model(model), read_provenance(model)
    if "dataset" in provenance or network.architecture.part_names != PARTS:
        raise DccError(f"{model}: has parts or shapes that the generator lacks; its training calibrated it")
    recipe = DataRecipe(seen_only=set(provenance["classes"]) <= set(SEEN), clouds=clouds, seed=_HELD_OUT_SEED)
    fresh = named_as_seen(load_clouds(recipe, cache, machine.workers))
    if not recipe.seen_only:
        bare = stacked(islice(bare_patches(Dice(_HELD_OUT_SEED)), 1 + int(_BARE_SHARE * clouds)))
        fresh = {key: np.concatenate([rows, bare[key]]) for key, rows in fresh.items()}
    torch.manual_seed(0)
    task = ScoreTask(network.with_reading(), training_prior(recipe), fresh, machine)
    notes = {"calibration": {"clouds": clouds, "steps": steps}}
    network = task.run(Schedule(steps, _RATE))
    for weight in (*network.score_weights.values(), network.unknown_score):
        weight.data *= _SURER
    save_model(network, out, provenance | notes)


def named_as_seen(clouds: Clouds) -> Clouds:
    """Most mugs that hide their handle become cups: a name should not promise a handle that may not exist."""
    hidden = (clouds["labels"] == PARTS.index("handle")).sum(axis=1) < _HANDLE_POINTS
    chosen = np.random.default_rng(0).random(len(hidden)) < _AS_CUPS
    return clouds | {"name": np.where((clouds["name"] == "mug") & hidden & chosen, "cup", clouds["name"])}


def calibrate_on(clouds: Clouds, prior: PartPrior, model: Path, machine: Machine) -> None:
    """In place, for a model of a data set's own parts, which the generator cannot make."""
    rows = np.random.default_rng(0).permutation(len(clouds["name"]))[:_FEW_CLOUDS]
    some = {key: values[rows] for key, values in clouds.items()}
    network = ScoreTask(load_model(model), prior, some, machine).run(_BRIEFLY)
    if not processes.rank():
        save_model(network, model, read_provenance(model))


def findings(model: PartModel, clouds: Clouds, machine: Machine) -> list[Tensor]:
    """The fields of `Batch` and of `Evidence` for every cloud, with only the points that the score reads."""
    torch.set_num_threads(machine.threads)
    count, rng, kept = len(clouds["name"]), np.random.default_rng(0), list[Tensor]()
    spread = slice(model.architecture.consensus_points)
    for start in track(range(0, count, _BATCH), "findings"):
        rows = np.arange(start, min(start + _BATCH, count))
        batch, _ = draw_batch(clouds, rows, (), rng)
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=machine.bfloat16):
            found = model(*batch)
        found = found._replace(features=found.features[:, spread], part_logits=found.part_logits[:, spread])
        fields = [*batch._replace(points=batch.points[:, spread]), *found]
        kept = kept or [torch.empty(count, *field.shape[1:], dtype=torch.float16) for field in fields]
        for store, field in zip(kept, fields, strict=True):
            store[rows] = field.half()
    return kept


if __name__ == "__main__":
    command.run(exporting(calibrate), __doc__)
