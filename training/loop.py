"""The one training loop, for every backbone and every system."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import numpy as np
import torch
from rich.progress import MofNCompleteColumn, Progress
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.tensorboard import SummaryWriter

from dcc_perception.errors import DccError
from dcc_perception.files import whole_or_nothing
from training import processes
from training.cuda_graph import GraphedStep

LOG_EVERY = 100


@dataclass(frozen=True)
class Machine:
    device: str = "auto"
    threads: int = 2
    bfloat16: bool = False
    """On a CPU: several times quicker with AVX512-BF16, and far slower without. A GPU uses it if it can."""
    compile: bool = False
    """Use torch.compile, which needs a C++ compiler."""
    save_every: int = 1000
    workers: int = 2
    """Processes that generate clouds."""
    cuda_graph: bool = False
    """On one GPU: record a whole step once and replay it, which is several times quicker."""


class Task(nn.Module):
    """What is trained. `forward` takes a batch, and returns figures to log: `loss` is minimised."""

    max_gradient = 2.0
    mixed = False  # whether this machine is quick in bfloat16
    step = 0  # the one being taken, from 1

    def draw(self, rng: np.random.Generator) -> Sequence[Tensor]:
        """One whole batch."""
        raise NotImplementedError

    def optimisers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adam(self.parameters(), fused=True)]

    def after_step(self) -> None:
        """Keeps the weights within their bounds."""

    def export(self, folder: Path, step: int) -> None:
        """Writes what the run is for, beside each checkpoint."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    halvings: int = 0
    """Halve the rate this often, to a hundredth at least. 0 warms up, holds, then falls straight."""

    def at(self, step: int) -> float:
        if self.halvings:
            return self.rate * max(0.5 ** (step * (self.halvings + 1) // self.steps), 0.01)
        return self.rate * min((step + 1) / min(150, self.steps / 10), 1, (1 - step / self.steps) / 0.6)


def fit(task: Task, schedule: Schedule, out: Path, recipe: object, seed: int, machine: Machine) -> None:
    """Trains `task`, from the checkpoint in `out` if the same `recipe` left one there."""
    device = processes.join(machine.device)
    if device.type == "cuda":
        # Streams and graphs belong to the current GPU, wherever the tensors are.
        torch.cuda.set_device(device)
    leads = processes.rank() == 0
    torch.set_num_threads(machine.threads)
    if device.type == "cuda" and processes.count() > 1:
        nn.SyncBatchNorm.convert_sync_batchnorm(task)
    task.mixed = (
        torch.cuda.is_bf16_supported(including_emulation=False) if device.type == "cuda" else machine.bfloat16
    )
    optimisers = task.to(device).train().optimisers()
    identity = json.dumps(recipe, default=str)
    start = _resume(out, identity, task, optimisers)
    model: Callable[..., dict[str, Tensor]] = task
    if processes.count() > 1:
        model = DistributedDataParallel(task, find_unused_parameters=True)
    model = torch.compile(model) if machine.compile else model

    def learn(*batch: Tensor) -> dict[str, Tensor]:
        with torch.autocast(device.type, torch.bfloat16, enabled=task.mixed, cache_enabled=not graphed):
            figures = model(*batch)
        task.zero_grad()
        figures["loss"].backward()
        nn.utils.clip_grad_norm_(task.parameters(), task.max_gradient, foreach=True)
        for optimiser in optimisers:
            optimiser.step()
        task.after_step()
        return {name: value.detach().float() for name, value in figures.items()}

    graphed = machine.cuda_graph and device.type == "cuda" and processes.count() == 1
    rate = torch.zeros((), device=device)
    for optimiser in optimisers:
        optimiser.param_groups[0] |= {"lr": rate, "capturable": graphed}
    take_step = GraphedStep(learn) if graphed else learn

    recent: list[dict[str, Tensor]] = []
    started = monotonic()
    with ExitStack() as stack:
        curves = stack.enter_context(SummaryWriter(out, purge_step=start + 1)) if leads else None
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        progress = stack.enter_context(Progress(*columns, disable=not leads))
        steps = range(start + 1, schedule.steps + 1)
        for step in progress.track(steps, schedule.steps, start, description=out.name):
            # Seeded by the step, so that a resumed run draws what an unbroken one would.
            rng, task.step = np.random.default_rng([seed, step]), step
            batch = [_own_share(item).to(device) for item in task.draw(rng)]
            torch.manual_seed(rng.integers(2**62) + processes.rank())
            rate.fill_(schedule.at(step - 1))
            figures = take_step(*batch)

            if curves is None:
                continue
            recent.append(figures)
            if step % LOG_EVERY == 0 or step == schedule.steps:
                means = {name: float(sum(row[name] for row in recent)) / len(recent) for name in figures}
                for name, value in means.items():
                    curves.add_scalar(name, value, step)
                print(
                    step,
                    f"{monotonic() - started:.0f} s",
                    *(f"{name} {value:.3f}" for name, value in means.items()),
                    flush=True,
                )
                recent.clear()
            if step % machine.save_every == 0 or step == schedule.steps:
                task.eval().export(out, step)
                save(out, identity, task.train(), optimisers, step)
    task.eval()
    processes.meet()


def _own_share(batch: Tensor) -> Tensor:
    if len(batch) % processes.count():
        raise DccError(f"a batch of {len(batch)} does not divide among {processes.count()} processes")
    return batch.chunk(processes.count())[processes.rank()]


def save(out: Path, identity: str, task: Task, optimisers: list[torch.optim.Optimizer], step: int) -> None:
    state = {
        "recipe": identity,
        "step": step,
        "task": task.state_dict(),
        "optimisers": [optimiser.state_dict() for optimiser in optimisers],
    }
    with whole_or_nothing(out / "checkpoint.pt") as draft:
        torch.save(state, draft)


def _resume(out: Path, identity: str, task: Task, optimisers: list[torch.optim.Optimizer]) -> int:
    """Restores the checkpoint if there is one, and returns the steps already taken."""
    if not (out / "checkpoint.pt").exists():
        return 0
    state = torch.load(out / "checkpoint.pt", map_location="cpu", weights_only=True)
    if state["recipe"] != identity:
        raise DccError(f"{out} holds a run of another recipe; choose another --out: {state['recipe']}")
    task.load_state_dict(state["task"])
    for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
        optimiser.load_state_dict(saved)
    return int(state["step"])
