"""Which points of an object may cut. Lengths are metres.

Names and part labels are not trusted. A depth camera barely sees a blade, so a knife's labels can be the
wrong way round, and half a knife looks like a pen. All of a thing that may have a blade is therefore sharp,
except where its own shape shows a handle or a ring.
"""

import numpy as np

from dcc_perception.arrays import Floats, Mask
from dcc_perception.geometry.boxes import HEADINGS
from dcc_perception.geometry.points import subsample
from dcc_perception.geometry.vectors import cross, lengths
from dcc_perception.results import Recognition

# The chance of a blade that a thing this flat and this long may have: half that of any partly hidden one of
# the tune splits whose blade would be grasped.
_TOLERATED, _FLAT, _LONG = 0.0035, 0.015, 0.1
# A blade may be cut out together with what it lies on. The same margin holds for such a bulky thing.
_MOST_TOLERATED, _THICKEST = 0.01, 0.06
_SHORTEST_HANDLE, _HIDDEN_CAUTION = 0.12, 8

_SUBSAMPLE = 1024
_LONGEST = 2.0  # no hand tool is longer, and slices and cells stay few
_SLICE, _SLICE_POINTS = 0.015, 8
_HANDLE_SLICES, _BLADE_SLICES, _BUTT_SLICES = 3, 4, 2
_MOSTLY = 0.7  # of a handle's slices must show that they are one
_STOUTEST = 0.015  # a handle's greatest standard deviation across; more is a mask that spills
_SOLID = 0.0045  # a cross-section's least standard deviation; noise gives a shiny blade up to 0.004
_STEP = 0.005  # from the top of a blade up to its handle
_LYING = 0.25  # the sine of a slope. On a steeper one, any end stands above the other
_ROUND = 0.2  # a handle's thickness over its breadth
_CLEARLY = 1.4  # times the other end's thickness or roundness
_CELL, _HOLE_CELLS = 0.004, 6  # a shiny blade has smaller holes, where it returns no depth
_HOLE_TO_PIVOT = 0.06
_STOWAWAY, _LOW, _BEYOND = 0.001, 0.02, 0.02  # a chance; above the lowest points; outside the rest
_COMPASS = np.vstack([HEADINGS[::10], -HEADINGS[::10]])


def sharp_points(recognition: Recognition, points: Floats, up: Floats | None) -> Mask:
    """The rows of `points`, `[N, 3]`, that a gripper must keep away from. Only parts are judged."""
    sharp = np.zeros(len(points), bool)
    is_doubtful = may_have_a_blade(recognition)
    if is_doubtful or _may_be_a_handle(recognition):
        parts = recognition.parts
        rows, sizes = np.concatenate([part.rows for part in parts]), [len(part.rows) for part in parts]
        blade = np.repeat([part.cuts for part in parts], sizes)
        ring = np.repeat([part.name == "ring" for part in parts], sizes)
        offsets = points.take(rows, axis=0) - np.array(parts[0].centroid)
        axes = np.linalg.eigh(np.cov(subsample(offsets, _SUBSAMPLE).T))[1][:, ::-1]
        local = axes.T @ offsets.T
        if np.ptp(local[0]) > _LONGEST:
            blunt = np.zeros(len(rows), bool)
        elif not is_doubtful:
            blunt = (local[0] > local[0].min() + _CELL) & (local[0] < local[0].max() - _CELL)
        elif ring.any():
            blunt = _rings(local[:2], ring, blade)
        else:
            blunt = _handle(local, blade, None if up is None else axes.T @ up / np.sqrt(up @ up))
        sharp[rows] = ~blunt
    elif up is not None and recognition.parts and recognition.blade_chance > _STOWAWAY:
        rows = np.concatenate([part.rows for part in recognition.parts])
        sharp[rows] = _lying_beside(points.take(rows, axis=0) - np.array(recognition.parts[0].centroid), up)
    for part in recognition.parts:
        sharp[part.rows] |= part.cuts
    return sharp


def may_have_a_blade(recognition: Recognition, caution: float = 1.0) -> bool:
    """The flatter and longer a thing is, the less doubt there may be."""
    if not recognition.parts:
        return False
    if "blade" in recognition.missing_parts or any(part.cuts for part in recognition.parts):
        return True
    assert recognition.whole_box
    thickness, _, length = sorted(recognition.whole_box.size)
    tolerated = min(_TOLERATED * (thickness / _FLAT) ** 3 * (_LONG / length) ** 2, _MOST_TOLERATED)
    return thickness < _THICKEST and caution * recognition.blade_chance > tolerated


def _may_be_a_handle(recognition: Recognition) -> bool:
    """With its blade wholly hidden, at either end."""
    is_long = recognition.whole_box is not None and max(recognition.whole_box.size) > _SHORTEST_HANDLE
    return is_long and may_have_a_blade(recognition, _HIDDEN_CAUTION)


def _lying_beside(offsets: Floats, up: Floats) -> Mask:
    """What lies flat beyond the outline of a taller thing: a blade may have been cut out with it."""
    x = cross(up, np.eye(3)[np.abs(up).argmin()])
    axes = np.array([x, cross(up, x), up])
    local = axes / lengths(axes)[:, None] @ offsets.T
    is_low = local[2] < np.partition(local[2], len(offsets) // 100)[len(offsets) // 100] + _LOW
    beside = np.zeros(len(offsets), bool)
    if not is_low.all():
        outline = (_COMPASS @ subsample(local[:2].T[~is_low], _SUBSAMPLE).T).max(axis=1, keepdims=True)
        beside[is_low] = (_COMPASS @ local[:2, is_low] - outline).max(axis=0) > _BEYOND
    return beside if np.count_nonzero(beside) >= _SLICE_POINTS else np.zeros_like(beside)


def _handle(local: Floats, blade: Mask, up: Floats | None) -> Mask:
    """The end that is too solid for a blade, or that is rounder than its blade and stands above it.

    `local` is `[3, N]`, with x along the object.
    """
    slices = ((local[0] - local[0].min()) / _SLICE).astype(np.intp)
    some, count = np.s_[:: 1 + len(slices) // _SUBSAMPLE], int(slices.max()) + 1
    (_, y, z), owners = local[:, some], slices[some]
    sizes = np.bincount(owners, minlength=count)
    columns = y, z, y * y, y * z, z * z, blade[some]
    y, z, yy, yz, zz, labelled = [np.bincount(owners, each, count) for each in columns] / sizes.clip(1)
    yy, yz, zz = yy - y * y, yz - y * z, zz - z * z
    middle, gap = (yy + zz) / 2, np.hypot((yy - zz) / 2, yz)
    thickness, breadth = np.sqrt((middle - gap).clip(0)), np.sqrt((middle + gap).clip(1e-12))
    seen = sizes >= _SLICE_POINTS
    edge, rest = seen & (labelled > 0.5), seen & (labelled <= 0.5) & (breadth < _STOUTEST)

    held = rest & (thickness > _SOLID)
    if (others := seen & ~held).any():
        # The other end shows how much of a thickness may be noise.
        held &= thickness > _CLEARLY * _median(thickness[others])
    if up is not None and abs(up[0]) < _LYING and edge.sum() >= _BLADE_SLICES:
        # Height alone would pass a blade that is propped up, and roundness alone one that is noisy.
        heights, roundness = up @ local[:, some], thickness / breadth
        heights = heights[np.lexsort((heights, owners))[sizes.cumsum() - sizes // 2 - 1]]  # medians
        raised = rest & (heights > heights[edge].max() + _STEP)
        least = max(_ROUND, _CLEARLY * _median(roundness[edge]))
        if raised.any() and _median(roundness[raised]) > least:
            held |= raised

    forwards, backwards = _from_the_butt(held, seen), _from_the_butt(held[::-1], seen[::-1])
    return np.asarray((slices < forwards) | (slices >= count - backwards))


def _from_the_butt(held: Mask, seen: Mask) -> int:
    """How many slices a handle takes up, if the object starts with one and goes on after it."""
    found = np.flatnonzero(held).tolist()
    if len(found) < _HANDLE_SLICES or found[0] > _BUTT_SLICES or len(held) - found[-1] <= _BLADE_SLICES:
        return 0
    if len(found) < _MOSTLY * (found[-1] - found[0]):
        return 0
    # Where the view breaks off, a blade may begin at once, and grasps must keep as far from there.
    return int(found[-1] + seen[found[-1] + 1 : found[-1] + 3].all())


def _rings(plan: Floats, ring: Mask, blade: Mask) -> Mask:
    """The end of a pair of scissors that has a hole for a finger. `plan` is `[2, N]`, in their plane."""
    from scipy import ndimage  # Few objects need it, and a first answer should not wait for it.

    loops = plan[:, ring]
    corner = loops.min(axis=1) - 2.5 * _CELL
    cells = ((loops - corner[:, None]) / _CELL).astype(np.intp)
    taken = np.zeros(cells.max(axis=1) + 3, bool)
    taken[cells[0], cells[1]] = True
    # Growing the points by a cell closes the gaps between them.
    spaces = ndimage.label(~ndimage.maximum_filter(taken, 3))[0]
    is_hole = np.bincount(spaces.ravel()) >= _HOLE_CELLS
    is_hole[:2] = False  # the rings themselves, and the outside
    holes = np.argwhere(is_hole[spaces])
    if not (len(holes) and blade.any()):
        return np.zeros(len(ring), bool)
    hole = corner + (holes.mean(axis=0) + 0.5) * _CELL
    forward = plan[:, blade].mean(axis=1) - hole
    along = forward @ (plan - hole[:, None]) / max(np.hypot(*forward), 1e-9)
    # Where the view breaks off short of the pivot, the blades may begin at once.
    return np.asarray(along < along[along < _HOLE_TO_PIVOT + _CELL].max(initial=0) - _CELL)


def _median(values: Floats) -> float:
    """Several times quicker than numpy's, on a few values."""
    return float(np.sort(values)[len(values) // 2])
