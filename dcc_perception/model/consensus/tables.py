"""A prior as tensors, so that all its classes are scored in one pass."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from dcc_perception.model.networks.part_model import MAX_COUNT
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.recognition.prior.description import RELATIONS

# How likely an object is to have a part, by the list that its class names the part in.
EXPECTED, OPTIONAL, RARE, FOREIGN = 0.98, 0.6, 0.2, 0.01
MIN_POSE_SHARE = 1e-3
MIN_LOG_RANGE = 0.1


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

    def __init__(self, prior: PartPrior, part_names: Sequence[str]) -> None:
        super().__init__()
        classes = prior.classes
        index = {name: row for row, name in enumerate(part_names)}

        def listed(key: str) -> list[list[float]]:
            return [[float(part in getattr(entry, key)) for part in index] for entry in classes]

        slots = [[index[part] for part in entry.all_parts] for entry in classes]
        most = max(map(len, slots))
        counts = sorted({item for entry in classes for item in entry.counts.items()})
        relations = list(dict.fromkeys(item for entry in classes for item in entry.relations))
        ranges = np.log([entry.ranges() for entry in classes])
        ranges[..., 0] = np.minimum(ranges[..., 0], ranges[..., 1] - MIN_LOG_RANGE)
        poses = np.array([(1 - c.tipped, c.tipped / 2, c.tipped / 2) for c in classes])
        pieces = range(1, MAX_COUNT + 1)

        indices = {
            "slots": [row + row[:1] * (most - len(row)) for row in slots],
            "counted_parts": [index[part] for part, _ in counts],
            "relations": np.reshape(
                [(index[r.part], RELATIONS.index(r.kind), index[r.other]) for r in relations], (-1, 3)
            ),
        }
        numbers = {
            "expected": listed("parts"),
            "optional": listed("optional_parts"),
            "rare": listed("rare_parts"),
            "foreign": 1 - np.array(listed("all_parts")),
            "allowed_counts": np.reshape(
                [[min(low, MAX_COUNT) <= n <= high for n in pieces] for _, (low, high) in counts],
                (-1, MAX_COUNT),
            ),
            "count_owners": np.reshape(
                [[c.counts.get(part) == span for c in classes] for part, span in counts],
                (-1, len(classes)),
            ),
            "relation_owners": np.reshape(
                [[relation in c.relations for c in classes] for relation in relations],
                (-1, len(classes)),
            ),
            "log_ranges": ranges,
            "log_poses": np.log(poses.clip(min=MIN_POSE_SHARE)),
        }
        for tables, dtype in ((indices, torch.long), (numbers, torch.float32)):
            for name, values in tables.items():
                self.register_buffer(name, torch.tensor(values, dtype=dtype))
