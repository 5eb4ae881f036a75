"""Trains the grasp scorer on simulated views: `python -m training.grasp_scorer OUT.safetensors`.

Every candidate grasp is tried on the whole mesh, and a tiny network learns to tell from the view alone
which of them hold. It takes about ten minutes on one core.
"""

from itertools import islice
from pathlib import Path

import numpy as np
import torch
from rich.progress import track

from dcc_perception.arrays import Floats
from dcc_perception.files import check_output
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
from training.perceptron import fit_perceptron
from training.shapes import BUILDERS
from training.shapes.shape import Dice

_HIDDEN, _NOISE = (96, 48), 0.25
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


def train(out: Path, /, model: Path | None = None, views: int = 48_000) -> None:
    """Writes the weights to `out`. `model` is the recognition model whose parts the grasps are found on."""
    check_output(out, ".safetensors")
    torch.set_num_threads(1)
    tried = tried_grasps(Recognizer(model, device="cpu", threads=1), views, "grasp scorer")
    fit_perceptron(*tried, _HIDDEN, _NOISE, out)


if __name__ == "__main__":
    command.run(train, __doc__)
