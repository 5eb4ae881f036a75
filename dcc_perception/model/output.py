"""What the model gives back for an object."""

from collections.abc import Mapping
from typing import NamedTuple

from dcc_perception.arrays import Floats

BACKGROUND = 0  # among the parts
MAX_COUNT = 4
NO_IDEA = 10.0  # as an error, in logs
TERMS = (
    *("explained", "consensus", "visible", "expected", "optional", "foreign"),
    *("counts", "relations", "proportions", "pose", "size"),
)


class NetworkOutput(NamedTuple):
    """The network's and the consensus's findings on one object."""

    part_probabilities: Floats  # [samples, parts]
    count_probabilities: Floats  # [parts, 0..MAX_COUNT]
    extents: Floats  # [3]: long, short and vertical sides, in the input's units
    extent_error: Floats  # [3]: the expected error of their logarithms
    logits: Floats  # [classes + 1]
    paper: Floats  # [classes]
    terms: Floats  # [classes, TERMS], weighted
    part_scores: Floats  # [classes, slots]
    stance: Floats  # [classes]: 0 where the class fits best standing as usual, else 1 or 2
    embedding: Floats  # of unit length: alike for objects of a kind
    part_log_extents: Floats  # [parts, 3]: each one's largest piece, longest side first, in the view's units
    part_extent_error: Floats
    kind_logits: Floats  # [kinds + 1]; the last is anything else

    @classmethod
    def of(cls, batch: Mapping[str, Floats], row: int) -> "NetworkOutput":
        return cls(*(batch[name][row] for name in cls._fields))
