"""IoU pooled over all test points, as the paper reports it."""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

import numpy as np
from torch import Tensor

from dcc_perception.arrays import Floats, Ints
from dcc_perception.evaluation.metrics import harmonic_mean
from training.synthesis.generator import FeatureGenerator
from training.synthesis.losses import mmd

_MMD_SAMPLES = 500


def confusion(truth: Ints, answers: Ints, classes: int) -> Ints:
    """`[classes + 1, classes]`, true class by answer. The last row is for unlabelled points."""
    pairs = truth.astype(int) % (classes + 1) * classes + answers
    return np.bincount(pairs, minlength=(classes + 1) * classes).reshape(-1, classes)


def ious(counts: Ints, rows: Sequence[int], *, scores_unlabelled: bool = False) -> Floats:
    """NaN for a class with no test point."""
    answers = (counts if scores_unlabelled else counts[:-1]).sum(axis=0)[rows]
    hits, truths = counts.diagonal()[rows], counts.sum(axis=1)[rows]
    return np.where(truths > 0, hits / np.maximum(truths + answers - hits, 1), np.nan)


def _mean(values: Floats) -> float:
    return fmean(values[~np.isnan(values)].tolist() or [0])


def generalised(
    counts: Ints, seen: Sequence[int], unseen: Sequence[int], *, scores_unlabelled: bool
) -> dict[str, float]:
    """Points of a class in neither list do not count."""
    scored = np.isin(np.arange(len(counts)), [*seen, *unseen, len(counts) - 1])
    old, new = (
        _mean(ious(counts * scored[:, None], rows, scores_unlabelled=scores_unlabelled))
        for rows in (seen, unseen)
    )
    return {"S": old, "U": new, "HmIoU": harmonic_mean(old, new)}


def unseen_only(counts: Ints, unseen: Sequence[int]) -> dict[str, float]:
    """`counts` comes from answers chosen among the unseen classes."""
    own = counts * np.isin(np.arange(len(counts)), unseen)[:, None]
    truths = own.sum(axis=1)[unseen]
    recall = np.where(truths > 0, own.diagonal()[unseen] / np.maximum(truths, 1), np.nan)
    return {"unseen-only mAcc": _mean(recall), "unseen-only mIoU": _mean(ious(own, unseen))}


def inter_class_mmd(generator: FeatureGenerator, words: Tensor) -> float:
    """How far apart the synthesised classes lie, on average."""
    return fmean(float(mmd(*pair)) for pair in combinations(generator.synthesise(words, _MMD_SAMPLES), 2))
