"""A prior as arrays, so that all its classes are scored in one pass."""

from collections.abc import Collection, Sequence

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.model.output import BACKGROUND, MAX_COUNT
from dcc_perception.recognition.prior.description import RELATIONS, PartPrior, Relation

MIN_POSE_SHARE = 1e-3
MIN_LOG_RANGE = 0.1


def part_masks(part_names: Sequence[str], sets: Sequence[Collection[str]]) -> Floats:
    """`[sets, parts]`: 1 where the set holds the part."""
    flags = [[name in own for name in part_names] for own in sets]
    return np.array(flags, float).reshape(-1, len(part_names))


def tabulate(prior: PartPrior, part_names: Sequence[str]) -> dict[str, Floats | Ints]:
    """The model's `PriorTables` describes each array."""
    classes = prior.classes
    index = {name: row for row, name in enumerate(part_names)}

    def listed(key: str) -> Floats:
        return part_masks(part_names, [getattr(entry, key) for entry in classes])

    slots = [[index[part] for part in entry.all_parts] or [BACKGROUND] for entry in classes]
    most = max(map(len, slots))
    counts = sorted({item for entry in classes for item in entry.counts.items()})
    relations = list(dict.fromkeys(item for entry in classes for item in entry.relations))
    # ONNX Runtime 1.19 to 1.23 fails on an empty table, so that gets a row which no class owns.
    filler = part_names[BACKGROUND]
    counts, relations = counts or [(filler, (0, 0))], relations or [Relation(filler, RELATIONS[0], filler)]
    ranges = np.log([entry.ranges() for entry in classes])
    ranges[..., 0] = np.minimum(ranges[..., 0], ranges[..., 1] - MIN_LOG_RANGE)
    poses = np.array([(1 - c.tipped, c.tipped / 2, c.tipped / 2) for c in classes])
    pieces = range(1, MAX_COUNT + 1)

    indices = {
        "slots": [row + row[:1] * (most - len(row)) for row in slots],
        "counted_parts": [index[part] for part, _ in counts],
        "relations": [(index[r.part], RELATIONS.index(r.kind), index[r.other]) for r in relations],
    }
    numbers = {
        "expected": listed("parts"),
        "optional": listed("optional_parts"),
        "rare": listed("rare_parts"),
        "foreign": 1 - listed("all_parts"),
        "allowed_counts": [[min(low, MAX_COUNT) <= n <= high for n in pieces] for _, (low, high) in counts],
        "count_owners": [[c.counts.get(part) == span for c in classes] for part, span in counts],
        "relation_owners": [[relation in c.relations for c in classes] for relation in relations],
        "log_ranges": ranges,
        "log_poses": np.log(poses.clip(min=MIN_POSE_SHARE)),
    }
    return {
        **{name: np.array(values, np.int64) for name, values in indices.items()},
        **{name: np.array(values, np.float32) for name, values in numbers.items()},
    }
