"""The consensus written plainly, one hypothesis at a time, straight from a class's description."""

import math

import numpy as np
import torch
from scipy.special import expit, softmax

BELIEFS = {"parts": 0.98, "optional_parts": 0.6, "rare_parts": 0.2}


def soft_log(probability):
    return math.log(0.02 + 0.98 * probability)


def score_class(described, part_names, model, evidence, points, *, upright, metric, scale):
    """One object against one class: the default score's terms by name, and the paper's score."""
    used = model.architecture.consensus_points
    features, logits = evidence.features[:used], evidence.part_logits[:used].double().numpy()
    probabilities = dict(zip(part_names, softmax(logits, axis=1).T, strict=True))
    counts = dict(zip(part_names, softmax(evidence.count_logits.double().numpy(), axis=1), strict=True))
    shows = {name: 1 - math.exp(-(own**2).sum() / 1.5) for name, own in probabilities.items()}

    own = [part_names.index(name) for name in described.all_parts]
    mask = [None if row.argmax() == 0 else own[row[own].argmax()] for row in logits]
    scores, sizes = [], []
    for part in set(mask) - {None}:
        descriptor = features[[label == part for label in mask]].amax(0)
        scores.append(float(torch.softmax(model.scorer(descriptor), 0)[part]))
        sizes.append(math.sqrt(mask.count(part)))

    on_object = 1 - probabilities["background"] + 1e-6
    accounted = sum(probabilities[name] for name in described.all_parts) / on_object
    terms = {
        "explained": np.average([soft_log(share) for share in accounted], weights=on_object),
        "consensus": np.average([soft_log(score) for score in scores], weights=sizes) if scores else 0,
        "visible": sum(soft_log(shows[name]) for name in described.parts),
        "counts": sum(
            soft_log(1 - sum(counts[name][n] for n in range(1, 5) if not min(low, 4) <= n <= high))
            for name, (low, high) in described.counts.items()
        ),
        "expected": 0,
        "optional": 0,
        "foreign": 0,
    }
    for name in part_names[1:]:
        listed = next((key for key in BELIEFS if name in getattr(described, key)), None)
        belief, absent = BELIEFS.get(listed, 0.01), counts[name][0]
        term = {"parts": "expected", None: "foreign"}.get(listed, "optional")
        terms[term] += math.log(belief * (1 - absent) + (1 - belief) * absent)

    sides = list(
        zip(evidence.log_extents.numpy() + math.log(scale), evidence.extent_error.numpy(), strict=True)
    )
    fits = [_fit(described, sides, vertical, metric) for vertical in (2, 1, 0)]
    best = max(fits, key=lambda fit: sum(fit.values()))
    standing = upright and best is fits[0]
    terms["relations"] = standing * sum(
        soft_log(
            1
            - (1 - _holds(relation, probabilities, points[:used]))
            * shows[relation.part]
            * shows[relation.other]
        )
        for relation in described.relations
    )
    return terms | best, np.mean(scores) if scores else 0


def _fit(described, sides, vertical, metric):
    (height, high), (depth, deep), (width, wide) = (
        sides[vertical],
        *sorted(sides[:vertical] + sides[vertical + 1 :]),
    )
    measured = [
        (width, wide),
        (height, high),
        (height - width, math.hypot(high, wide)),
        (depth - width, math.hypot(deep, wide)),
    ]
    fits = []
    for (value, error), span in zip(measured, described.ranges(), strict=True):
        top = math.log(span[1])
        bottom, softness = min(math.log(span[0]), top - 0.1), 0.7 * float(error) + 0.025
        inside = expit((top - float(value)) / softness) - expit((bottom - float(value)) / softness)
        fits.append(max(math.log(inside / min(top - bottom, 1.8) + 1e-300), -8))
    share = 1 - described.tipped if vertical == 2 else described.tipped / 2
    return {"size": metric * sum(fits[:2]), "proportions": sum(fits[2:]), "pose": math.log(max(share, 1e-3))}


def _holds(relation, probabilities, points):
    weights = [probabilities[name] ** 2 + 1e-8 for name in (relation.part, relation.other)]
    centre, anchor = (np.average(points, axis=0, weights=own) for own in weights)
    if relation.kind == "above":
        return expit(6 * (centre[2] - anchor[2]))
    outer, inner = (
        np.average(((points - anchor)[:, :2] ** 2).sum(axis=1), weights=own) + 0.01 for own in weights
    )
    return expit(4 * math.log(outer / inner) + 1)
