"""Strict accuracy, part mIoU and their uncertainty. Shares run from 0 to 1."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.typing import ArrayLike

_RESAMPLES = 1000


@dataclass(frozen=True)
class Figure:
    value: float
    count: int  # clouds
    objects: int
    interval: tuple[float, float]  # 95%

    def __str__(self) -> str:
        if not self.count:
            return "no data"
        low, high = self.interval
        return f"{100 * self.value:.1f} ({100 * low:.0f}-{100 * high:.0f}), n={self.count}"


def class_mean(values: ArrayLike, classes: Sequence[str], objects: Sequence[str] | None = None) -> Figure:
    """The mean over classes of each class's mean, bootstrapped over objects within each class."""
    scores = np.asarray(values, dtype=float)
    names = np.asarray(classes)
    if not len(scores):
        return Figure(nan, 0, 0, (nan, nan))
    owners = np.arange(len(scores)) if objects is None else np.asarray(objects)
    rng = np.random.default_rng(0)
    means, resampled, distinct = [], [], 0
    for name in np.unique(names):
        _, owner = np.unique(owners[names == name], return_inverse=True)
        sums = np.bincount(owner, scores[names == name])
        sizes = np.bincount(owner)
        draws = (rng.integers(len(sums), size=len(sums)) for _ in range(_RESAMPLES))
        resampled.append([sums[draw].sum() / sizes[draw].sum() for draw in draws])
        means.append(sums.sum() / sizes.sum())
        distinct += len(sums)
    low, high = np.percentile(np.mean(resampled, axis=0), (2.5, 97.5))
    return Figure(float(np.mean(means)), len(scores), distinct, (float(low), float(high)))


def share(values: ArrayLike, objects: Sequence[str] | None = None) -> Figure:
    flags = np.asarray(values, dtype=float)
    return class_mean(flags, [""] * len(flags), objects)


def harmonic_mean(seen: float, unseen: float) -> float:
    return 2 * seen * unseen / (seen + unseen) if seen + unseen else 0.0


def part_ious(
    predicted: ArrayLike, truth: ArrayLike, ignored: Collection[str | int] = ()
) -> dict[str, float]:
    """The IoU of each part in either mask, as the DCC paper scores a shape.

    Points whose true label is `ignored` do not count; predicting such a label is a miss.
    """
    guess, right = np.asarray(predicted), np.asarray(truth)
    counted = ~np.isin(right, list(ignored))
    guess, right = guess[counted], right[counted]
    return {
        str(part): float(
            ((guess == part) & (right == part)).sum() / ((guess == part) | (right == part)).sum()
        )
        for part in np.union1d(guess, right).tolist()
        if part not in ignored
    }


def auroc(positives: ArrayLike, negatives: ArrayLike) -> float:
    """How often a positive outscores a negative."""
    gaps = np.subtract.outer(np.asarray(positives), np.asarray(negatives))
    return float((np.sign(gaps).mean() + 1) / 2) if gaps.size else nan


def confusion(truth: Sequence[str], predicted: Sequence[str]) -> dict[str, dict[str, int]]:
    """For each true class, how often each answer was given, commonest first."""
    table: dict[str, dict[str, int]] = {name: {} for name in sorted(set(truth))}
    for (name, answer), count in Counter(zip(truth, predicted, strict=True)).most_common():
        table[name][answer] = count
    return table
