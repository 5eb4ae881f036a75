"""What the model gives back for an object."""

from typing import NamedTuple

from dcc_perception.arrays import Floats


class Verdict(NamedTuple):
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
    # As in the network's `Evidence`, or None from a model with no such head.
    embedding: Floats | None = None
    part_log_extents: Floats | None = None
    part_extent_error: Floats | None = None
    kind_logits: Floats | None = None
