"""The trainings behind the tables. Each row is a pretraining, which rows share, and a stage of its own."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import torch
from torch import Tensor

from dcc_perception.files import whole_or_nothing
from training.baselines import capsules
from training.baselines.corpus import Corpus
from training.baselines.scoring import score_system, seen_and_unseen
from training.baselines.segmenters import Dcc, Design, PartPred, Segmenter, System
from training.baselines.semantic import Cge, SpNet
from training.loop import Machine, Schedule, Task, fit
from training.recipe import NARROW, PUBLISHED, Backbone


@dataclass(frozen=True)
class Budget:
    samples: int  # for each stage, so a row sees twice as many
    batch_size: int
    points: int
    published: bool  # the paper's widths and schedule
    checks: int  # on the validation shapes, of which the best is kept
    shapes: int = 0  # to generate
    each: int | None = None  # at most this many shapes of a class are read


class Stage(NamedTuple):
    build: Callable[[], System]
    after: str | None = None


def plan(corpus: Corpus, budget: Budget, words: Callable[[], Tensor]) -> dict[str, Stage]:
    """In the order to train them."""
    stages: dict[str, Stage] = {}
    for name in get_args(Backbone):
        widths, hidden = (PUBLISHED[name], 512) if budget.published else (NARROW[name], 96)
        design = Design(corpus, name, widths, hidden)
        start = f"{name}/pretrained_with_prior"
        direct = partial(Segmenter, design, use_prior=False)
        systems: dict[str, Callable[[], System]] = {
            "prior": partial(Segmenter, design),
            "dcc": partial(Dcc, design),
        }
        if name == "pointnet":
            systems |= {
                "dcc_without_part": partial(Dcc, design, part=False),
                "dcc_without_decomp": partial(Dcc, design, decomposition=False),
                "dcc_on_true_masks": partial(Dcc, design, predicted_only=False),
                "partpred": partial(PartPred, design),
                "spnet": partial(_with_words, SpNet, design, words),
                "cge": partial(_with_words, Cge, design, words),
            }
        stages |= {f"{name}/pretrained": Stage(direct), f"{name}/direct": Stage(direct, f"{name}/pretrained")}
        stages[start] = Stage(systems["prior"])
        stages |= {f"{name}/{system}": Stage(build, start) for system, build in systems.items()}
    widths = capsules.PUBLISHED if budget.published else capsules.NARROW
    stages["capsules/pretrained"] = Stage(partial(capsules.Autoencoder, **widths))
    mapper = partial(capsules.CapsuleSegmenter, len(corpus.part_names), **widths)
    return stages | {"capsules/direct": Stage(mapper, "capsules/pretrained")}


def _with_words(system: type[SpNet], design: Design, words: Callable[[], Tensor]) -> System:
    return system(design, words())


class StageTask(Task):
    max_gradient = 10.0

    def __init__(self, system: System, corpus: Corpus, batch_size: int) -> None:
        super().__init__()
        self.system, self._corpus, self._batch_size = system, corpus, batch_size

    def draw(self, rng: np.random.Generator) -> Sequence[Tensor]:
        corpus = self._corpus
        rows = torch.from_numpy(rng.integers(len(corpus.classes), size=self._batch_size))
        points = corpus.points[rows].float()
        if not corpus.posed:
            points[..., :2] *= torch.from_numpy(rng.choice((-1, 1), (len(rows), 1, 2)))
        return points, corpus.labels[rows].long(), corpus.classes[rows]

    def forward(self, points: Tensor, labels: Tensor, classes: Tensor) -> dict[str, Tensor]:
        losses = self.system(points, labels, classes)
        return {"loss": torch.stack([*losses.values()]).sum(), **losses}

    def export(self, folder: Path, step: int) -> None:
        """Keeps the weights that segment the validation shapes best, as the paper does."""
        score, path = 0.0, folder / "best.pt"
        if reading := self.system.reading:
            scores = score_system(self.system, self._corpus, self._corpus.validation)
            score = seen_and_unseen(scores[reading])[0]
        if not path.exists() or score >= torch.load(path, "cpu", weights_only=True)["score"]:
            with whole_or_nothing(path) as draft:
                torch.save({"score": score, "weights": self.system.state_dict()}, draft)


def train_stage(
    name: str, stage: Stage, corpus: Corpus, budget: Budget, out: Path, machine: Machine
) -> System:
    def restore(source: str) -> None:
        system.load_state_dict(
            torch.load(out / source / "best.pt", "cpu", weights_only=True)["weights"], False
        )

    torch.manual_seed(0)
    system, steps = stage.build(), budget.samples // budget.batch_size
    if stage.after:
        restore(stage.after)
    schedule = Schedule(steps, 1e-3, halvings=7) if budget.published else Schedule(steps, 4e-3)
    often = replace(machine, save_every=-(-steps // budget.checks))
    seed = int(stage.after is not None)
    fit(StageTask(system, corpus, budget.batch_size), schedule, out / name, asdict(budget), seed, often)
    restore(name)
    return system
