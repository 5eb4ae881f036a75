"""Trains a scene model that can name classes it never saw: `python -m training.scenes.train DATA --out DIR`.

DATA is S3DIS, ScanNet or SemanticKITTI. Run the same command again to resume.
"""

from pathlib import Path
from typing import Annotated

import torch

from dcc_perception.synthesis.generator import Modules
from dcc_perception.synthesis.words import DEFAULT_WORDS
from training import command
from training.command import Flat
from training.loop import Machine
from training.scenes.experiment import Experiment, Size
from training.scenes.model_file import Notes, SceneModel

_KEPT_BLOCKS, _KEPT_POINTS = 200, 512


def train(
    data: Path,
    /,
    out: Path,
    words: str = DEFAULT_WORDS,
    size: Size = "auto",
    colour: bool = True,
    modules: Annotated[Modules, Flat] = Modules(),
    machine: Annotated[Machine, Flat] = Machine(save_every=250),
) -> None:
    """
    Args:
        words: A file of word vectors, or a sentence-transformers model.
        size: `auto` takes the published settings for a whole data set, and light ones for compact rooms.
        colour: Use the points' colours, where the data set's published setting does.
    """
    experiment = Experiment(data, out, size, words, machine, colour=colour)
    beta, epsilon = experiment.choose([modules], seeds=1)[modules]
    generator = experiment.learnt("test", modules, 0)[0]
    kept = experiment.blocks("test")[:_KEPT_BLOCKS]
    source = str(Path(words).resolve()) if Path(words).exists() else words
    SceneModel(
        experiment.network("test"),
        generator,
        Notes(list(experiment.benchmark.classes), source, beta, epsilon),
        experiment.words,
        torch.stack([block.features[:_KEPT_POINTS] for block in kept]),
        torch.stack([block.labels[:_KEPT_POINTS] for block in kept]),
    ).save(out / "scenes.safetensors")
    print(f"Saved {out / 'scenes.safetensors'}, with beta {beta:g} and epsilon {epsilon:g}")


if __name__ == "__main__":
    command.run(train, __doc__)
