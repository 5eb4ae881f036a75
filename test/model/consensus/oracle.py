"""The consensus written plainly, one hypothesis at a time, straight from a class's description."""

import math

import numpy as np
import torch
from scipy.special import expit, softmax

LISTS = ("parts", "optional_parts", "rare_parts")


def soft_log(probability):
    return math.log(0.02 + 0.98 * probability)


def score_class(described, part_names, model, evidence, points, *, upright, metric, scale):
    """One object against one class: the terms that read its keys, by name, and the paper's score."""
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

    beliefs, edges = model.beliefs.presence.tolist(), model.beliefs.edges.T.tolist()
    rates = {
        (listed, seen): float(model.beliefs.stand_ins[row, column])
        for row, listed in enumerate(part_names)
        for column, seen in enumerate(part_names)
    }

    def or_stand_in(name, chances):
        return 1 - (1 - chances[name]) * math.exp(
            -sum(rates[name, seen] * chances[seen] for seen in part_names)
        )

    accepted = {
        seen: 1
        if seen in described.all_parts
        else 1 - math.exp(-sum(rates[n, seen] for n in described.all_parts))
        for seen in part_names[1:]
    }
    present = {name: 1 - own[0] for name, own in counts.items()}
    on_object = 1 - probabilities["background"] + 1e-6
    accounted = sum(probabilities[name] * share for name, share in accepted.items()) / on_object
    terms = {
        "explained": np.average([soft_log(share) for share in accounted], weights=on_object),
        "consensus": np.average([soft_log(score) for score in scores], weights=sizes) if scores else 0,
        "visible": sum(soft_log(or_stand_in(name, shows)) for name in described.parts),
        "counts": sum(
            soft_log(1 - sum(counts[name][n] for n in range(1, 5) if not min(low, 4) <= n <= high))
            for name, (low, high) in described.counts.items()
        ),
        "expected": 0,
        "optional": 0,
        "foreign": 0,
    }
    for name in part_names[1:]:
        kind = next((kind for kind, key in enumerate(LISTS) if name in getattr(described, key)), 3)
        chance = present[name] if kind else or_stand_in(name, present)
        agreement = math.log(beliefs[kind] * chance + (1 - beliefs[kind]) * (1 - chance))
        terms[("expected", "optional", "optional", "foreign")[kind]] += agreement * (
            1 - accepted[name] * (kind == 3)
        )

    sides = list(
        zip(evidence.log_extents.numpy() + math.log(scale), evidence.extent_error.numpy(), strict=True)
    )
    fits = [_fit(described, sides, vertical, metric, upright, edges) for vertical in (2, 1, 0)]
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
    terms["part_sizes"] = sum(
        present[part] * _part_fit(evidence, part_names.index(part), measure, span, scale, edges[4])
        for part, measure, span in described.statements()
        if metric or measure >= 3
    )
    return terms | best, np.mean(scores) if scores else 0


def _logs(span):
    return min(math.log(span[0]), math.log(span[1]) - 0.1), math.log(span[1])


def _inside(value, error, span, edges):
    (bottom, top), softness = _logs(span), edges[0] + edges[1] * float(error)
    return expit((top - float(value)) / softness) - expit((bottom - float(value)) / softness)


def _part_fit(evidence, part, measure, span, scale, edges):
    sides, errors = evidence.part_log_extents[part], evidence.part_extent_error[part]
    longest = evidence.log_extents.argmax()
    whole, length = (evidence.log_extents[longest], evidence.extent_error[longest]), (sides[0], errors[0])
    unit, unit_error = (-math.log(scale), 0) if measure < 3 else whole if measure == 3 else length
    inside = _inside(sides[measure % 3] - unit, math.hypot(errors[measure % 3], unit_error), span, edges)
    return max(math.log(inside * max(2 / np.ptp(_logs(span)), 1) + 1e-300), -4)


def _fit(described, sides, vertical, metric, upright, edges):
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
    for (value, error), span, own in zip(measured, described.ranges(), edges, strict=False):
        density = _inside(value, error, span, own) / min(np.ptp(_logs(span)), 1.8)
        fits.append(max(math.log(density + 1e-300), -own[2]))
    share = 1 - described.tipped if vertical == 2 else described.tipped / 2
    pose = math.log(max(share, 1e-3)) if upright else -1.1
    return {"size": metric * sum(fits[:2]), "proportions": sum(fits[2:]), "pose": pose}


def _holds(relation, probabilities, points):
    weights = [probabilities[name] ** 2 + 1e-8 for name in (relation.part, relation.other)]
    centre, anchor = (np.average(points, axis=0, weights=own) for own in weights)
    if relation.kind == "above":
        return expit(6 * (centre[2] - anchor[2]))
    outer, inner = (
        np.average(((points - anchor)[:, :2] ** 2).sum(axis=1), weights=own) + 0.01 for own in weights
    )
    return expit(4 * math.log(outer / inner) + 1)
