"""Carries a hypothesis from the samples back to every input point, and measures its parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.boxes import Box, Cloud, fit_boxes
from dcc_perception.model.output import NetworkOutput
from dcc_perception.recognition.labelling.pieces import Choice, Pieces, piece_of_points, split_into_pieces
from dcc_perception.recognition.labelling.whole_box import whole_boxes
from dcc_perception.recognition.preprocessing.observation import Observation
from dcc_perception.recognition.prior import ObjectClass
from dcc_perception.results import DROPPED, Part

_SURELY_SINGLE = 0.8
_GRIPS, _LIKELY_GRIP = ("handle", "ring"), 0.6


class Hypothesis(NamedTuple):
    observation: Observation
    output: NetworkOutput
    described: ObjectClass | None  # any part may be given when it is None, or lists none
    affordances: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Labelling:
    part_ids: Ints
    parts: tuple[Part, ...]
    missing_parts: tuple[str, ...]
    box: Box
    whole_box: Box


class _Labelled(NamedTuple):
    part_ids: Ints
    whole: Cloud
    pieces: list[tuple[int, float, Ints, Cloud]]  # each one's part, score, input rows and points


def label_points(hypotheses: Sequence[Hypothesis], part_names: tuple[str, ...]) -> list[Labelling]:
    """The objects are worked on together, as one array, and none has a say in another's answer."""
    if not hypotheses:
        return []
    choices = [_choice(each, part_names) for each in hypotheses]
    seen, outputs = [each.observation for each in hypotheses], [each.output for each in hypotheses]
    labelled = [*map(_carried_to_points, seen, choices, split_into_pieces(choices))]
    wholes = [each.whole for each in labelled]
    boxes = fit_boxes([*wholes, *(piece[-1] for each in labelled for piece in each.pieces)])
    extents, errors = np.array([(each.extents, each.extent_error) for each in outputs]).transpose(1, 0, 2)
    hulls = whole_boxes(wholes, extents, errors, [each.viewpoint for each in seen])
    part_boxes, labellings = iter(boxes[len(wholes) :]), []
    for (_, _, described, tags), own, box, hull in zip(hypotheses, labelled, boxes, hulls, strict=False):
        parts = []
        for part, score, rows, (offsets, origin, _) in own.pieces:
            name, centroid = part_names[part], tuple((offsets.sum(axis=1) / len(rows) + origin).tolist())
            parts.append(Part(name, len(rows), score, tags.get(name, ()), centroid, next(part_boxes), rows))
        parts.sort(key=lambda part: -part.points)
        found = {part.name for part in parts}
        missing = tuple(name for name in (described.parts if described else ()) if name not in found)
        labellings.append(Labelling(own.part_ids, tuple(parts), missing, box, hull))
    return labellings


def _choice(hypothesis: Hypothesis, part_names: tuple[str, ...]) -> Choice:
    seen, output, described, _ = hypothesis
    assert seen.sample is not None
    names, probabilities = described.all_parts if described else (), output.part_probabilities
    if not names:
        names, probabilities = part_names[1:], _without_doubtful_grips(probabilities, part_names)
    allowed, counts = [part_names.index(name) for name in names], output.count_probabilities
    stated = described.counts if described else {}
    seems_single = (counts[:, 1] > _SURELY_SINGLE * counts[:, 1:].sum(axis=1)).tolist()
    single = [
        row
        for row, name in zip(allowed, names, strict=True)
        if (stated[name][1] == 1 if name in stated else seems_single[row])
    ]
    tree = KDTree(seen.sample.points, balanced_tree=False)
    return Choice(seen.sample, tree, probabilities, allowed, single, seen.metric)


def _carried_to_points(seen: Observation, choice: Choice, pieces: Pieces) -> _Labelled:
    centre = choice.sample.centre
    # Column-major, which makes every sum over the points several times quicker.
    columns = np.subtract(seen.points.T, centre[:, None], order="C")
    piece_of = piece_of_points(columns, choice.tree, pieces)
    part_ids = np.full(seen.rows, DROPPED, dtype=np.int32)
    part_ids[seen.valid] = np.append(pieces.parts, DROPPED).take(piece_of)
    members = (np.flatnonzero(piece_of == piece) for piece in range(len(pieces.parts)))
    found = [
        (part, score, seen.valid[rows], Cloud(columns.take(rows, axis=1), centre))
        for part, score, rows in zip(pieces.parts.tolist(), pieces.scores.tolist(), members, strict=True)
        if len(rows)
    ]
    return _Labelled(part_ids, Cloud(columns.compress(piece_of != DROPPED, axis=1), centre, seen.up), found)


def _without_doubtful_grips(probabilities: Floats, part_names: tuple[str, ...]) -> Floats:
    """Handles are common and of any shape, so they are the best guess wherever the network is at a loss."""
    is_grip = np.array([name in _GRIPS for name in part_names])
    return np.where(is_grip & (probabilities < _LIKELY_GRIP), 0, probabilities)
