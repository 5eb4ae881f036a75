"""A prior as arrays, so that all its classes are scored in one pass."""

from collections.abc import Sequence

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.model.output import BACKGROUND, MAX_COUNT, PART_MEASURES
from dcc_perception.recognition.prior.description import RELATIONS, ObjectClass

MIN_POSE_SHARE = 1e-3
MIN_LOG_RANGE = 0.1


def tabulate(
    classes: Sequence[ObjectClass], part_names: Sequence[str], *, slots: int = 1, relations: int = 1
) -> dict[str, Floats | Ints]:
    """The model's `PriorTables` describes each array. `slots` and `relations` ask for more padding."""
    index, count = {name: row for row, name in enumerate(part_names)}, len(classes)
    slots = max(slots, *(len(entry.all_parts) for entry in classes))
    relations = max(relations, *(len(entry.relations) for entry in classes))
    parts, pairs = (np.full(shape, BACKGROUND, np.int64) for shape in ((count, slots), (count, relations, 2)))
    lists, wrong_counts, part_ranges, kinds = (
        np.zeros((count, *shape), np.float32)
        for shape in ((3, len(index)), (slots, MAX_COUNT), (slots, len(PART_MEASURES), 2), (relations, 2))
    )
    for row, entry in enumerate(classes):
        own = entry.all_parts
        if own:
            parts[row] = [index[part] for part in own + own[:1] * (slots - len(own))]
        for kind, listed in enumerate((entry.parts, entry.optional_parts, entry.rare_parts)):
            for part in listed:
                lists[row, kind, index[part]] = 1
        for part, (low, high) in entry.counts.items():
            allowed = (min(low, MAX_COUNT) <= pieces <= high for pieces in range(1, MAX_COUNT + 1))
            wrong_counts[row, own.index(part)] = [not each for each in allowed]
        for part, measure, span in entry.statements():
            part_ranges[row, own.index(part), measure] = _logs(np.array(span))
        for place, relation in enumerate(entry.relations):
            pairs[row, place] = index[relation.part], index[relation.other]
            kinds[row, place, RELATIONS.index(relation.kind)] = 1
    poses = np.array([(1 - entry.tipped, entry.tipped / 2, entry.tipped / 2) for entry in classes])
    return {
        "slots": parts,
        "lists": lists,
        "wrong_counts": wrong_counts,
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
