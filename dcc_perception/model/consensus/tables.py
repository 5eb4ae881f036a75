"""A prior as tensors, so that all its classes are scored in one pass."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from dcc_perception.arrays import Floats, Ints


class PriorTables(nn.Module):
    slots: Tensor  # [classes, slots]: each class's parts, padded with its first
    expected: Tensor  # [classes, parts], like the three below: 1 where the part is so listed
    optional: Tensor
    rare: Tensor
    foreign: Tensor
    counted_parts: Tensor  # [counts]
    allowed_counts: Tensor  # [counts, MAX_COUNT]
    count_owners: Tensor  # [counts, classes]
    relations: Tensor  # [relations, 3]: part, kind, other part
    relation_owners: Tensor  # [relations, classes]
    log_ranges: Tensor  # [classes, 4, 2]: see ObjectClass.ranges
    log_poses: Tensor  # [classes, 3]: standing, and tipped either way

    def __init__(self, arrays: Mapping[str, Floats | Ints | Tensor]) -> None:
        super().__init__()
        for name, values in arrays.items():
            self.register_buffer(name, values if isinstance(values, Tensor) else torch.from_numpy(values))
