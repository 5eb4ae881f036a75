"""Splits a cloud by a field of ids."""

from collections.abc import Callable, Collection
from itertools import count

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import valid_rows
from dcc_perception.segmentation.clusters import find_objects, group_rows

MAX_OBJECTS = 256
_NO_ID = 2**32 - 1  # -1, as an unsigned field holds it


def split_by_id(points: Floats, ids: Ints, background: Collection[int], *, semantic: bool) -> dict[int, Ints]:
    """The rows of each object, by instance id. Negative ids are background too.

    A `semantic` id may cover several objects.
    """
    wanted = valid_rows(points) & (ids >= 0) & (ids < _NO_ID)
    for number in background:
        wanted &= ids != number
    rows = np.flatnonzero(wanted)
    _check_count(int(np.count_nonzero(np.diff(np.sort(ids[rows])))) + 1)
    objects: dict[int, Ints] = {number: rows[own] for number, own in group_rows(ids[rows]).items()}
    return parted(objects, lambda own: find_objects(points[own]), background) if semantic else objects


def parted(
    objects: dict[int, Ints], pieces: Callable[[Ints], list[Ints]], background: Collection[int]
) -> dict[int, Ints]:
    """Each object's largest piece keeps its id, and the others get new ones."""
    spare = (number % _NO_ID for number in count(max([0, *objects, *background]) + 1))
    found = dict(objects)
    for number, own in objects.items():
        for rank, piece in enumerate(pieces(own)):
            found[next(spare) if rank else number] = own[piece]
        _check_count(len(found))
    return found


def _check_count(objects: int) -> None:
    if objects > MAX_OBJECTS:
        raise DccError(
            f"{objects:,} objects in one cloud; the limit is {MAX_OBJECTS}. "
            "If the field holds no object ids, set instance_field to another, or to none"
        )
