"""Finds the ground that a model of an object is often saved with."""

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.geometry.vectors import standing

_FLAT = 1e-4  # of the whole mesh's size
_SHEET_SHARE = 0.05  # of the surface
_SUNK, _MARGIN = 0.1, 0.05  # of the object's size
_CUTS = (0.1, 0.25, 0.5)  # of the height
_SLAB_THINNESS, _SLAB_MARGIN, _SLAB_SHARE = 0.15, 0.25, 0.4


def ground_sheets(vertices: Floats, faces: Ints, areas: Floats, up: Floats) -> Mask:
    """The faces of a floor or a backdrop: sheets with no thickness, that reach past all the rest.

    They may face along any of the file's axes, since `up` may be a guess, but not down, as a table top does.
    """
    tolerance, sheets = _FLAT * np.ptp(vertices, axis=0).max(), []
    for normal in (up, *(axis for axis in (*np.eye(3), *-np.eye(3)) if abs(axis @ up) < 0.9)):
        heights = (vertices @ normal)[faces]
        low, high = heights.min(axis=1), heights.max(axis=1)
        flat = (high - low < tolerance) & (low - low.min() < _SUNK * (high.max() - low.min()) + tolerance)
        if areas[flat].sum() > _SHEET_SHARE * areas.sum():
            steps, step_of = np.unique(np.round(low[flat] / tolerance), return_inverse=True)
            level = steps[np.bincount(step_of, areas[flat]).argmax()] * tolerance
            sheets.append((normal, flat & (np.abs(low - level) < tolerance)))
    ground = np.zeros(len(faces), bool) | np.any([sheet for _, sheet in sheets], axis=0)
    if ground.all() or not ground.any():
        return np.zeros(len(faces), bool)
    for normal, sheet in sheets:
        margins = _margins(standing(vertices, normal), faces[sheet], faces[~ground])
        # A backdrop ends at the floor, so one side may be flush.
        if margins[0] < -_MARGIN or margins[1] < _MARGIN:
            return np.zeros(len(faces), bool)
    return ground


def stands_on_a_slab(vertices: Floats, faces: Ints, areas: Floats, up: Floats) -> bool:
    """A thick or a scanned ground, which shape alone cannot tell from a brim or a lamp's foot."""
    local = standing(vertices, up)
    heights = local[:, 2][faces]
    tops, bottom = heights.max(axis=1), heights.min()
    for cut in (tops.max() - bottom) * np.array(_CUTS):
        below = tops < bottom + cut
        if areas[below].sum() > _SLAB_SHARE * areas.sum() and not below.all():
            is_thin = cut < _SLAB_THINNESS * np.ptp(_corners(local, faces[below])[:, :2], axis=0).min()
            if is_thin and _margins(local, faces[below], faces[~below])[0] > _SLAB_MARGIN:
                return True
    return False


def _corners(vertices: Floats, faces: Ints) -> Floats:
    return vertices[np.bincount(faces.ravel(), minlength=len(vertices)) > 0]


def _margins(local: Floats, outer: Ints, inner: Ints) -> Floats:
    """How far one set of faces reaches past another on four sides, in the inner's widths. Least first."""
    wide, narrow = _corners(local, outer)[:, :2], _corners(local, inner)[:, :2]
    margins = np.r_[narrow.min(axis=0) - wide.min(axis=0), wide.max(axis=0) - narrow.max(axis=0)]
    return np.sort(margins) / max(np.ptp(narrow, axis=0).max(), np.finfo(np.float32).tiny)
