"""One data set's backbones, generators and scores, each kept in a folder once it is made."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import product
from operator import attrgetter
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn

from dcc_perception.arrays import Ints
from dcc_perception.files import whole_or_nothing
from training.command import claim
from training.loop import Machine
from training.scenes import metrics
from training.scenes.backbone import (
    SceneNetwork,
    banned_labels,
    cache_features,
    new_head,
    train_backbone,
)
from training.scenes.benchmarks import on_a_cpu, toy
from training.scenes.blocks import BlockSampler, thinned
from training.scenes.classifier import learn, probabilities, stacked
from training.scenes.readers import open_scenes
from training.synthesis.generator import Block, FeatureGenerator, Modules
from training.synthesis.words import embed

BETAS = (1.0, 3.0, 10.0, 50.0)
EPSILONS = (0.0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.97, 0.99)
VARIANTS = {
    "3DGenZ": Modules(mcl=False, hpa=False, rtc=False),
    "+ MCL": Modules(hpa=False, rtc=False),
    "+ HPA": Modules(mcl=False, rtc=False),
    "+ RTC": Modules(mcl=False, hpa=False),
    "Full method": Modules(),
}
Size = Literal["auto", "published", "cpu", "toy"]
# Which classes are hidden: none, the unseen ones, or the held-out ones too.
Phase = Literal["supervised", "test", "validation"]
Answers = Callable[[Tensor], Iterator[tuple[Hashable, Tensor]]]


class Choice(NamedTuple):
    beta: float
    epsilon: float
    merit: float  # HmIoU on the validation scenes


class Experiment:
    def __init__(
        self, data: Path, out: Path, size: Size, words: str, machine: Machine, *, colour: bool = True
    ) -> None:
        scenes = open_scenes(data)
        settings = scenes.benchmark.settings
        if size == "toy":
            settings = toy(settings)
            scenes = replace(scenes, validation=scenes.validation[:1], test=scenes.test[:1])
        elif size == "cpu" or (size == "auto" and not scenes.published):
            settings = on_a_cpu(settings)
        self.scenes = scenes
        self.settings = replace(settings, colour=settings.colour and colour)
        self.benchmark = replace(scenes.benchmark, settings=self.settings)
        self.words = torch.from_numpy(embed(self.benchmark.classes, words))
        claim(out, {"data": data.resolve().name, "words": Path(words).name, **asdict(self.settings)})
        self._out = out
        self._machine = machine
        self._sampler = BlockSampler(scenes.train, self.settings)
        self.network = cache(self._network)
        self.blocks = cache(self._blocks)

    def hidden(self, phase: Phase) -> tuple[str, ...]:
        unseen = self.benchmark.unseen
        return {"supervised": (), "test": unseen, "validation": unseen + self.benchmark.held_out}[phase]

    def synthesised(self, phase: Phase) -> list[int]:
        return self.benchmark.rows(
            self.benchmark.held_out if phase == "validation" else self.benchmark.unseen
        )

    def _network(self, phase: Phase) -> SceneNetwork:
        folder = self._out / f"backbone_{phase}"
        return train_backbone(self.benchmark, self._sampler, self.hidden(phase), folder, self._machine)

    def _blocks(self, phase: Phase) -> list[Block]:
        return cache_features(
            self.network(phase), self._sampler, banned_labels(self.benchmark, self.hidden(phase))
        )

    def learnt(self, phase: Phase, modules: Modules, seed: int) -> tuple[FeatureGenerator, nn.ModuleList]:
        """A generator, and a head for each of BETAS."""
        switches = "_".join(name for name, on in asdict(modules).items() if on) or "plain"
        path = self._out / f"{phase}_{switches}_{seed}.pt"
        device = next(self.network(phase).parameters()).device
        if not path.exists():
            print(f"training {path.stem}", flush=True)
            words, unseen = self.words.to(device), self.synthesised(phase)
            made = learn(self.blocks(phase), words, unseen, self.settings, modules, BETAS, seed)
            with whole_or_nothing(path) as draft:
                torch.save(nn.ModuleList(made).state_dict(), draft)
        generator = FeatureGenerator(self.words.shape[1], self.settings.width, mapped=modules.hpa)
        heads = nn.ModuleList(new_head(self.settings, len(self.words)) for _ in BETAS)
        both = nn.ModuleList([generator, heads]).requires_grad_(False).to(device)
        both.load_state_dict(torch.load(path, device, weights_only=True))
        return generator, heads

    def confusions(self, phase: Phase, answers: Answers) -> dict[Hashable, Ints]:
        """Scenes go by one at a time: a whole test set's features would not fit in memory."""
        classes, network = len(self.words), self.network(phase)
        totals: dict[Hashable, Ints] = defaultdict(lambda: np.zeros((classes + 1, classes), int))
        for read in track(
            self.scenes.validation if phase == "validation" else self.scenes.test, f"scoring, {phase}"
        ):
            scene = read()
            sparse, row_of = thinned(scene, self.settings)
            for key, labels in answers(network.describe(sparse)):
                totals[key] += metrics.confusion(scene.labels, labels.cpu().numpy()[row_of], classes)
        return totals

    def scores(self, phase: Phase, counts: Ints) -> dict[str, float]:
        hidden = self.benchmark.rows(self.hidden("validation" if phase == "validation" else "test"))
        seen = [row for row in range(len(self.words)) if row not in hidden]
        unlabelled = self.benchmark.scores_unlabelled
        return metrics.generalised(counts, seen, self.synthesised(phase), scores_unlabelled=unlabelled)

    def choose(self, variants: Sequence[Modules], seeds: int) -> dict[Modules, Choice]:
        """By the validation scenes' HmIoU, with the held-out classes as the unseen ones."""
        heads = {(m, seed): self.learnt("validation", m, seed)[1] for m in variants for seed in range(seeds)}
        stand_ins = self.synthesised("validation")
        truly_unseen = self.synthesised("test")

        def answers(features: Tensor) -> Iterator[tuple[Hashable, Tensor]]:
            for run, own in heads.items():
                for beta, head in zip(BETAS, own, strict=True):
                    chances = probabilities(head, features, truly_unseen)
                    yield from (((*run, beta, e), stacked(chances, stand_ins, e)) for e in EPSILONS)

        counts = self.confusions("validation", answers)

        def tried(modules: Modules, beta: float, epsilon: float) -> Choice:
            runs = (counts[modules, seed, beta, epsilon] for seed in range(seeds))
            return Choice(beta, epsilon, fmean(self.scores("validation", run)["HmIoU"] for run in runs))

        return {
            modules: max(
                (tried(modules, *pair) for pair in product(BETAS, EPSILONS)), key=attrgetter("merit")
            )
            for modules in variants
        }
