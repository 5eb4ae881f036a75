"""Carries a hypothesis from the samples back to every input point, and measures its parts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.boxes import Box, fit_box
from dcc_perception.geometry.points import subsample
from dcc_perception.model.output import NetworkOutput
from dcc_perception.recognition.labelling.pieces import piece_of_points, split_into_pieces
from dcc_perception.recognition.preprocessing.observation import Observation
from dcc_perception.recognition.prior import ObjectClass
from dcc_perception.results import DROPPED, Part

_SURELY_SINGLE = 0.8
_GRIPS, _LIKELY_GRIP = ("handle", "ring"), 0.6


@dataclass(frozen=True)
class Labelling:
    part_ids: Ints
    parts: tuple[Part, ...]
    missing_parts: tuple[str, ...]
    box: Box
    subsample: Floats  # a few hundred of the labelled points


def label_points(
    observation: Observation,
    output: NetworkOutput,
    described: ObjectClass | None,
    affordances: Mapping[str, tuple[str, ...]],
    part_names: tuple[str, ...],
) -> Labelling:
    """Labels the object with the parts of a class, or with any part when it is None or lists none."""
    sample = observation.sample
    assert sample is not None
    names, probabilities = described.all_parts if described else (), output.part_probabilities
    if not names:
        names, probabilities = part_names[1:], _without_doubtful_grips(probabilities, part_names)
    allowed = [part_names.index(name) for name in names]
    single = [row for row in allowed if _is_single(output, row, part_names[row], described)]
    tree = KDTree(sample.points, balanced_tree=False)
    pieces = split_into_pieces(sample, tree, probabilities, allowed, single, scanned=observation.metric)

    # Column-major, which makes every sum over the points several times quicker.
    columns = np.subtract(observation.points.T, sample.centre[:, None], order="C")
    piece_of = piece_of_points(columns, tree, pieces)
    part_ids = np.full(observation.rows, DROPPED, dtype=np.int32)
    part_ids[observation.valid] = np.append(pieces.parts, DROPPED)[piece_of]

    parts = []
    for piece, (row, score) in enumerate(zip(pieces.parts, pieces.scores.tolist(), strict=True)):
        members = np.flatnonzero(piece_of == piece)
        if count := len(members):
            name, own = part_names[row], columns.take(members, axis=1)
            centroid = tuple((own.sum(axis=1) / count + sample.centre).tolist())
            box, rows = fit_box(own, sample.centre), observation.valid[members]
            parts.append(Part(name, count, score, affordances.get(name, ()), centroid, box, rows))
    kept = columns.compress(piece_of != DROPPED, axis=1)
    found = {part.name for part in parts}
    return Labelling(
        part_ids,
        tuple(sorted(parts, key=lambda part: -part.points)),
        tuple(name for name in (described.parts if described else ()) if name not in found),
        fit_box(kept, sample.centre, observation.up),
        subsample(kept.T, 512) + sample.centre,
    )


def _without_doubtful_grips(probabilities: Floats, part_names: tuple[str, ...]) -> Floats:
    """Handles are common and of any shape, so they are the best guess wherever the network is at a loss."""
    is_grip = np.array([name in _GRIPS for name in part_names])
    return np.where(is_grip & (probabilities < _LIKELY_GRIP), 0, probabilities)


def _is_single(output: NetworkOutput, row: int, name: str, described: ObjectClass | None) -> bool:
    if described and name in described.counts:
        return described.counts[name][1] == 1
    counts = output.count_probabilities[row]
    return bool(counts[1] > _SURELY_SINGLE * counts[1:].sum())
