"""The score's `allowance` term, for a described class that the model never trained on.

The score's weights were fitted on trained classes, whose hidden parts the network can guess and whose parts
it calls what their descriptions do. Neither holds for a new class: it may say `foot` where the network sees a
`base`. So a similar part may stand in for a listed one, the list of parts counts for less, and size for more.
"""

from collections.abc import Collection
from functools import partial

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.model.consensus.beliefs import EXPECTED, FOREIGN
from dcc_perception.model.output import BACKGROUND, TERMS
from dcc_perception.model.weights import Model
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.recognition.prior.tables import part_masks

SIMILAR_PARTS = (
    {"lump", "pillow", "pouch"},
    {"body", "container"},
    {"case", "housing", "cabinet"},
    {"barrel", "housing"},
    {"lid", "cap", "seal"},
    {"foot", "base"},
    {"stem", "pole", "neck"},
    {"shaft", "pole"},
    {"spout", "pipe"},
    {"blade", "paddle", "scoop"},
    {"handle", "ring"},
)
# Chosen on tune scans of five described classes.
_STAND_IN, _PARTS_FACTOR, _SIZE_FACTOR = 0.8, 0.5, 1.5
_PART_TERMS = [TERMS.index(name) for name in ("expected", "foreign")]
_SIZE_TERMS = [TERMS.index(name) for name in ("size", "proportions")]


class Allowance:
    def __init__(self, prior: PartPrior, model: Model, trained: Ints) -> None:
        """`trained` are rows of the prior. A class with examples needs no allowance either."""
        self._model, part_names = model, model.architecture.part_names
        masks = partial(part_masks, part_names)
        new = {
            row: entry
            for row, entry in enumerate(prior.classes)
            if entry.parts and not entry.examples and row not in trained
        }
        self._rows, self._size = np.array([*new], int), len(prior.classes) + 1
        self._similar = masks([_similar_to(entry.all_parts) for entry in new.values()])
        self._foreign = 1 - masks([entry.all_parts for entry in new.values()]) - self._similar
        self._foreign[:, BACKGROUND] = 0
        needs = [(place, entry, part) for place, entry in enumerate(new.values()) for part in entry.parts]
        self._owners = np.array([place for place, _, _ in needs], int)
        self._needed = np.array([part_names.index(part) for _, _, part in needs], int)
        self._stand_ins = masks([_similar_to([part]) - {*entry.all_parts} for _, entry, part in needs])

    def __call__(self, so_far: Judgement) -> Floats | None:
        """What to add to each class's own terms."""
        output, weights = so_far.output, self._model.score_weights[so_far.observation.metric]
        if not (output and len(self._rows)):
            return None
        present = 1 - output.count_probabilities[:, 0].astype(float)
        no_stand_in = np.exp(self._stand_ins @ np.log1p(-_STAND_IN * present))
        found = 1 - (1 - present[self._needed]) * no_stand_in
        expected = np.bincount(self._owners, _agreement(found, EXPECTED))
        foreign = self._foreign @ _agreement(present, FOREIGN)
        foreign += self._similar @ _agreement((1 - _STAND_IN) * present, FOREIGN)

        terms, scores = output.terms[self._rows], np.zeros(self._size)
        parts = _PARTS_FACTOR * (weights["expected"] * expected + weights["foreign"] * foreign)
        sizes = (_SIZE_FACTOR - 1) * terms[:, _SIZE_TERMS].sum(axis=1)
        scores[self._rows] = parts - terms[:, _PART_TERMS].sum(axis=1) + sizes
        return weights["allowance"] * scores


def _similar_to(parts: Collection[str]) -> set[str]:
    return {name for group in SIMILAR_PARTS if not group.isdisjoint(parts) for name in group} - {*parts}


def _agreement(present: Floats, belief: float) -> Floats:
    return np.log(present * belief + (1 - present) * (1 - belief))
