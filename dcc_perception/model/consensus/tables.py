"""A prior as tensors, so that all its classes are scored in one pass."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor

from dcc_perception.arrays import Floats, Ints


class PriorTables(NamedTuple):
    """Each has one row a class."""

    slots: Tensor  # [slots]: its parts, padded with the first
    lists: Tensor  # [3, parts]: 1 where the part is expected, optional or rare
    counted: Tensor  # [counts]: the parts whose pieces it counts, padded with the background
    wrong_counts: Tensor  # [counts, MAX_COUNT]: 1 where the part may not be in so many pieces
    measured: Tensor  # [measured]: the parts whose sizes it states, padded likewise
    part_ranges: Tensor  # [measured, PART_MEASURES, 2], in logs; of no width where nothing is stated
    relations: Tensor  # [relations, 2]: a part and another, padded likewise
    relation_kinds: Tensor  # [relations, 2]: 1 for above, or for beside
    log_ranges: Tensor  # [4, 2]: see ObjectClass.ranges
    log_poses: Tensor  # [3]: standing, and tipped either way

    @classmethod
    def of(cls, arrays: Mapping[str, Floats | Ints | Tensor]) -> "PriorTables":
        return cls(*(torch.as_tensor(arrays[name]) for name in cls._fields))
