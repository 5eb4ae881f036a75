"""Finds what is wrong with a mask of ids: blended borders, or another camera's outlines."""

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import Notices
from dcc_perception.geometry.points import subsample

_ROWS = 120  # that are looked at
_RAMP_PIXELS, _RAMP_SHARE, _FEWEST_STEPS = 3, 0.25, 20
_SOLID = 5  # pixels across a patch of one value
_REACH, _EDGE, _ON_EDGES = 3, 0.015, 0.3  # pixels; metres; a share of the outline


def mended(mask: Ints, name: str, warn: Notices) -> Ints:
    if not _is_blended(mask):
        return mask
    warn.once(
        f"the ids on {name} blend at their borders, as interpolation leaves them, so only solid patches "
        "count; threshold each mask, and resize it by nearest neighbour"
    )
    return _hardened(mask)


def _is_blended(mask: Ints) -> bool:
    """Whether its borders are ramps, as interpolation leaves them. Between true ids there is one step."""
    steps = np.diff(subsample(mask, _ROWS).astype(np.int64)).ravel()
    places = np.flatnonzero(steps)
    rising = steps[places] > 0
    on_a_ramp = (np.diff(places) <= _RAMP_PIXELS) & (rising[1:] == rising[:-1])
    return len(places) >= _FEWEST_STEPS and bool(on_a_ramp.mean() > _RAMP_SHARE)


def _hardened(mask: Ints) -> Ints:
    """Each blended pixel takes the id of the nearest solid patch."""
    blended = ndimage.minimum_filter(mask, _SOLID) != ndimage.maximum_filter(mask, _SOLID)
    if blended.all():
        return np.zeros_like(mask)
    return mask[tuple(ndimage.distance_transform_edt(blended, return_distances=False, return_indices=True))]


def follows_depth(mask: Ints, depth: Floats | Ints, scale: float) -> bool:
    """Whether the depth falls away across the mask's outlines, as it does behind an object."""
    rows, columns = np.nonzero(mask[:, 1:] != mask[:, :-1])
    sides = [(rows, (columns + shift).clip(0, mask.shape[1] - 1)) for shift in (-_REACH, _REACH + 1)]
    left, right = (depth[side].astype(float) * scale for side in sides)
    outline = (mask[sides[0]] == 0) != (mask[sides[1]] == 0)
    with np.errstate(invalid="ignore"):
        inside, outside = np.where(mask[sides[0]] != 0, (left, right), (right, left))
        on_edge = (inside > 0) & (~(outside > 0) | (outside - inside > _EDGE))
    # A mask that is merely shifted still meets edges on one side.
    halves = [on_edge[outline & ((mask[sides[0]] != 0) == is_left)] for is_left in (True, False)]
    return all(half.mean() > _ON_EDGES for half in halves if len(half))
