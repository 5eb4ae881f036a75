"""Trains a model from generated shapes: `python -m training.train --out runs/default`.

Run the same command again to resume. Curves are in the run's folder, for TensorBoard.
"""

import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import tyro
from rich.progress import MofNCompleteColumn, Progress
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from dcc_perception.consensus.score import Batch
from dcc_perception.consensus.tables import PriorTables
from dcc_perception.device import choose_device
from dcc_perception.networks.part_model import Architecture, PartModel
from dcc_perception.networks.weights import save_model
from training.batches import Truth, draw_batch
from training.generate import load_clouds, training_prior
from training.losses import compute_losses
from training.recipe import Recipe
from training.shapes.shape import PARTS

LOG_EVERY = 100


@dataclass(frozen=True)
class Run:
    out: Path
    """The run's folder: checkpoint, curves and model.safetensors."""
    recipe: Annotated[Recipe, tyro.conf.arg(name="")] = Recipe()
    cache: Path = Path("runs/cache")
    device: str = "auto"
    threads: int = 2
    bfloat16: bool = False
    """Several times quicker on a GPU or a CPU with AVX512-BF16, and far slower on other CPUs."""
    compile: bool = False
    """Use torch.compile, which needs a C++ compiler."""
    save_every: int = 1000


def make_optimisers(model: PartModel, rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, and AdamW for the rest."""
    named = dict(model.named_parameters())
    score = [named.pop("term_weights"), named.pop("unknown_score")]
    hidden = [name for name, value in named.items() if name.startswith("backbone") and value.ndim == 2]
    matrices = [named.pop(name) for name in hidden]
    return [
        torch.optim.Muon(matrices, rate, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([{"params": [*named.values(), *score]}], rate, weight_decay=0, fused=True),
    ]


def learning_rate(recipe: Recipe, step: int) -> float:
    """A short warm-up, a plateau, then a straight fall over the last 60% of the run."""
    return recipe.learning_rate * min((step + 1) / 150, 1, (1 - step / recipe.steps) / 0.6)


def train(run: Run) -> PartModel:
    recipe, device = run.recipe, choose_device(run.device)
    torch.set_num_threads(run.threads)
    torch.manual_seed(recipe.seed)
    prior = training_prior(recipe.data)
    model, tables = PartModel(Architecture(PARTS)).to(device), PriorTables(prior, PARTS).to(device)
    optimisers = make_optimisers(model, recipe.learning_rate)
    start = resume(run, model, optimisers)
    clouds = load_clouds(recipe.data, run.cache, run.threads)
    weights = asdict(recipe.losses)

    def measure(batch: Batch, truth: Truth) -> tuple[Tensor, dict[str, Tensor]]:
        with torch.autocast(device.type, torch.bfloat16, enabled=run.bfloat16):
            evidence = model(*batch)
            losses, accuracy = compute_losses(model, evidence, batch, truth, tables)
        total = torch.stack([weights[name] * loss for name, loss in losses.items()]).sum()
        return total, {name: value.detach() for name, value in losses.items()} | {"accuracy": accuracy}

    forward = torch.compile(measure) if run.compile else measure
    recent: list[dict[str, Tensor]] = []
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with SummaryWriter(run.out, purge_step=start + 1) as curves, Progress(*columns) as progress:
        steps = range(start + 1, recipe.steps + 1)
        for step in progress.track(steps, recipe.steps, start, description="training"):
            # Seeded by the step, so that a resumed run draws what an unbroken one would.
            rng = np.random.default_rng([recipe.seed, step])
            rows = rng.integers(len(clouds["name"]), size=recipe.batch_size).tolist()
            batch, truth = draw_batch(clouds, rows, prior.names, rng)
            total, figures = forward(
                Batch(*(item.to(device) for item in batch)), Truth(*(item.to(device) for item in truth))
            )
            model.zero_grad()
            total.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0, foreach=True)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = learning_rate(recipe, step - 1)
                optimiser.step()
            # Evidence for a class must never count against it.
            model.term_weights.data.clamp_(min=0.05)

            recent.append(figures)
            if step % LOG_EVERY == 0 or step == recipe.steps:
                means = {name: float(sum(row[name] for row in recent)) / len(recent) for name in figures}
                for name, value in means.items():
                    curves.add_scalar(name, value, step)
                print(step, *(f"{name} {value:.3f}" for name, value in means.items()), flush=True)
                recent.clear()
            if step % run.save_every == 0 or step == recipe.steps:
                save(run, model, optimisers, step)
    return model


def save(run: Run, model: PartModel, optimisers: list[torch.optim.Optimizer], step: int) -> None:
    state = {
        "recipe": json.dumps(asdict(run.recipe)),
        "step": step,
        "model": model.state_dict(),
        "optimisers": [optimiser.state_dict() for optimiser in optimisers],
    }
    classes = training_prior(run.recipe.data).names
    provenance = {"recipe": asdict(run.recipe), "step": step, "classes": classes}
    save_model(model, run.out / "model.safetensors", provenance)
    torch.save(state, run.out / "checkpoint.partial")
    (run.out / "checkpoint.partial").replace(run.out / "checkpoint.pt")


def resume(run: Run, model: PartModel, optimisers: list[torch.optim.Optimizer]) -> int:
    """Restores the run's checkpoint if it has one, and returns the steps already taken."""
    path = run.out / "checkpoint.pt"
    if not path.exists():
        return 0
    state = torch.load(path, map_location="cpu", weights_only=True)
    if state["recipe"] != json.dumps(asdict(run.recipe)):
        sys.exit(f"{run.out} holds a run of another recipe; choose another --out: {state['recipe']}")
    model.load_state_dict(state["model"])
    for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
        optimiser.load_state_dict(saved)
    return int(state["step"])


if __name__ == "__main__":
    train(tyro.cli(Run, description=__doc__))
