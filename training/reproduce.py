"""Trains and scores every row of the DCC paper's Tables 1 to 3: `python -m training.reproduce`.

Run the same command again to resume. docs/paper.md has the method and the results.
"""

import json
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Annotated

import torch
import tyro
from torch import Tensor

from dcc_perception.benchmark.timing import Job, time_jobs
from dcc_perception.errors import DccError
from dcc_perception.files import whole_or_nothing
from dcc_perception.model.networks.part_model import BACKBONES
from dcc_perception.model.view import CONTEXT_SIZE
from dcc_perception.model.weights import Architecture
from dcc_perception.recognizer import Recognizer
from training import command, processes
from training.baselines.corpus import Corpus, dataset_corpus, generated_corpus
from training.baselines.scoring import Scores, score_recognizer, score_system, seen_penalty
from training.baselines.stages import Budget, plan, train_stage
from training.baselines.tables import OURS, paper_tables
from training.command import Flat, claim, real_data
from training.datasets.labelled import open_dataset
from training.datasets.samples import training_clouds
from training.datasets.shapes import LabelledSet
from training.generate import training_prior
from training.loop import Machine
from training.part_task import MODEL, PartTask
from training.recipe import NARROW, PUBLISHED, UNSEEN, DataRecipe, Recipe
from training.supply import Supply, load_clouds
from training.synthesis.words import DEFAULT_WORDS, embed
from training.train import new_model

ON_A_CPU = Budget(samples=10_000, batch_size=16, points=256, published=False, checks=2, shapes=6000)
QUICK = Budget(samples=8, batch_size=4, points=128, published=False, checks=1, shapes=32, each=1)
# The samples are 120 epochs of whatever the data set holds.
PAPER = Budget(samples=0, batch_size=4, points=10_000, published=True, checks=120)
EPOCHS = 120


def reproduce(
    out: Path | None = None,
    data: Path | None = None,
    real: Path | None = None,
    quick: bool = False,
    samples: int | None = None,
    batch_size: int | None = None,
    words: str = DEFAULT_WORDS,
    only: tuple[str, ...] = (),
    machine: Annotated[Machine, Flat] = Machine(),
    cache_folder: Annotated[Path, tyro.conf.arg(name="cache")] = Path("runs/cache"),
) -> None:
    """
    Args:
        out: Where the runs go; by default a folder in runs/ for each kind of run.
        data: C-PartNet, or PartNet's sem_seg_h5: train and score on it, with the paper's settings.
        real: Without --data, the real CAD shapes to score on; by default $DCC_DATA.
        quick: Every row at toy size, to see that it runs.
        samples: The shapes that each of a row's two stages trains on.
        words: A file of word vectors or a sentence-transformers model, for SPNet and CGE.
        only: Train only these backbones, `capsules` or `ours`, to share the work among machines.
    """
    processes.join(machine.device)
    torch.set_num_threads(machine.threads)
    out = out or Path("runs") / "_".join(["paper", *["data"] * bool(data), *["quick"] * quick])
    real = real or real_data()
    budget = QUICK if quick else PAPER if data else ON_A_CPU
    labelled = open_dataset(data) if data else None
    if labelled:
        corpus = dataset_corpus(labelled, budget.points, budget.each)
    else:
        corpus = generated_corpus(real, budget.shapes, budget.points, budget.each)
    samples = samples or budget.samples or EPOCHS * len(corpus.classes)
    budget = replace(budget, samples=samples, batch_size=batch_size or budget.batch_size)
    claim(
        out, {"data": corpus.description, "test shapes": len(corpus.test), "words": words, **asdict(budget)}
    )

    @cache
    def vectors() -> Tensor:
        return torch.from_numpy(embed([*corpus.prior.names, *corpus.part_names], words))

    stages = plan(corpus, budget, vectors)
    groups = {name.split("/")[0] for name in [*stages, OURS]}
    if unknown := set(only) - groups:
        raise DccError(f"--only {unknown.pop()}: choose from {', '.join(sorted(groups))}")
    for name in [*stages, OURS]:
        if (out / name / "scores.json").exists() or name.split("/")[0] not in (only or groups):
            continue
        print(name, flush=True)
        scores: Scores = {}
        if name == OURS:
            scores = _ours(corpus, labelled, budget, out / name, machine, cache_folder)
        else:
            system = train_stage(name, stages[name], corpus, budget, out, machine)
            if stages[name].after and not processes.rank():
                penalty = seen_penalty(system, corpus) if system.needs_calibration else 0
                scores = score_system(system, corpus, corpus.test, penalty)
        processes.meet()
        if not processes.rank():
            with whole_or_nothing(out / name / "scores.json") as draft:
                draft.write_text(json.dumps(scores))
    if not processes.rank():
        found = {
            p.parent.relative_to(out).as_posix(): json.loads(p.read_bytes()) for p in out.rglob("scores.json")
        }
        report = f"{corpus.description} Every row saw {2 * samples:,} shapes.\n\n"
        report += paper_tables(found, _latency(budget))
        (out / "tables.md").write_text(report)
        print(report)


def _ours(
    corpus: Corpus, labelled: LabelledSet | None, budget: Budget, out: Path, machine: Machine, cache: Path
) -> Scores:
    """The zero-shot recipe of docs/training.md, on as many samples as any other row."""
    data = DataRecipe(seen_only=True, clouds=budget.shapes, chimeras=0.5, clutter=0.05)
    recipe = Recipe(data, steps=2 * budget.samples // budget.batch_size, batch_size=budget.batch_size)
    with processes.first_goes_first():
        if labelled:
            seen = (shape for shape in labelled.read("train") if shape.name not in UNSEEN)
            clouds = training_clouds(seen, labelled)
            prior = corpus.prior.only(set(corpus.prior.names) - set(UNSEEN))
        else:
            clouds = load_clouds(data, cache, machine.workers)
            prior = training_prior(data)
    model = new_model(recipe, corpus.part_names, reads=not labelled)
    PartTask(model, prior, Supply(clouds), recipe).run(out, machine)
    if processes.rank():
        return {}
    return score_recognizer(
        Recognizer(out / MODEL, corpus.prior, machine.device, min_confidence=0), corpus.test
    )


def _latency(budget: Budget) -> dict[str, float]:
    """Each backbone's time for one shape on one CPU thread, as a multiple of the shipped network's."""

    def job(backbone: str, widths: dict[str, int], points: int) -> Job:
        network = BACKBONES[backbone](**widths).eval()
        inputs = (torch.rand(1, points, 3), torch.zeros(1, CONTEXT_SIZE))
        return Job(lambda _: network(*inputs), 2)

    widths = PUBLISHED if budget.published else NARROW
    shipped = Architecture(())
    jobs = {name: job(name, own, budget.points) for name, own in widths.items()}
    torch.set_num_threads(1)
    with torch.inference_mode():
        times = time_jobs(jobs | {OURS: job(shipped.backbone, shipped.widths, shipped.points)}, rounds=8)
    return {name: timing.p50 / times[OURS].p50 for name, timing in times.items()}


if __name__ == "__main__":
    command.run(reproduce, __doc__)
