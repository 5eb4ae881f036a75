"""Trains the grasp scorer on generated scenes: `python -m training.grasps.train OUT.safetensors`.

A first scorer learns from candidates that are drawn at random. The second learns also from those that the
first likes best, since its mistakes among them are the ones that a robot would make.
"""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from rich.progress import track
from safetensors.numpy import load_file, save_file

from dcc_perception.arrays import Floats
from dcc_perception.files import check_output
from dcc_perception.model.perceptron import chances
from dcc_perception.recognizer import Recognizer
from training import command
from training.grasps.trials import trials
from training.perceptron import fit_perceptron
from training.shapes.shape import Dice

_HIDDEN, _NOISE = (192, 96), 0.03
_FIRST_SHARE = 0.1
# Of an object's candidates; of those; and the best that they are drawn from.
_KEPT, _LIKED, _AMONG = 56, 36, 70
# The oracle averages over loads and grips, so it is less sure than physics. From 668 picks of tune meshes.
_SHARPNESS, _SHIFT = 2.0, 1.0


def tried(recognizer: Recognizer, scenes: Iterable[int], scorer: Path | None) -> tuple[Floats, Floats]:
    """Candidates' features, and their chances by the oracle."""
    features, truths = [], []
    for number in scenes:
        dice = Dice(f"grasps/{number}")
        for trial in trials(recognizer, dice):
            own, rng = trial.found.features, dice.numpy()
            rows = rng.permutation(len(own))
            if scorer:
                rows = np.r_[rng.permutation(np.argsort(-chances(str(scorer), own))[:_AMONG])[:_LIKED], rows]
            rows = np.unique(rows[:_KEPT])
            features.append(own[rows].astype(np.float16))
            truths.append(trial.chances(rows))
    return np.concatenate(features, dtype=np.float32), np.concatenate(truths, dtype=np.float32)


def calibrate(weights: Path) -> None:
    """Platt scaling, folded into the last layer."""
    tensors, last = load_file(weights), len(_HIDDEN)
    tensors[f"weight{last}"] *= _SHARPNESS
    tensors[f"bias{last}"] = _SHARPNESS * tensors[f"bias{last}"] + _SHIFT
    save_file(tensors, weights)


def train(out: Path, /, model: Path | None = None, scenes: int = 6000) -> None:
    """Writes the weights to `out`. `model` is the recognition model, whose whole boxes the scorer reads."""
    check_output(out, ".safetensors")
    torch.set_num_threads(1)
    recognizer, split = Recognizer(model, device="cpu", threads=1), max(round(scenes * _FIRST_SHARE), 1)
    with TemporaryDirectory() as scratch:
        early, first = tried(recognizer, track(range(split), "At random"), None), Path(scratch, out.name)
        fit_perceptron(*early, _HIDDEN, _NOISE, first)
        late = tried(recognizer, track(range(split, scenes), "The best"), first)
    features, truths = map(np.concatenate, zip(early, late, strict=True))
    fit_perceptron(features, truths, _HIDDEN, _NOISE, out)
    calibrate(out)


if __name__ == "__main__":
    command.run(train, __doc__)
