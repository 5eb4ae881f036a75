"""Trains the grasp scorer on simulated views: `python -m training.grasp_scorer OUT.safetensors`.

Every candidate grasp is tried on the whole mesh, and a tiny network learns to tell from the view alone
which of them hold. It takes about ten minutes on one core.
"""

from itertools import islice
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from safetensors.numpy import save_file
from torch import nn

from dcc_perception.arrays import Floats
from dcc_perception.files import check_output, whole_or_nothing
from dcc_perception.geometry.regions import Plane
from dcc_perception.geometry.vectors import UP
from dcc_perception.grasping.candidates import candidates, graspable
from dcc_perception.grasping.level_view import level_view
from dcc_perception.grasping.planner import as_grasp
from dcc_perception.recognizer import Recognizer
from training import command
from training.camera import sample_surface
from training.measures.grasp_truth import HOLDS, GraspJudge
from training.measures.views import simulated_views
from training.shapes import BUILDERS
from training.shapes.shape import Dice

_HIDDEN = (96, 48)
_BATCH, _EPOCHS = 256, 14
_OFF_CENTRE = 0.85  # what a grasp counts for that holds only because the pads are broad
_HAND_SIZED = 0.5  # metres: classes that are always larger are drawn a quarter as often


def tried_grasps(recognizer: Recognizer, views: int, seed: str) -> tuple[Floats, Floats]:
    """The features of each candidate, and whether it holds."""
    small = [entry.name for entry in recognizer.prior.classes if entry.ranges()[0][1] <= _HAND_SIZED]
    names = [*BUILDERS, *(name for name in small * 3 if name in BUILDERS), *["mug"] * 6]
    dice, features, held = Dice(seed), [], []
    for view in track(islice(simulated_views(seed, recognizer.prior, names), views), "Trying grasps", views):
        scan = sample_surface(view.shape, dice, 2048) if dice.chance(0.05) else view.scan
        up = None if dice.chance(0.1) else UP
        viewpoint = None if dice.chance(0.12) else scan.viewpoint
        table = (UP, dice.gauss(0, 0.0007)) if up is not None and dice.chance(0.5) else None
        widest = dice.choice([0.085, 0.085, 0.085, dice(0.04, 0.15)])
        result = recognizer.recognize(scan.points, up, viewpoint)
        if not graspable(result):
            continue
        scene = level_view(scan.points, result.parts, up, viewpoint, table and Plane(*table))
        if found := candidates(result, scene, widest):
            judge = GraspJudge(view.shape, widest)
            for row in np.flatnonzero(found.fits.clear).tolist():
                tried = as_grasp(found, row, 0, scene), result.parts[found.parts[row]].name
                features.append(found.features[row])
                held.append(
                    judge.verdict(*tried) == HOLDS and (1 if judge.is_centred(*tried) else _OFF_CENTRE)
                )
    return np.array(features), np.array(held, np.float32)


def fitted(features: Floats, held: Floats) -> dict[str, Floats]:
    torch.manual_seed(0)
    sizes = (features.shape[1], *_HIDDEN, 1)
    layers = [nn.Linear(*pair) for pair in zip(sizes, sizes[1:], strict=False)]
    network = nn.Sequential(*(step for layer in layers for step in (layer, nn.ReLU())))[:-1]
    mean, spread = features.mean(axis=0), features.std(axis=0) + 0.1
    inputs, targets = torch.from_numpy((features - mean) / spread), torch.from_numpy(held)
    batches = [rows for _ in range(_EPOCHS) for rows in torch.randperm(len(held)).split(_BATCH)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=len(batches))
    for rows in batches:
        noisy = inputs[rows] + 0.25 * torch.randn_like(inputs[rows])
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(network(noisy)[:, 0], targets[rows]).backward()
        optimiser.step()
        schedule.step()
    tensors: dict[str, Floats] = {}
    for number, layer in enumerate(layers):
        weight, bias = layer.weight.detach().numpy().T, layer.bias.detach().numpy()
        if number == 0:
            weight, bias = weight / spread[:, None], bias - mean / spread @ weight
        tensors |= {f"weight{number}": np.ascontiguousarray(weight), f"bias{number}": bias}
    return tensors


def train(out: Path, /, model: Path | None = None, views: int = 48_000) -> None:
    """Writes the weights to `out`. `model` is the recognition model whose parts the grasps are found on."""
    check_output(out, ".safetensors")
    torch.set_num_threads(1)
    tensors = fitted(*tried_grasps(Recognizer(model, device="cpu", threads=1), views, "grasp scorer"))
    with whole_or_nothing(out) as draft:
        save_file(tensors, draft)


if __name__ == "__main__":
    command.run(train, __doc__)
