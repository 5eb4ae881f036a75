"""Trains a scene model that can name classes it never saw: `python -m training.scenes.train DATA --out DIR`.

DATA is S3DIS, ScanNet or SemanticKITTI. Run the same command again to resume.
"""

from dataclasses import asdict, astuple
from operator import and_
from pathlib import Path
from typing import Annotated

import torch

from training import command
from training.command import Flat
from training.loop import Machine
from training.scenes.experiment import VARIANTS, Experiment, Size
from training.scenes.model_file import Notes, SceneModel
from training.synthesis.generator import Modules
from training.synthesis.words import DEFAULT_WORDS

_KEPT_BLOCKS, _KEPT_POINTS = 200, 512


def train(
    data: Path,
    /,
    out: Path,
    words: str = DEFAULT_WORDS,
    size: Size = "auto",
    colour: bool = True,
    modules: Annotated[Modules, Flat] = Modules(),
    choose: bool = True,
    machine: Annotated[Machine, Flat] = Machine(save_every=250),
) -> None:
    """
    Args:
        words: A file of word vectors, or a sentence-transformers model.
        size: `auto` takes the published settings for a whole data set, and light ones for compact rooms.
        colour: Use the points' colours, where the data set's published setting does.
        choose: Keep whichever of the modules do best on the held-out classes. Otherwise use them all.
    """
    experiment = Experiment(data, out, size, words, machine, colour=colour)
    choices = experiment.choose(candidates(modules) if choose else [modules], seeds=1)
    best = max(choices, key=lambda variant: choices[variant].merit)
    beta, epsilon, _ = choices[best]
    generator = experiment.learnt("test", best, 0)[0]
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
    used = ", ".join(name.upper() for name, on in asdict(best).items() if on) or "no module"
    print(f"Saved {out / 'scenes.safetensors'}, with {used}, beta {beta:g} and epsilon {epsilon:g}")


def candidates(allowed: Modules) -> list[Modules]:
    """The ablation's variants, less the modules that are switched off. The simplest comes first."""
    masked = (Modules(*map(and_, astuple(variant), astuple(allowed))) for variant in VARIANTS.values())
    return list(dict.fromkeys(masked))


if __name__ == "__main__":
    command.run(train, __doc__)
