"""What the model gives back for an object."""

from collections.abc import Mapping
from typing import NamedTuple

from dcc_perception.arrays import Floats

BACKGROUND = 0  # among the parts
MAX_COUNT = 4
NO_IDEA = 10.0  # as an error, in logs
TERMS = (
    *("explained", "consensus", "visible", "expected", "optional", "foreign"),
    *("counts", "relations", "proportions", "pose", "size", "part_sizes", "resemblance"),
)
PART_MEASURES = ("length", "width", "thickness", "length/object", "width/length", "thickness/length")


class NetworkOutput(NamedTuple):
    """The network's and the consensus's findings on one object."""

    part_probabilities: Floats  # [samples, parts]
    count_probabilities: Floats  # [parts, 0..MAX_COUNT]
    extents: Floats  # [3]: long, short and vertical, in the input's units; longest first without gravity
    extent_error: Floats  # [3]: the expected error of their logarithms
    logits: Floats  # [classes + 1]
    paper: Floats  # [classes]
    terms: Floats  # [classes, TERMS], weighted
    part_scores: Floats  # [classes, slots]
    stance: Floats  # [classes]: 0 where the class fits best standing as usual, else 1 or 2
    embedding: Floats  # of unit length: alike for objects of a kind
    part_measures: Floats  # [parts, PART_MEASURES], in logs: of each one's largest piece
    part_measure_errors: Floats

    @classmethod
    def of(cls, batch: Mapping[str, Floats], row: int) -> "NetworkOutput":
        return cls(*(batch[name][row] for name in cls._fields))
