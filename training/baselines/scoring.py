"""The paper's metrics: per class, then over seen (S) and unseen (U) classes, and their harmonic mean."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np
import torch

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.evaluation.metrics import harmonic_mean, part_ious
from dcc_perception.geometry.vectors import UP
from dcc_perception.recognizer import Recognizer
from training.baselines.corpus import Case, Corpus
from training.baselines.segmenters import NEVER, Prediction, System
from training.recipe import UNSEEN

Scores = dict[str, dict[str, list[float]]]  # reading, class: one value a shape
_TIE = 1e-6
_POINTS_A_BATCH = 8192


def seen_and_unseen(by_class: dict[str, list[float]]) -> tuple[float, float, float]:
    """HM, S and U."""
    means = [
        [fmean(values) for name, values in by_class.items() if (name in UNSEEN) == new]
        for new in (False, True)
    ]
    seen, unseen = (fmean(each or [0]) for each in means)
    return harmonic_mean(seen, unseen), seen, unseen


def winners(scores: Floats, truth: int) -> dict[str, int]:
    """Of classes that tie for first, a robot must take one: the first. The paper takes the true one."""
    tied = scores >= scores.max() - _TIE
    return {"strict": int(tied.argmax()), "tie-tolerant": truth if tied[truth] else int(tied.argmax())}


def shape_miou(case: Case, parts: Ints) -> float:
    """`parts` has one of our parts for each point of the cloud."""
    assert case.truth is not None
    return fmean(list(part_ious(case.label_of_part[parts], case.truth, [0]).values()) or [0])


def _predictions(system: System, cases: Sequence[Case]) -> Iterator[tuple[Case, list[Floats | None]]]:
    device = next(system.parameters()).device
    size = max(1, _POINTS_A_BATCH // len(cases[0].samples))
    for start in range(0, len(cases), size):
        own = cases[start : start + size]
        with torch.no_grad():
            found: Prediction = system.predict(
                torch.from_numpy(np.stack([c.samples for c in own])).to(device)
            )
        for row, case in enumerate(own):
            yield case, [None if field is None else field[row].cpu().numpy() for field in found]


def seen_penalty(system: System, corpus: Corpus) -> float:
    """What to take off the seen classes' scores, for the best HM on the validation shapes."""
    scores = np.array([found[1] for _, found in _predictions(system, corpus.validation)])
    seen, names = corpus.seen.numpy(), corpus.prior.names

    def accuracy(penalty: float) -> float:
        hits = defaultdict(list)
        for case, best in zip(corpus.validation, (scores - penalty * seen).argmax(axis=1), strict=True):
            hits[case.name].append(float(names[best] == case.name))
        return seen_and_unseen(hits)[0]

    leads = scores[:, seen].max(axis=1) - scores[:, ~seen].max(axis=1)
    return float(max([0, *np.quantile(leads, np.linspace(0, 1, 60))], key=accuracy))


def score_system(system: System, corpus: Corpus, cases: Sequence[Case], penalty: float = 0) -> Scores:
    """Every reading that the system's outputs allow."""
    scores: Scores = defaultdict(lambda: defaultdict(list))
    priors = np.array([np.isin(corpus.part_names, entry.all_parts) for entry in corpus.prior.classes])
    for case, (logits, class_scores, predicted_parts) in _predictions(system, cases):
        truth = corpus.prior.names.index(case.name)
        allowed: dict[str, Mask] = {"direct": np.ones_like(priors[truth]), "oracle": priors[truth]}
        if predicted_parts is not None:
            allowed["predicted parts"] = predicted_parts.astype(bool)
        if class_scores is not None:
            for rule, winner in winners(class_scores - penalty * corpus.seen.numpy(), truth).items():
                allowed[f"mask, {rule}"] = priors[winner]
                if case.classified:
                    scores[f"accuracy, {rule}"][case.name].append(float(winner == truth))
        if case.truth is not None and logits is not None:
            for reading, parts in allowed.items():
                best = (logits + NEVER / 2 * ~parts).argmax(axis=1)
                scores[reading][case.name].append(shape_miou(case, best[case.nearest]))
    return scores


def score_recognizer(recognizer: Recognizer, cases: Sequence[Case]) -> Scores:
    """Our score has no ties, so both rules read the same."""
    scores: Scores = defaultdict(lambda: defaultdict(list))
    for case in cases:
        result = recognizer.recognize(case.cloud, UP, metric=False)
        if case.classified:
            scores["accuracy"][case.name].append(float(result.label == case.name))
        if case.truth is not None:
            scores["mask"][case.name].append(shape_miou(case, result.part_ids.clip(min=0)))
    return {f"{kind}, {rule}": own for kind, own in scores.items() for rule in ("strict", "tie-tolerant")}
