"""A prior as arrays, so that all its classes are scored in one pass."""

from collections.abc import Sequence

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.model.output import BACKGROUND, MAX_COUNT, PART_MEASURES
from dcc_perception.recognition.prior.description import RELATIONS, ObjectClass

MIN_POSE_SHARE = 1e-3
MIN_LOG_RANGE = 0.1


def tabulate(
    classes: Sequence[ObjectClass], part_names: Sequence[str], room: int = 1
) -> dict[str, Floats | Ints]:
    """The model's `PriorTables` describes each array. Lists are padded to the longest, and to `room`."""
    index, count = {name: row for row, name in enumerate(part_names)}, len(classes)
    stated = [list(entry.part_sizes | entry.part_proportions) for entry in classes]
    lengths = [
        (len(entry.all_parts), len(entry.counts), len(own), len(entry.relations))
        for entry, own in zip(classes, stated, strict=True)
    ]
    slots, counts, sizes, relations = np.max(lengths, axis=0).clip(min=room).tolist()
    parts, counted, measured, pairs = (
        np.full((count, *shape), BACKGROUND, np.int64)
        for shape in ([slots], [counts], [sizes], [relations, 2])
    )
    lists, wrong_counts, part_ranges, kinds = (
        np.zeros((count, *shape), np.float32)
        for shape in ((3, len(index)), (counts, MAX_COUNT), (sizes, len(PART_MEASURES), 2), (relations, 2))
    )
    for row, entry in enumerate(classes):
        if own := entry.all_parts:
            parts[row] = [index[part] for part in own + own[:1] * (slots - len(own))]
        for kind, listed in enumerate((entry.parts, entry.optional_parts, entry.rare_parts)):
            for part in listed:
                lists[row, kind, index[part]] = 1
        for place, (part, (low, high)) in enumerate(entry.counts.items()):
            counted[row, place] = index[part]
            wrong_counts[row, place] = [not min(low, MAX_COUNT) <= n <= high for n in range(1, MAX_COUNT + 1)]
        for part, measure, span in entry.statements():
            place = stated[row].index(part)
            measured[row, place], part_ranges[row, place, measure] = index[part], _logs(np.array(span))
        for place, relation in enumerate(entry.relations):
            pairs[row, place] = index[relation.part], index[relation.other]
            kinds[row, place, RELATIONS.index(relation.kind)] = 1
    poses = np.array([(1 - entry.tipped, entry.tipped / 2, entry.tipped / 2) for entry in classes])
    return {
        "slots": parts,
        "lists": lists,
        "counted": counted,
        "wrong_counts": wrong_counts,
        "measured": measured,
        "part_ranges": part_ranges,
        "relations": pairs,
        "relation_kinds": kinds,
        "log_ranges": _logs(np.array([entry.ranges() for entry in classes])),
        "log_poses": np.log(poses.clip(min=MIN_POSE_SHARE), dtype=np.float32),
    }


def _logs(ranges: Floats) -> Floats:
    logs = np.log(ranges, dtype=np.float32)
    logs[..., 0] = np.minimum(logs[..., 0], logs[..., 1] - MIN_LOG_RANGE)
    return logs
