"""The score's `part_sizes` term: do the parts have the sizes and proportions that a class gives them?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from dcc_perception.arrays import Floats
from dcc_perception.model.consensus.beliefs import LOGISTIC_PER_ERROR, RANGE_SOFTNESS
from dcc_perception.model.output import NetworkOutput
from dcc_perception.model.weights import Model
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.prior import ObjectClass, PartPrior
from dcc_perception.recognition.prior.description import PART_SIDES, Range
from dcc_perception.recognition.prior.tables import MIN_LOG_RANGE

# The spread, in logs, of a measure that a class leaves open. A narrower range gains when it fits.
UNSTATED = 2.0
FLOOR = -4.0
MEASURES = (*PART_SIDES, "length/object", "width/length", "thickness/length")


class Statement(NamedTuple):
    part: str
    measure: int  # into MEASURES
    expected: Range


def statements(described: ObjectClass) -> Iterator[Statement]:
    for first, by_part in ((0, described.part_sizes), (len(PART_SIDES), described.part_proportions)):
        for part, sides in by_part.items():
            yield from (Statement(part, first + PART_SIDES.index(side), span) for side, span in sides.items())


def measure_parts(output: NetworkOutput, scale: float) -> tuple[Floats, Floats]:
    """The logs of each part's MEASURES, hidden side included, and their errors: `[parts, MEASURES]`."""
    sides, errors = output.part_log_extents + np.log(scale), output.part_extent_error
    longest = output.extents.argmax()
    units, unit_errors = sides[:, [0, 0, 0]], errors[:, [0, 0, 0]]
    units[:, 0], unit_errors[:, 0] = np.log(output.extents[longest]), output.extent_error[longest]
    return np.hstack([sides, sides - units]), np.hstack([errors, np.hypot(errors, unit_errors)])


class PartSizes:
    def __init__(self, prior: PartPrior, model: Model) -> None:
        self._model, part_names = model, model.architecture.part_names
        stated = [(row, each) for row, entry in enumerate(prior.classes) for each in statements(entry)]
        self._rows = np.array([row for row, _ in stated], int)
        self._parts = np.array([part_names.index(each.part) for _, each in stated], int)
        self._measures = np.array([each.measure for _, each in stated], int)
        low, self._high = np.log([each.expected for _, each in stated]).reshape(-1, 2).T
        self._low = np.minimum(low, self._high - MIN_LOG_RANGE)
        self._gain = np.maximum(UNSTATED / (self._high - self._low), 1)
        self._size = len(prior.classes) + 1

    def __call__(self, so_far: Judgement) -> Floats | None:
        """A statement counts as far as the object has that part."""
        output, view, metric = so_far.output, so_far.observation.view, so_far.observation.metric
        if not (output and view and len(self._rows)):
            return None
        value, error = (each[self._parts, self._measures] for each in measure_parts(output, view.scale))
        softness = LOGISTIC_PER_ERROR * error + RANGE_SOFTNESS
        inside = expit((self._high - value) / softness) - expit((self._low - value) / softness)
        fits = np.log(np.maximum(inside * self._gain, np.exp(FLOOR)))
        present = 1 - output.count_probabilities[self._parts, 0]
        counted = metric | (self._measures >= len(PART_SIDES))
        weight = self._model.score_weights[metric]["part_sizes"]
        return weight * np.bincount(self._rows, fits * present * counted, self._size)
