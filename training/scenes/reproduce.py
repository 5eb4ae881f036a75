"""Trains and scores every row of the ablation: `python -m training.scenes.reproduce --data DIR`.

Run the same command again to resume. docs/rooms.md has the method and the results.
"""

from collections.abc import Hashable, Iterator
from pathlib import Path
from statistics import fmean, stdev
from typing import Annotated

from torch import Tensor

from dcc_perception.arrays import Ints
from dcc_perception.errors import DccError
from training import command
from training.command import Flat, markdown, real_data
from training.loop import Machine
from training.scenes import metrics
from training.scenes.classifier import probabilities, stacked
from training.scenes.experiment import BETAS, VARIANTS, Experiment, Phase, Size
from training.synthesis.words import DEFAULT_WORDS

_WITHOUT_SYNTHESIS: dict[str, Phase] = {"Fully supervised": "supervised", "Seen only": "test"}
_COLUMNS = ("S", "U", "HmIoU", "unseen-only mAcc", "unseen-only mIoU")
_MMD = "inter-class MMD"


def reproduce(
    data: Path | None = None,
    out: Path | None = None,
    words: str | None = None,
    seeds: int = 3,
    size: Size = "auto",
    quick: bool = False,
    machine: Annotated[Machine, Flat] = Machine(save_every=250),
) -> None:
    """
    Args:
        data: S3DIS, ScanNet or SemanticKITTI; by default s3dis in $DCC_DATA.
        words: A file of word vectors or a sentence-transformers model; by default a word_vectors.npz
            beside the data, or else MiniLM.
        size: `auto` takes the published settings for a whole data set, and light ones for compact rooms.
        quick: Every row at toy size, to see that it runs.
    """
    if not (data := data or (folder / "s3dis" if (folder := real_data()) else None)):
        raise DccError("give --data: a folder of S3DIS, ScanNet or SemanticKITTI")
    if seeds < 1:
        raise DccError("--seeds must be at least 1")
    beside = data.parent / "word_vectors.npz"
    words = words or (str(beside) if beside.exists() else DEFAULT_WORDS)
    out = out or Path("runs/scenes" + "_quick" * quick)
    experiment = Experiment(data, out, "toy" if quick else size, words, machine)
    names = experiment.benchmark.unseen
    unseen = experiment.synthesised("test")

    def figures(counts: Ints) -> dict[str, float]:
        each = metrics.ious(counts, unseen, scores_unlabelled=experiment.benchmark.scores_unlabelled)
        return experiment.scores("test", counts) | dict(zip(names, each.tolist(), strict=True))

    measures = [*_COLUMNS, *names, _MMD]
    table = [["", *measures, "beta, epsilon", "held-out HmIoU"]]
    for title, phase in _WITHOUT_SYNTHESIS.items():
        table.append([title, *_cells([figures(_own_head(experiment, phase))], measures), "-", "-"])

    choices = experiment.choose(list(VARIANTS.values()), seeds)
    runs = {(m, seed): experiment.learnt("test", m, seed) for m in VARIANTS.values() for seed in range(seeds)}
    seen = [row for row in range(len(experiment.words)) if row not in unseen]

    def answers(features: Tensor) -> Iterator[tuple[Hashable, Tensor]]:
        for (modules, seed), (_, heads) in runs.items():
            head = heads[BETAS.index(choices[modules].beta)]
            yield (modules, seed), stacked(probabilities(head, features), unseen, choices[modules].epsilon)
            yield (modules, seed, "unseen only"), probabilities(head, features, seen).argmax(1)

    counts = experiment.confusions("test", answers)
    for title, modules in VARIANTS.items():
        rows = [
            figures(counts[modules, seed])
            | metrics.unseen_only(counts[modules, seed, "unseen only"], unseen)
            | {_MMD: metrics.inter_class_mmd(runs[modules, seed][0].cpu(), experiment.words[unseen])}
            for seed in range(seeds)
        ]
        beta, epsilon, merit = choices[modules]
        table.append([title, *_cells(rows, measures), f"{beta:g}, {epsilon:g}", f"{100 * merit:.1f}"])
    report = markdown(f"{experiment.benchmark.name}: mean and standard deviation over {seeds} seeds", table)
    (out / "table.md").write_text(report, encoding="utf-8")
    print(report)


def _own_head(experiment: Experiment, phase: Phase) -> Ints:
    head = experiment.network(phase).head
    hidden = experiment.benchmark.rows(experiment.hidden(phase))

    def answers(features: Tensor) -> Iterator[tuple[Hashable, Tensor]]:
        yield phase, probabilities(head, features, hidden).argmax(1)

    return experiment.confusions(phase, answers)[phase]


def _cells(rows: list[dict[str, float]], columns: list[str]) -> Iterator[str]:
    for column in columns:
        scale, digits = (1, 2) if column == _MMD else (100, 1)
        values = [scale * row[column] for row in rows if row.get(column, -1) >= 0]
        spread = f" ± {stdev(values):.{digits}f}" if len(values) > 1 else ""
        yield f"{fmean(values):.{digits}f}{spread}" if values else "-"


if __name__ == "__main__":
    command.run(reproduce, __doc__)
